#include "runtime/fork_safe_mutex.h"

#include <unistd.h>

#include <chrono>
#include <thread>

#include "runtime/cancellation.h"

namespace exactgbm {

void ForkSafeMutex::lock() {
  for (pid_t process = getpid(); holder_.exchange(process) == process; process = getpid()) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    stop_if_cancelled();
  }
}

}  // namespace exactgbm
