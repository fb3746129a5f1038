#pragma once

#include <atomic>

#include "runtime/system/system.h"

namespace exactgbm {

// A lock that a forked child finds free, since the thread that held it does not exist there. So
// what it guards must be published by a last step, and be safe to start again before that.
//
// Waiting is by short sleeps, and ends like `stop_if_cancelled`. It suits rare contention.
class ForkSafeMutex {
 public:
  void lock();
  void unlock() { holder_ = 0; }

 private:
  std::atomic<ProcessId> holder_ = 0;
};

}  // namespace exactgbm
