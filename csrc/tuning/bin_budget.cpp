#include "tuning/bin_budget.h"

#include <algorithm>
#include <cmath>

#include "tuning/choice.h"
#include "tuning/constants.h"

namespace exactgbm {

using namespace tuning;

BinBudget::BinBudget(size_t columns, const CostModel& costs)
    : bin_time_(costs.bin_time()), columns_(columns, {kFirstFineness}) {}

double BinBudget::scale_for(size_t rows) { return std::sqrt(rows / (1 + rows / kManyRows)); }

double BinBudget::refill_scale_for(size_t rows) { return kRefillFineness * scale_for(rows); }

uint32_t BinBudget::most_bins(size_t column, double scale) const {
  const auto bins = static_cast<uint32_t>(columns_[column].fineness * scale);
  return decide_amount(Choice::kFineBins, std::max(kLeastBins, bins), 1, UINT32_MAX);
}

void BinBudget::count_bins(size_t column, size_t bins, size_t rows) {
  columns_[column].bins += bin_time_ * bins + kRowCost * rows;
}

void BinBudget::adapt(size_t rows) {
  const double most = std::max(kMostFineness, kFinenessForNoise * std::sqrt(1 + rows / kManyRows));
  for (Record& column : columns_) {
    if (column.bins == 0) continue;
    // Refinement falls with about the square of the bins; a small root moves only part of the way.
    const double ratio =
        std::clamp(column.refinement / column.bins, kLeastCostRatio, kMostCostRatio);
    const double step = std::sqrt(std::sqrt(std::sqrt(ratio)));
    column.fineness = std::clamp(column.fineness * step, kLeastFineness, most);
    column.bins *= kCostMemory;
    column.refinement *= kCostMemory;
  }
}

}  // namespace exactgbm
