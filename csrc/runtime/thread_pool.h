#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/system/processor.h"
#include "runtime/system/system.h"

namespace exactgbm {

// Runs loops on the calling thread and `threads - 1` helpers.
//
// A pool belongs to one training or one call, so concurrent calls never wait for each other. It
// starts its helpers on first use, and again in a forked child, which inherits none.
//
// A loop *invites* only the helpers that it has work for. Each waits on a mailbox of its own, and
// passes the invitation on to a few others, so that no thread talks to all. Nobody waits for a
// helper that has not arrived: the others take over its share.
class ThreadPool {
 public:
  // `poll` runs on the calling thread between tasks, a few times a second. It cancels by throwing.
  explicit ThreadPool(int threads, std::function<void()> poll = {});
  ~ThreadPool();

  int threads() const { return threads_; }

  // While helpers are not in use, the calling thread runs every task.
  void use_helpers(bool use) { active_threads_ = use ? threads_ : 1; }
  int active_threads() const { return active_threads_; }

  // Calls task(index, thread) for every index below `count`, with thread < min(most, threads()).
  // Each thread starts on its own share of the indices, which keeps its cache warm, and then helps
  // the others. The first exception is rethrown here once all have stopped. A task must not use the
  // pool, but may use another.
  template <class Task>
  void run_on(size_t most, size_t count, const Task& task) {
    run_erased(most, count, Deal::kRanges, &task, invoke<Task>);
  }

  // The same, but each thread is dealt one index, and the rest go in their order to whichever is
  // free. With the longest tasks first, the threads finish together.
  template <class Task>
  void run_in_order(size_t most, size_t count, const Task& task) {
    run_erased(most, count, Deal::kOneEach, &task, invoke<Task>);
  }

  template <class Task>
  void run(size_t count, const Task& task) {
    run_on(threads_, count, task);
  }

  // Calls task(begin, end, thread) on consecutive ranges of at most `grain` items.
  template <class Task>
  void run_ranges(size_t items, size_t grain, const Task& task) {
    run((items + grain - 1) / grain, [&](size_t index, int thread) {
      task(index * grain, std::min(items, (index + 1) * grain), thread);
    });
  }

  // Like run, for a loop that is too short to be worth sharing or interrupting.
  template <class Task>
  void run_here(size_t count, const Task& task) {
    for (size_t index = 0; index < count; ++index) task(index, 0);
    if (poll_) poll_if_due();
  }

  // Wall time spent so far in loops of several tasks; the rest of a run is its serial share.
  double shared_seconds() const { return std::chrono::duration<double>(shared_time_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  using Invoke = void (*)(const void*, size_t, int);

  enum class Deal { kRanges, kOneEach };
  enum State : uint32_t { kIdle, kAsleep, kInvited, kWorking, kStopped };
  struct alignas(kCacheLine) Mailbox {
    std::atomic<uint32_t> state = State::kIdle;
  };
  struct alignas(kCacheLine) Share {
    std::atomic<size_t> next = 0;
    size_t end = 0;
  };
  static constexpr int kMostShares = 64;  // one bit each; further threads join those

  template <class Task>
  static void invoke(const void* task, size_t index, int thread) {
    (*static_cast<const Task*>(task))(index, thread);
  }
  void run_erased(size_t most, size_t count, Deal deal, const void* task, Invoke call);
  void deal_shares(size_t count, Deal deal);
  void start_helpers();
  void forget_helpers_if_forked();
  void serve(int thread);
  void take_part(int thread);
  void post(int helper, State state);
  void dismiss(int helper, int thread);
  void work(int thread);
  void finish_share(Share& share, uint64_t its_bit, int thread);
  void poll_if_due();
  void record_failure();

  const int threads_;
  int active_threads_ = threads_;
  std::function<void()> poll_;
  std::vector<std::thread> helpers_;
  ProcessId helpers_process_ = 0;
  std::unique_ptr<Mailbox[]> mailboxes_;  // by thread
  std::unique_ptr<Share[]> shares_;

  // The current loop
  const void* task_ = nullptr;
  Invoke invoke_ = nullptr;
  int loop_threads_ = 1;
  bool any_queued_ = false;
  std::exception_ptr error_;
  std::atomic<bool> failed_ = false;
  alignas(kCacheLine) std::atomic<uint64_t> unfinished_ = 0;  // the shares that may have tasks left
  Share queue_;                                               // the tasks that were not dealt

  // Only the calling thread uses these.
  alignas(kCacheLine) Clock::time_point last_poll_ = Clock::now();
  Clock::duration shared_time_{};
  const std::function<void()>* outer_check_ = nullptr;  // if it is in another pool's task
};

}  // namespace exactgbm
