#pragma once

#include <cstddef>

#include "split/histogram/width_code.h"

namespace exactgbm {

// Some lanes of a panel, and how their codes turn into pairs:
//   bin = min((code - first) >> shift, last_bin)
//   byte offset = (bin << bin_bits) + offset + (u < 0 ? sign : 0)
struct PanelFill {
  static constexpr size_t kMostLanes = 32;

  const uint16_t* codes;  // of the first lane in row 0
  size_t stride, lanes;
  alignas(64) uint32_t first[kMostLanes], shift[kMostLanes], last_bin[kMostLanes],
      bin_bits[kMostLanes], offset[kMostLanes], sign[kMostLanes];
  uint8_t wanted[kMostLanes];  // the lanes that need filling
  size_t wanted_lanes;
  bool skips_lanes;  // otherwise the others are filled too
  GradientPair* pairs;
  double centre;
  WidthCode widths;
  bool fetches_ahead;
};

// In place: adds up each `group` of the bins [begin, end), and takes away the same bin of
// `smaller`.
struct Subtraction {
  GradientPair* pairs;
  const GradientPair* smaller;
  bool two_pairs;
  uint32_t begin, end, old_missing, group, new_missing;
};

// For each lane of a panel, the codes [first, end) within which some rows' present values lie.
struct LaneRanges {
  alignas(64) uint16_t first[PanelFill::kMostLanes], end[PanelFill::kMostLanes];
};

struct FillKernels {
  // Widens the ranges until they take in the rows.
  void (*widen_ranges)(const uint16_t* codes, size_t stride, const RowIndex* rows, size_t count,
                       LaneRanges& ranges);
  // Both add the rows' gradients times `factor`, which is 1 or -1.
  void (*fill_panel)(const PanelFill& fill, const GradientPair* gradients, double factor,
                     const RowIndex* rows, size_t count);
  void (*fill_thin)(const size_t* row_starts, const uint32_t* row_pairs, GradientPair* pairs,
                    const GradientPair* gradients, double factor, const RowIndex* rows,
                    size_t count);
  GradientPair (*sum)(const GradientPair* pairs, size_t count);
  void (*add)(GradientPair* pairs, const GradientPair* more, size_t count);
  void (*subtract)(const Subtraction& subtraction);
};

EXACTGBM_DECLARE_KERNELS(FillKernels, fill_kernels)

}  // namespace exactgbm
