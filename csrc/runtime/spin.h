#pragma once

#include <thread>

namespace exactgbm {

// Waits a moment, and now and then lets another thread have the core.
inline void relax(unsigned attempt) {
  if (attempt % 256 == 255) return std::this_thread::yield();
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

}  // namespace exactgbm
