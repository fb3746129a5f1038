#include "runtime/simulation.h"

#include <algorithm>
#include <atomic>
#include <vector>

namespace exactgbm {
namespace {

using Ticks = std::chrono::steady_clock::duration;

constexpr Ticks kLoopOverhead = std::chrono::microseconds(3);

constinit std::atomic<bool> simulating = false;
constinit std::atomic<Ticks> saved = Ticks{};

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
  saved = saved.load() + (simulated_now() - start) - (std::ranges::max(loads) + kLoopOverhead);
}

}  // namespace exactgbm
