#include "runtime/cancellation.h"

#include <gtest/gtest.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <mutex>
#include <vector>

#include "data/presort.h"
#include "runtime/fork_safe_mutex.h"
#include "runtime/thread_pool.h"

namespace exactgbm {
namespace {

struct Interrupt {};

void interrupt() { throw Interrupt(); }

TEST(Cancellation, ReachesAHelpersTaskWhileTheCallerWaits) {
  ThreadPool pool(2, interrupt);
  std::atomic<bool> helper_began = false;
  const auto task = [&](size_t, int thread) {
    while (thread == 0 && !helper_began) std::this_thread::yield();
    for (helper_began = true; thread > 0;) stop_if_cancelled();
  };
  EXPECT_THROW(pool.run(2, task), Interrupt);
}

TEST(Cancellation, StopsASortHalfway) {
  ThreadPool pool(1, interrupt);
  const std::vector<double> values(200000);
  std::vector<SortedEntry> sorted(values.size());
  bool finished = false;
  const auto task = [&](size_t, int) {
    std::this_thread::sleep_for(std::chrono::milliseconds(60));  // until a poll is due
    Presorter().sort({{values.data(), true}}, sorted);
    finished = true;
  };
  EXPECT_THROW(pool.run(1, task), Interrupt);
  EXPECT_FALSE(finished);
}

TEST(ForkSafeMutex, BlocksItsOwnProcessUntilCancelledButNotAChild) {
  ForkSafeMutex mutex;
  const std::lock_guard held(mutex);
  ThreadPool pool(1, interrupt);
  bool entered = false;
  EXPECT_THROW(pool.run(1, [&](size_t, int) { mutex.lock(), entered = true; }), Interrupt);
  EXPECT_FALSE(entered);
#ifndef _WIN32
  const pid_t child = fork();
  if (child == 0) {
    alarm(10);
    mutex.lock();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
#endif
}

}  // namespace
}  // namespace exactgbm
