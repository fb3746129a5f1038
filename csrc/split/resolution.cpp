#include "split/resolution.h"

#include <algorithm>
#include <cmath>

namespace exactgbm {
namespace {

// On the casp table a tree refined 1.35, 1.03, 0.41 and 0.29 times its rows at 3, 4, 6 and 8.
constexpr double kFirstFineness = 4;
constexpr double kLeastFineness = 0.5;  // 1 took up to 5% longer
constexpr double kMostFineness = 16;    // 8 took 4% longer on near-duplicate columns
constexpr uint32_t kLeastBins = 16;     // 8 made deep trees up to 5% slower
// The nanoseconds of refinement at which one more bin stops paying for itself. At 1.5, deep trees
// took 4% longer, and at 3 another 4%.
constexpr double kBinCost = 1;
// The same for each row of the node, since a larger histogram makes every add slower. At 0 a
// million rows took 8% longer; at 0.15 pure noise took half as long again.
constexpr double kRowCost = 0.015;
// Bins are this many times as dear where they travel between shards. On 4M rows, 16 did as well,
// and 60 took 15% longer.
constexpr double kSentBinFactor = 4;
// What is left of the counts after each tree.
constexpr double kMemory = 0.7;
// Beyond this many rows, bins level off, since histograms that leave the cache make every add
// slower. That saved 10% on 1M rows and 25% on 10M. At 100,000, 4M rows of noise took 44% longer.
constexpr double kManyRows = 300'000;
// Even so, a column can always reach this many times the square root of the rows. Noise needs that:
// 4M rows of it took 2.6 times as long when held to 1, and 1.1 times when held to 2.
constexpr double kFinenessForNoise = 3;

}  // namespace

double Resolution::scale_for(size_t rows) { return std::sqrt(rows / (1 + rows / kManyRows)); }

Resolution::Resolution(size_t columns, const Peers& peers)
    : bin_cost_(kBinCost * (peers.alone() ? 1 : kSentBinFactor)),
      columns_(columns, {kFirstFineness}) {}

uint32_t Resolution::most_bins(size_t column, double scale) const {
  return std::max(kLeastBins, static_cast<uint32_t>(columns_[column].fineness * scale));
}

void Resolution::count_bins(size_t column, size_t bins, size_t rows) {
  columns_[column].bins += bin_cost_ * bins + kRowCost * rows;
}

void Resolution::adapt(size_t rows) {
  const double most = std::max(kMostFineness, kFinenessForNoise * std::sqrt(1 + rows / kManyRows));
  for (Record& column : columns_) {
    if (column.bins == 0) continue;
    // Refinement falls with about the square of the bins; a small root moves only part of the way.
    const double ratio = std::clamp(column.refinement / column.bins, 0.2, 20.0);
    const double step = std::sqrt(std::sqrt(std::sqrt(ratio)));
    column.fineness = std::clamp(column.fineness * step, kLeastFineness, most);
    column.bins *= kMemory;
    column.refinement *= kMemory;
  }
}

}  // namespace exactgbm
