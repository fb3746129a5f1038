#include "gradients/value_sorter.h"

#include <algorithm>
#include <cmath>

#include "tuning/constants.h"
#include "tuning/cost_model.h"

namespace exactgbm {

// Deals the sums into as many buckets as there are sums, which nearly sorts a narrow range.
void ValueSorter::deal(std::span<ValueSum> sums) {
  const auto [lowest, highest] = std::ranges::minmax(sums, {}, &ValueSum::value);
  const double low = lowest.value, scale = sums.size() / (highest.value - low);
  const bool spreads = scale > 0 && std::isfinite(scale);
  const auto bucket_of = [=](const ValueSum& sum) {
    return spreads ? static_cast<uint32_t>((sum.value - low) * scale) : 0;
  };
  starts_.assign(sums.size() + 3, 0);
  for (const ValueSum& sum : sums) ++starts_[bucket_of(sum) + 2];
  uint32_t fullest = 0, total = 0;
  for (uint32_t& start : starts_) {
    fullest = std::max(fullest, start);
    start = total += start;
  }
  ValueSum* dealt = dealt_.reserve(sums.size());
  for (const ValueSum& sum : sums) dealt[starts_[bucket_of(sum) + 1]++] = sum;
  for (size_t bucket = 0; fullest > tuning::kFewItems && bucket <= sums.size(); ++bucket) {
    const std::span crowd(dealt + starts_[bucket], dealt + starts_[bucket + 1]);
    if (crowd.size() > tuning::kFewItems && !std::ranges::is_sorted(crowd, {}, &ValueSum::value)) {
      std::ranges::sort(crowd, {}, &ValueSum::value);
    }
  }
  std::copy_n(dealt, sums.size(), sums.begin());
}

void ValueSorter::sort(std::span<ValueSum> sums) {
  if (sums.size() > 1 && CostModel::deals_rows(sums.size())) deal(sums);
  for (size_t i = 1; i < sums.size(); ++i) {
    const ValueSum sum = sums[i];
    size_t place = i;
    for (; place > 0 && sums[place - 1].value > sum.value; --place) sums[place] = sums[place - 1];
    sums[place] = sum;
  }
}

}  // namespace exactgbm
