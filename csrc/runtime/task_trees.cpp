#include "runtime/task_trees.h"

#include "runtime/cancellation.h"
#include "runtime/simulation.h"
#include "tuning/constants.h"

namespace exactgbm {

void TaskTrees::Stack::unlock() {
  any_.store(oldest_ < tasks_.size(), std::memory_order_relaxed);
  lock_.unlock();
}

void TaskTrees::Stack::clear() {
  tasks_.clear();
  oldest_ = 0;
  unlock();
}

void TaskTrees::Stack::push(std::span<const Task> tasks) {
  if (tasks.empty()) return;
  lock_.lock();
  try {
    tasks_.insert(tasks_.end(), tasks.begin(), tasks.end());
  } catch (...) {
    unlock();
    throw;
  }
  unlock();
}

TaskTrees::Task TaskTrees::Stack::take(bool newest) {
  if (!any_.load(std::memory_order_relaxed)) return nullptr;
  lock_.lock();
  Task task = nullptr;
  if (oldest_ < tasks_.size()) {
    task = newest ? tasks_.back() : tasks_[oldest_++];
    if (newest) tasks_.pop_back();
  }
  unlock();
  return task;
}

TaskTrees::Task TaskTrees::find_work(int thread) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kSpinTime = std::chrono::microseconds(tuning::kSpinMicroseconds);
  if (next_root_ < roots_.size()) {
    if (const size_t root = next_root_++; root < roots_.size()) return roots_[root];
  }
  const Clock::time_point doze_at = Clock::now() + kSpinTime;
  for (unsigned attempt = 1; unfinished_ > 0; ++attempt) {
    if (const Task task = stacks_[(thread + attempt) % threads_].take(/*newest=*/false)) {
      // If the count has just touched zero, other threads have left, which costs only time.
      ++unfinished_;
      return task;
    }
    relax(attempt);
    if (attempt % (16 * threads_) > 0) continue;
    stop_if_cancelled();
    if (Clock::now() > doze_at) std::this_thread::sleep_for(kSpinTime / 4);
  }
  return nullptr;
}

void TaskTrees::serve(int thread, const Work& work) {
  std::vector<Task> more;
  for (Task task; (task = find_work(thread)); --unfinished_) {
    while (task) {
      more.clear();
      work(task, thread, more);
      stop_if_cancelled();
      if (more.empty()) {
        task = stacks_[thread].take(/*newest=*/true);
      } else {
        task = more.back();
        stacks_[thread].push(std::span(more).first(more.size() - 1));
      }
    }
  }
}

void TaskTrees::run(std::span<const Task> roots, const Work& work) {
  if (roots.empty()) return;
  threads_ = pool_.active_threads();
  if (threads_ > 1 && simulates_threads()) return simulate_task_trees(threads_, roots, work);
  for (int thread = 0; thread < threads_; ++thread) stacks_[thread].clear();
  roots_ = roots;
  next_root_ = 0;
  unfinished_ = roots.size();
  pool_.run_on(threads_, threads_, [&](size_t, int thread) { serve(thread, work); });
}

}  // namespace exactgbm
