#include "data/lowest_values.h"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace exactgbm {

LowestValues::LowestValues(std::span<const double> lowest, std::span<const double> highest,
                           int key_shift)
    : key_shift_(key_shift), leads_to_one_(lowest.size()) {
  std::vector<double> by_key;
  for (size_t code = 0; code < lowest.size(); code += size_t{1} << key_shift)
    by_key.push_back(lowest[code]);
  by_key_ = RisingValues(by_key);
  bool has_one = false;
  for (size_t code = lowest.size(); code-- > 0;) {
    if (lowest[code] <= highest[code]) has_one = lowest[code] == highest[code];
    leads_to_one_[code] = has_one;
  }
  assert(lowest[1] > -INFINITY);
  double key_low = by_key[0];  // of the last code that has values
  for (size_t code = 1; code < lowest.size(); ++code) {
    if (lowest[code] > highest[code]) continue;
    const Gap gap{highest[code - 1], lowest[code]};
    const double key_high = highest[code | ((size_t{1} << key_shift) - 1)];
    const bool is_wide = gap.above - gap.below >= (key_high - key_low) / 2;
    // A process may be set to read the double after zero as zero.
    if (is_wide || gap.below == 0) gaps_.push_back(gap);
    key_low = by_key[code >> key_shift];
  }
}

double LowestValues::limit(uint32_t code, const RisingValues& highest) const {
  const uint32_t key = code >> key_shift_;
  const double of_key = by_key_[key];
  if (code == key << key_shift_ || highest[code - 1] < of_key) return of_key;
  const double below = highest[code - 1];
  const auto gap = std::ranges::lower_bound(gaps_, below, {}, &Gap::below);
  return gap != gaps_.end() && gap->below == below ? gap->above : std::nextafter(below, INFINITY);
}

bool LowestValues::ends_with_next(uint32_t first, uint32_t end, const RisingValues& highest) const {
  const double before = first > 0 ? highest[first - 1] : -INFINITY;
  // An empty code has the highest value of the one before, or else -inf.
  const bool starts_at_infinity = first == 0 && by_key_[0] == -INFINITY;
  while (!starts_at_infinity && first + 1 < end && highest[first] == before) ++first;
  return highest[first] == highest[end - 1];
}

}  // namespace exactgbm
