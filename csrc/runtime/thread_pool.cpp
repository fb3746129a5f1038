#include "runtime/thread_pool.h"

#include <bit>
#include <cassert>
#include <new>
#include <system_error>
#include <utility>

#include "runtime/cancellation.h"
#include "runtime/simulation.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

constexpr auto kPollInterval = std::chrono::milliseconds(50);
constexpr auto kSpinTime = std::chrono::microseconds(tuning::kSpinMicroseconds);

// Ends a task whose loop already has an error to report.
struct Abandoned {};

// What `stop_if_cancelled` does on this thread, while it works on a loop.
constinit thread_local const std::function<void()>* cancellation_check = nullptr;

}  // namespace

void stop_if_cancelled() {
  if (cancellation_check) (*cancellation_check)();
}

ThreadPool::ThreadPool(int threads, std::function<void()> poll)
    : threads_(std::max(threads, 1)),
      poll_(std::move(poll)),
      shares_(new Share[std::min(threads_, kMostShares)]) {}

ThreadPool::~ThreadPool() {
  forget_helpers_if_forked();
  for (int helper = 1; helper <= std::ssize(helpers_); ++helper) post(helper, State::kStopped);
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::forget_helpers_if_forked() {
  if (helpers_.empty() || helpers_process_ == this_process()) return;
  // The handles name the parent's threads. They can be neither joined nor destroyed here.
  for (std::thread& helper : helpers_) new (&helper) std::thread;
  helpers_.clear();
}

void ThreadPool::start_helpers() {
  helpers_process_ = this_process();
  mailboxes_.reset(new Mailbox[threads_]);
  try {
    for (int thread = 1; thread < threads_; ++thread) {
      helpers_.emplace_back([this, thread] { serve(thread); });
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give. Those that exist take over the others' shares.
  }
}

void ThreadPool::deal_shares(size_t count, Deal deal) {
  const size_t shares = std::min(loop_threads_, kMostShares);
  const size_t dealt = deal == Deal::kRanges ? count : shares;
  for (size_t share = 0; share < shares; ++share) {
    shares_[share].next.store(dealt * share / shares, std::memory_order_relaxed);
    shares_[share].end = dealt * (share + 1) / shares;
  }
  any_queued_ = dealt < count;
  if (any_queued_) {
    queue_.next.store(dealt, std::memory_order_relaxed);
    queue_.end = count;
  }
  unfinished_.store(~uint64_t{0} >> (kMostShares - shares), std::memory_order_relaxed);
}

void ThreadPool::run_erased(size_t most, size_t count, Deal deal, const void* task, Invoke call) {
  assert(!task_ && "a task must not use the pool");
  if (count == 0) return;
  loop_threads_ = static_cast<int>(std::min({most, count, static_cast<size_t>(active_threads_)}));
  if (loop_threads_ > 1 && simulates_threads()) {
    return simulate_loop(loop_threads_, count, [&](size_t index, int thread) {
      call(task, index, thread);
      poll_if_due();
    });
  }
  const Clock::time_point start = Clock::now();
  if (loop_threads_ > 1) forget_helpers_if_forked();
  if (loop_threads_ > 1 && helpers_.empty()) start_helpers();
  task_ = task;
  invoke_ = call;
  outer_check_ = cancellation_check;
  deal_shares(count, deal);
  take_part(0);
  task_ = nullptr;
  outer_check_ = nullptr;
  if (count > 1) shared_time_ += Clock::now() - start;
  if (failed_) {
    failed_ = false;
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
}

void ThreadPool::serve(int thread) {
  place_this_thread(thread);
  std::atomic<uint32_t>& state = mailboxes_[thread].state;
  Clock::time_point sleep_at = Clock::now() + kSpinTime;
  for (unsigned attempt = 1;; ++attempt) {
    uint32_t seen = state;
    if (seen == State::kStopped) return;
    if (seen == State::kInvited && state.compare_exchange_strong(seen, State::kWorking)) {
      take_part(thread);
      state = State::kIdle;
      sleep_at = Clock::now() + kSpinTime;
    } else if (seen == State::kIdle && attempt % 64 == 0 && Clock::now() > sleep_at &&
               state.compare_exchange_strong(seen, State::kAsleep)) {
      sleep_while(state, State::kAsleep);
      sleep_at = Clock::now() + kSpinTime;
    } else {
      relax(attempt);
    }
  }
}

void ThreadPool::take_part(int thread) {
  const int first = thread * tuning::kInvitedByEach + 1;
  const int end = std::min(first + tuning::kInvitedByEach, loop_threads_);
  for (int helper = first; helper < end; ++helper) post(helper, State::kInvited);
  work(thread);
  for (int helper = first; helper < end; ++helper) dismiss(helper, thread);
}

void ThreadPool::post(int helper, State state) {
  std::atomic<uint32_t>& mailbox = mailboxes_[helper].state;
  if (mailbox.exchange(state) == State::kAsleep) wake(mailbox);
}

// Withdraws the invitation or, if it was accepted, waits for the helper and those that it invited.
void ThreadPool::dismiss(int helper, int thread) {
  std::atomic<uint32_t>& mailbox = mailboxes_[helper].state;
  uint32_t invited = State::kInvited;
  if (mailbox == invited && mailbox.compare_exchange_strong(invited, State::kIdle)) return;
  for (unsigned attempt = 1; mailbox == State::kWorking; ++attempt) {
    relax(attempt);
    try {
      // The helper may have a long task.
      if (thread == 0 && attempt % 256 == 0 && !failed_) poll_if_due();
    } catch (...) {
      record_failure();
    }
  }
}

void ThreadPool::work(int thread) {
  const std::function<void()> check = [this, thread] {
    if (failed_) throw Abandoned();
    if (thread == 0) poll_if_due();
  };
  const auto* outer_check = std::exchange(cancellation_check, &check);
  try {
    // A thread's own share comes first, then the queue, and then the shares after its own.
    const int own = thread % kMostShares;
    finish_share(shares_[own], uint64_t{1} << own, thread);
    if (any_queued_) finish_share(queue_, 0, thread);
    for (uint64_t left = ~(uint64_t{1} << own); (left &= unfinished_) != 0;) {
      const int share = (own + std::countr_zero(std::rotr(left, own))) % kMostShares;
      finish_share(shares_[share], uint64_t{1} << share, thread);
      left &= ~(uint64_t{1} << share);
    }
  } catch (...) {
    record_failure();
  }
  cancellation_check = outer_check;
}

void ThreadPool::finish_share(Share& share, uint64_t its_bit, int thread) {
  while (share.next.load(std::memory_order_relaxed) < share.end && !failed_) {
    const size_t task = share.next++;
    if (task >= share.end) return;
    if (task + 1 == share.end) unfinished_ &= ~its_bit;
    invoke_(task_, task, thread);
    if (thread == 0) poll_if_due();
  }
}

void ThreadPool::poll_if_due() {
  if (outer_check_) (*outer_check_)();
  if (!poll_ || Clock::now() < last_poll_ + kPollInterval) return;
  last_poll_ = Clock::now();
  poll_();
}

void ThreadPool::record_failure() {
  if (!failed_.exchange(true)) error_ = std::current_exception();
}

}  // namespace exactgbm
