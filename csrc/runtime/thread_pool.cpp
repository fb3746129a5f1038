#include "runtime/thread_pool.h"

#include <unistd.h>

#include <cassert>
#include <new>
#include <system_error>
#include <utility>

#include "runtime/cancellation.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

constexpr auto kPollInterval = std::chrono::milliseconds(50);
constexpr auto kSpinTime = std::chrono::microseconds(tuning::kSpinMicroseconds);

// Waits a moment, and now and then lets another thread have the core.
void relax(unsigned attempt) {
  if (attempt % 256 == 255) return std::this_thread::yield();
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

// Ends a task whose loop already has an error to report.
struct Abandoned {};

// What `stop_if_cancelled` does on this thread, while it works on a loop.
constinit thread_local const std::function<void()>* cancellation_check = nullptr;

}  // namespace

void stop_if_cancelled() {
  if (cancellation_check) (*cancellation_check)();
}

ThreadPool::ThreadPool(int threads, std::function<void()> poll)
    : threads_(std::max(threads, 1)), poll_(std::move(poll)), shares_(new Share[threads_]) {}

ThreadPool::~ThreadPool() {
  forget_helpers_if_forked();
  stopping_ = true;
  epoch_ += 2;
  epoch_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::forget_helpers_if_forked() {
  if (helpers_.empty() || helpers_process_ == getpid()) return;
  // The handles name the parent's threads. They can be neither joined nor destroyed here.
  for (std::thread& helper : helpers_) new (&helper) std::thread;
  helpers_.clear();
  helpers_inside_ = 0;
}

void ThreadPool::start_helpers() {
  helpers_process_ = getpid();
  try {
    for (int thread = 1; thread < threads_; ++thread) {
      helpers_.emplace_back([this, thread] { serve(thread); });
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give. Those that exist take over the others' shares.
  }
}

void ThreadPool::run_erased(size_t count, const void* task, Invoke invoke) {
  assert(!task_ && "a task must not use the pool");
  if (count == 0) return;
  const Clock::time_point start = Clock::now();
  const bool shared = count > 1 && active_threads_ > 1;
  if (shared) forget_helpers_if_forked();
  if (shared && helpers_.empty()) start_helpers();
  task_ = task;
  invoke_ = invoke;
  for (int thread = 0; thread < threads_; ++thread) {
    shares_[thread].next.store(count * thread / threads_, std::memory_order_relaxed);
    shares_[thread].end = count * (thread + 1) / threads_;
  }
  if (shared) {
    ++epoch_;
    epoch_.notify_all();
  }
  work(0);
  if (shared) {
    ++epoch_;
    for (unsigned attempt = 1; helpers_inside_ > 0; ++attempt) {
      relax(attempt);
      try {
        if (attempt % 256 == 0 && !failed_) poll_if_due();  // a helper may have a long task
      } catch (...) {
        if (!failed_.exchange(true)) error_ = std::current_exception();
      }
    }
  }
  task_ = nullptr;
  if (count > 1) shared_time_ += Clock::now() - start;
  if (failed_.exchange(false)) std::rethrow_exception(std::exchange(error_, nullptr));
}

void ThreadPool::serve(int thread) {
  for (unsigned seen = 0; !stopping_;) {
    const Clock::time_point sleep_at = Clock::now() + kSpinTime;
    for (unsigned attempt = 0; epoch_ == seen; ++attempt) {
      relax(attempt);
      if (attempt % 64 == 0 && Clock::now() > sleep_at) epoch_.wait(seen);
    }
    seen = epoch_;
    if (seen % 2 == 0) continue;
    // Entering before checking again means that the caller either waits for us or is not touched.
    ++helpers_inside_;
    if (epoch_ == seen) work(thread);
    --helpers_inside_;
  }
}

void ThreadPool::work(int thread) {
  const std::function<void()> check = [this, thread] {
    if (failed_) throw Abandoned();
    if (thread == 0) poll_if_due();
  };
  const auto* outer_check = std::exchange(cancellation_check, &check);
  try {
    for (int offset = 0; offset < threads_; ++offset) {
      Share& share = shares_[(thread + offset) % threads_];
      while (share.next.load(std::memory_order_relaxed) < share.end && !failed_) {
        const size_t index = share.next++;
        if (index >= share.end) break;
        invoke_(task_, index, thread);
        if (thread == 0) poll_if_due();
      }
    }
  } catch (...) {
    if (!failed_.exchange(true)) error_ = std::current_exception();
  }
  cancellation_check = outer_check;
}

void ThreadPool::poll_if_due() {
  if (!poll_ || Clock::now() < last_poll_ + kPollInterval) return;
  last_poll_ = Clock::now();
  poll_();
}

}  // namespace exactgbm
