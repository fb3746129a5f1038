#pragma once

#include <vector>

#include "split/bounded/stretch.h"
#include "split/histogram/histogram.h"

namespace exactgbm {

// Finer bins over the stretches of one column, with two pairs each as in a histogram.
//
// The bins come in *pages*, and only those that a stretch touches have pairs of their own. All
// others share the first page, which is never read.
class Zoom {
 public:
  // Its bins have 2^shift codes. The ends of the stretches must be ends of such bins.
  Zoom(std::span<const Stretch> stretches, int shift);

  std::span<const Stretch> stretches() const { return stretches_; }
  size_t pairs() const { return pairs_; }

  // Adds the rows, which may also lie outside the stretches. Their codes go to `read`, if given.
  void add_rows(std::span<const RowIndex> rows, Strided<Code> codes, const GradientPair* gradients,
                double centre, GradientPair* pairs, Code* read) const;

  // The bins of one of the stretches, and the place of their pairs, which follow each other.
  Window window_of(const Stretch& stretch) const;

 private:
  static constexpr uint32_t kPageBins = 32;

  uint32_t bin_of(uint32_t code) const { return (code - first_code_) >> shift_; }

  std::span<const Stretch> stretches_;
  uint32_t first_code_;
  int shift_;
  std::vector<uint16_t> page_at_;  // the last stands for all codes outside
  size_t pairs_;
};

}  // namespace exactgbm
