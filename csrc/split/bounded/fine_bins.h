#pragma once

#include <algorithm>
#include <cmath>

#include "split/bounded/stretch.h"

namespace exactgbm {

// Bins of equal width over a range of values, with two pairs each as in a histogram. Values
// outside the range go to the first or the last.
class FineBins {
 public:
  FineBins() = default;
  // There are none if the range is too wide, or too narrow, to divide.
  FineBins(ValueRange range, uint32_t wanted, double centre)
      : lowest_(range.low), per_unit_(wanted / (range.high - range.low)), centre_(centre) {
    if (std::isnormal(per_unit_) && per_unit_ > 0) count_ = wanted;
  }

  uint32_t count() const { return count_; }

  // Even with rounding, this never falls as the value rises, which is all that a bin needs.
  uint32_t of(double value) const {
    return static_cast<uint32_t>(smaller(larger((value - lowest_) * per_unit_, 0.0), count_ - 1.0));
  }
  // Adds the rows to the pairs, and writes each one's bin.
  void add_up(std::span<const ValueSum> rows, GradientPair* pairs, uint32_t* bins) const {
    const FineBins fine = *this;  // a copy that the stores cannot touch
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint32_t bin = bins[i] = fine.of(rows[i].value);
      pairs[2 * size_t{bin} + (rows[i].g < fine.centre_ * rows[i].h)] += rows[i].pair();
    }
  }
  BinScan scan_of(const Surroundings& around, const GradientPair* pairs) const {
    return {around, pairs, 0, count_, true, centre_};
  }

 private:
  double lowest_ = 0, per_unit_ = 0, centre_ = 0;
  uint32_t count_ = 0;
};

// Some of a stretch's rows, which have been added up in fine bins.
struct BinnedRows {
  std::span<const ValueSum> rows;
  const uint32_t* bins;
  const GradientPair* pairs;
};

}  // namespace exactgbm
