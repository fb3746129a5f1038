#include "tuning/bin_budget.h"

#include <algorithm>
#include <cmath>

#include "tuning/choice.h"
#include "tuning/constants.h"

namespace exactgbm {

using namespace tuning;

BinCosts::BinCosts(size_t columns, const CostModel& costs)
    : bin_time_(costs.bin_time()), columns_(columns) {}

BinBudget::BinBudget(size_t columns, uint32_t most_bins)
    : columns_(columns, {kFirstFineness}), most_bins_(most_bins) {}

double BinBudget::scale_for(size_t rows) { return std::sqrt(rows / (1 + rows / kManyRows)); }

double BinBudget::refill_scale_for(size_t rows) { return kRefillFineness * scale_for(rows); }

uint32_t BinBudget::most_bins(size_t column, double scale) const {
  const auto bins = std::min(static_cast<uint32_t>(columns_[column].fineness * scale), most_bins_);
  return decide_amount(Choice::kFineBins, std::max(kLeastBins, bins), 1, UINT32_MAX);
}

void BinBudget::take(BinCosts& costs) {
  for (size_t column = 0; column < columns_.size(); ++column) {
    const BinCosts::Column more = costs.take(column);
    columns_[column].costs.bins += more.bins;
    columns_[column].costs.refinement += more.refinement;
  }
}

void BinBudget::adapt(size_t rows) {
  const double most = std::max(rows > kManyRows ? kMostLargeFineness : kMostFineness,
                               kFinenessForNoise * std::sqrt(1 + rows / kManyRows));
  for (Record& column : columns_) {
    if (column.costs.bins == 0) continue;
    // Refinement falls with about the square of the bins; a small root moves only part of the way.
    const double ratio =
        std::clamp(column.costs.refinement / column.costs.bins, kLeastCostRatio, kMostCostRatio);
    const double step = std::sqrt(std::sqrt(std::sqrt(ratio)));
    column.fineness = std::clamp(column.fineness * step, kLeastFineness, most);
    column.costs.bins *= kCostMemory;
    column.costs.refinement *= kCostMemory;
  }
}

}  // namespace exactgbm
