#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/spin_lock.h"
#include "runtime/system/processor.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

// Runs tasks that bring forth further tasks, with no barrier between the generations.
//
// A thread works depth first through what its own tasks bring forth, so their data stays in its
// cache. One that has run out takes the next root, or else the oldest waiting task of another.
class TaskTrees {
 public:
  using Task = void*;
  // Appends the tasks that follow to `more`. The same thread goes on with the last of them.
  using Work = std::function<void(Task task, int thread, std::vector<Task>& more)>;

  explicit TaskTrees(ThreadPool& pool) : pool_(pool), stacks_(new Stack[pool.threads()]) {}

  // Starts the roots in their order.
  void run(std::span<const Task> roots, const Work& work);

 private:
  // Its owner uses the newest end, and thieves the oldest.
  class alignas(kCacheLine) Stack {
   public:
    void clear();
    void push(std::span<const Task> tasks);
    Task take(bool newest);

   private:
    void unlock();

    SpinLock lock_;
    std::atomic<bool> any_ = false;
    size_t oldest_ = 0;
    std::vector<Task> tasks_;
  };

  void serve(int thread, const Work& work);
  Task find_work(int thread);

  ThreadPool& pool_;
  std::unique_ptr<Stack[]> stacks_;  // by thread
  std::span<const Task> roots_;
  int threads_ = 1;
  alignas(kCacheLine) std::atomic<size_t> next_root_ = 0;
  // The roots and stolen tasks whose thread has yet to run out of work.
  std::atomic<size_t> unfinished_ = 0;
};

}  // namespace exactgbm
