#pragma once

#include <cstddef>

#include "split/gain.h"

namespace exactgbm {

// One column of a histogram, with its missing values on one side.
struct BinScan {
  const NodeRule* rule;
  const GradientPair* pairs;
  uint32_t begin, end;  // the occupied bins
  bool many_valued;
  int direction;
  double centre;
  GradientPair start;  // what is on the left before the first bin
  double present_h;    // of the present values from the first bin on
};

// A bin that may hold the best split, or end with it.
struct LiveBin {
  uint32_t bin;
  GradientPair before;  // the bins before it
};

struct ScanResult {
  double best_edge;      // the cutoff, raised to the best score of a bin's edge
  double highest_bound;  // of the live bins
  size_t live_bins;
};

struct BoundKernels {
  // Finds the bins whose bound reaches `cutoff`, and lists them in `live` unless that is null.
  ScanResult (*scan)(const BinScan& scan, double cutoff, LiveBin* live);
};

EXACTGBM_DECLARE_KERNELS(BoundKernels, bound_kernels)

}  // namespace exactgbm
