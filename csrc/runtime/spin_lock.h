#pragma once

#include <atomic>

#include "runtime/system/processor.h"

namespace exactgbm {

// Guards a few instructions inside a pool's loop. Its owner unlocks it before each use, since a
// forked child may have inherited it locked.
class SpinLock {
 public:
  void lock() {
    for (unsigned attempt = 1; locked_.exchange(true, std::memory_order_acquire);) relax(attempt++);
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> locked_ = false;
};

}  // namespace exactgbm
