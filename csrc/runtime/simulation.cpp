#include "runtime/simulation.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <vector>

namespace exactgbm {
namespace {

using Ticks = std::chrono::steady_clock::duration;

constexpr Ticks kLoopOverhead = std::chrono::microseconds(3);

constinit std::atomic<bool> simulating = false;
constinit std::atomic<Ticks> saved = Ticks{};

// Counts what began at `start` as having taken until the end of the greatest load.
void count_as(std::chrono::steady_clock::time_point start, Ticks greatest_load) {
  saved = saved.load() + (simulated_now() - start) - (greatest_load + kLoopOverhead);
}

struct WaitingTask {
  void* task;
  Ticks ready;
};

struct SimulatedThread {
  Ticks load{};
  std::deque<WaitingTask> stack;  // it starts on the last one at once, so that cannot be stolen
};

// Gives the first idle thread the task that has waited longest, if it can start by `deadline`.
bool steal_by(Ticks deadline, std::vector<SimulatedThread>& threads) {
  SimulatedThread *thief = nullptr, *victim = nullptr;
  for (SimulatedThread& thread : threads) {
    if (thread.stack.empty() && (!thief || thread.load < thief->load)) thief = &thread;
    if (thread.stack.size() > 1 && (!victim || thread.stack[0].ready < victim->stack[0].ready)) {
      victim = &thread;
    }
  }
  if (!thief || !victim) return false;
  const Ticks start = std::max(thief->load, victim->stack[0].ready);
  if (start > deadline) return false;
  thief->load = start + kLoopOverhead;
  thief->stack.push_back(victim->stack[0]);
  victim->stack.pop_front();
  return true;
}

}  // namespace

void simulate_threads(bool on) { simulating = on; }

bool simulates_threads() { return simulating.load(std::memory_order_relaxed); }

std::chrono::steady_clock::time_point simulated_now() {
  return std::chrono::steady_clock::now() - saved.load(std::memory_order_relaxed);
}

void simulate_loop(int threads, size_t count, const std::function<void(size_t, int)>& task) {
  const auto start = simulated_now();
  std::vector<Ticks> loads(threads);
  for (size_t index = 0; index < count; ++index) {
    const auto least = std::ranges::min_element(loads);
    const auto task_start = simulated_now();
    task(index, static_cast<int>(least - loads.begin()));
    *least += simulated_now() - task_start;
  }
  count_as(start, std::ranges::max(loads));
}

void simulate_task_trees(int threads, std::span<void* const> roots,
                         const std::function<void(void*, int, std::vector<void*>&)>& work) {
  const auto start = simulated_now();
  std::vector<SimulatedThread> all(threads);
  std::vector<void*> more;
  while (true) {
    const auto next = std::ranges::min_element(all, {}, [&](const SimulatedThread& thread) {
      return thread.stack.empty() && roots.empty() ? Ticks::max() : thread.load;
    });
    if (next->stack.empty() && roots.empty()) break;
    if (roots.empty() && steal_by(next->load, all)) continue;
    if (next->stack.empty()) {
      next->stack.push_back({roots[0], {}});
      roots = roots.subspan(1);
    }
    more.clear();
    const auto task_start = simulated_now();
    work(next->stack.back().task, static_cast<int>(next - all.begin()), more);
    next->load += simulated_now() - task_start;
    next->stack.pop_back();
    for (void* task : more) next->stack.push_back({task, next->load});
  }
  count_as(start, std::ranges::max_element(all, {}, &SimulatedThread::load)->load);
}

}  // namespace exactgbm
