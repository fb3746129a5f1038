#include "runtime/fork_safe_mutex.h"

#include <chrono>
#include <thread>

#include "runtime/cancellation.h"

namespace exactgbm {

void ForkSafeMutex::lock() {
  for (ProcessId own = this_process(); holder_.exchange(own) == own; own = this_process()) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    stop_if_cancelled();
  }
}

}  // namespace exactgbm
