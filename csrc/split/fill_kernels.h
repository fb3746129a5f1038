#pragma once

#include <cstddef>

#include "data/types.h"

namespace exactgbm {

// The columns of a panel, a lane each, and how their codes turn into cells:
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
  GradientPair* cells;
  double centre;
};

// In place: adds up each `group` of the bins [begin, end), and takes away the same bin of
// `smaller`.
struct Subtraction {
  GradientPair* cells;
  const GradientPair* smaller;
  bool ranked;
  uint32_t begin, end, old_missing, group, new_missing;
};

struct FillKernels {
  // Both add the rows' gradients times `factor`, which is 1 or -1.
  void (*fill_panel)(const PanelFill& fill, const GradientPair* gradients, double factor,
                     const RowIndex* rows, size_t count);
  void (*fill_thin)(const size_t* row_starts, const uint32_t* row_cells, GradientPair* cells,
                    const GradientPair* gradients, double factor, const RowIndex* rows,
                    size_t count);
  void (*add)(GradientPair* cells, const GradientPair* more, size_t count);
  void (*subtract)(const Subtraction& subtraction);
};

EXACTGBM_DECLARE_KERNELS(FillKernels, fill_kernels)

}  // namespace exactgbm
