#pragma once

#include <span>
#include <vector>

#include "gradients/value_sum.h"

namespace exactgbm {

// Adds up neighbours of equal value, and returns how many sums are left.
size_t merge_equal_values(std::span<ValueSum> sums);

// Appends `sum_at(0)` to `sum_at(count - 1)` with equal values merged. Returns how many that
// leaves.
template <class SumAt>
size_t append_merged(std::vector<ValueSum>& sums, size_t count, const SumAt& sum_at) {
  const size_t first = sums.size();
  sums.resize(first + count);
  for (size_t i = 0; i < count; ++i) sums[first + i] = sum_at(i);
  sums.resize(first + merge_equal_values(std::span(sums).subspan(first)));
  return sums.size() - first;
}

}  // namespace exactgbm
