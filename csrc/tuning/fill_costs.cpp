#include "tuning/fill_costs.h"

#include <algorithm>
#include <cmath>

#include "tuning/caches.h"
#include "tuning/choice.h"
#include "tuning/constants.h"

namespace exactgbm {

using namespace tuning;

namespace {

double row_cut_time(FillSize size) { return kAddsPerLaterPair * size.pairs + kAddsPerLoop; }

// Both pieces must be longer than the cut costs, and than the estimates are likely to be off by.
bool is_worth_cutting(double time, ThreadLoad load, double cost) {
  return std::min(load.room, time - load.room) > cost + kLoadTolerance * load.level;
}

}  // namespace

FillCosts::FillCosts(size_t threads, size_t spare_bytes, size_t table_rows)
    : threads_(threads),
      spare_bytes_(spare_bytes),
      per_table_row_(1.0 / std::max<size_t>(table_rows, 1)),
      scattered_row_time_(
          kAddsPerScatteredRow *
          std::min(1.0, table_rows * kHotBytesPerRow / (kFarCaches * core_cache_bytes()))) {}

size_t FillCosts::thin_adds_per_row(size_t entries_per_row) {
  return kAddsPerEntry * entries_per_row;
}

// Rows that lie close together are fetched ahead by the processor, and share cache lines.
double FillCosts::rows_time(FillSize size) const {
  return size.rows * (kAddsPerRow + scattered_row_time_ * (1 - size.rows * per_table_row_));
}

double FillCosts::lanes_time(FillSize size) {
  return size.rows * size.adds_per_row + kAddsPerPair * (1 + size.derives) * size.pairs;
}

size_t FillCosts::threads_for(double batch_time, int threads) {
  return within(Choice::kShareLoop, batch_time / kLeastFillTask, 1, threads);
}

// The fills of a batch share the spare bytes as they share the time. A part should add more than it
// costs, but a second always helps, since the threads can then share the completion.
size_t FillCosts::most_parts(FillSize size, double share) const {
  const double by_memory = 1 + share * spare_bytes_ / (kBytesPerPair * size.pairs);
  const double by_work = 2 + (rows_time(size) + size.rows * size.adds_per_row) / row_cut_time(size);
  return within(Choice::kManyRowParts, std::min(by_memory, by_work), 1, threads_);
}

// Each slice reads the rows again, but needs fewer parts.
size_t FillCosts::slices(FillSize size, double share, size_t threads, size_t lanes) const {
  const double tasks = share * threads;
  const auto time_with = [&](size_t slices) {
    return slices * (rows_time(size) + kAddsPerSlice) +
           std::max(tasks / slices - 1, 0.0) * row_cut_time(size);
  };
  const double least = std::ceil(tasks / most_parts(size, share) - kLoadTolerance);
  size_t best = std::max(least, 1.0);
  while (best < lanes && time_with(best + 1) < time_with(best)) ++best;
  return within(Choice::kManyColumnSlices, best, 1, lanes);
}

// Whole lanes miss the thread's room by a quarter of one on average, and by half at most.
bool FillCosts::cuts_lanes(FillSize size, ThreadLoad load) const {
  const double cost = rows_time(size), lane = lanes_time(size) / size.adds_per_row;
  const bool pays = is_worth_cutting(time(size), load, cost + lane / 2);
  return decide(Choice::kCutLanes, pays && cost + lane / 4 < row_cut_time(size));
}

// What is far too long for one thread is cut even if none has room.
double FillCosts::part_time(FillSize size, double left, ThreadLoad load, size_t most_parts) {
  const bool pays = is_worth_cutting(left, load, row_cut_time(size));
  if (most_parts == 1 || !decide(Choice::kCutRows, pays || left > 2 * load.level)) return left;
  return std::max(left / most_parts, pays ? load.room : std::min(load.level, left / 2));
}

double FillCosts::completion_time(FillSize size, size_t parts) {
  return size.pairs * (kAddsPerPair * (1 + size.derives) + kAddsPerLaterPair / 2 * (parts - 1));
}

size_t FillCosts::completion_slices(double share, int threads) {
  const int tasks = tasks_for(threads, kCompletionsPerThread);
  return std::max<size_t>(1, std::lround(share * tasks));
}

}  // namespace exactgbm
