// Forecasts how long loops would take on more cores than the machine has.
//
// While it is on, every pool runs its tasks one after another and times them. A loop then counts as
// the greatest load after giving each task to the least loaded thread, plus 3 µs. That leaves out
// memory bandwidth and the traffic between cores, so real machines do worse.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace exactgbm {

// For the whole process, which should then use pools from one thread only.
void simulate_threads(bool on);
bool simulates_threads();

// The steady clock, less the time that simulated threads have saved.
std::chrono::steady_clock::time_point simulated_now();

// Calls task(index, thread) for every index below `count`, as if on this many threads.
void simulate_loop(int threads, size_t count, const std::function<void(size_t, int)>& task);

// The same for TaskTrees::run. A task cannot start before the one that brought it forth has ended,
// and takes 3 µs more to reach another thread.
void simulate_task_trees(int threads, std::span<void* const> roots,
                         const std::function<void(void*, int, std::vector<void*>&)>& work);

}  // namespace exactgbm
