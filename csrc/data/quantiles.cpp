#include "data/quantiles.h"

#include <algorithm>
#include <cmath>

#include "runtime/cancellation.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

std::vector<double> sorted_present(std::span<const double> values, Presorter& presorter) {
  std::vector<SortedEntry> order(values.size());
  std::vector<double> sorted(presorter.sort({{values.data(), true}}, order));
  for (size_t i = 0; i < sorted.size(); ++i) sorted[i] = values[order[i].row()];
  return sorted;
}

}  // namespace

Quantiles::Quantiles(std::span<const double> sample, size_t step, Presorter& presorter)
    : sample_(sorted_present(sample, presorter)),
      step_(step),
      lowest_(-INFINITY),
      highest_(INFINITY) {
  if (sample_.empty() || step == 1) return;
  const size_t in_tail = sample_.size() / tuning::kOutlierRatio;
  lowest_ = sample_[in_tail];
  highest_ = sample_[sample_.size() - 1 - in_tail];
}

std::vector<double> Quantiles::find_tails(ColumnValues values, size_t rows) const {
  std::vector<double> tails;
  values.visit([&, lowest = lowest_, highest = highest_](const auto value) {
    for_each_until_cancelled(rows, [&](size_t row) {
      if (value[row] < lowest || value[row] > highest) [[unlikely]]
        tails.push_back(value[row]);
    });
  });
  return tails;
}

void Quantiles::set_tails(std::span<const double> tails, Presorter& presorter) {
  tails_ = sorted_present(tails, presorter);
  lower_tail_ = std::ranges::lower_bound(tails_, lowest_) - tails_.begin();
}

double Quantiles::at(double share) const {
  const double rows = static_cast<double>(sample_.size() * step_);
  const auto below = static_cast<size_t>(share * rows),
             above = static_cast<size_t>((1 - share) * rows);
  if (share < 0.5 && below < lower_tail_) return tails_[below];
  if (share > 0.5 && above < tails_.size() - lower_tail_) return tails_[tails_.size() - 1 - above];
  return std::clamp(sample_[below / step_], lowest_, highest_);
}

}  // namespace exactgbm
