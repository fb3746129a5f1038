#pragma once

#include <cstddef>

#include "gradients/value_sum.h"
#include "split/gain.h"
#include "split/histogram/width_code.h"

namespace exactgbm {

// Where some of a column's present values stand among a node's rows.
struct Surroundings {
  const NodeRule* rule;
  int direction;         // the monotone constraint
  GradientPair before;   // the present values below them
  GradientPair missing;  // which are tried on either side
};

// The score of the split between the missing values and the present ones.
EXACTGBM_INLINE double presence_score(const Surroundings& around) {
  const GradientPair missing = around.missing;
  return missing.h > 0 ? score_of(*around.rule, missing.g, missing.h, 0) : kNoScore;
}

// Neighbouring bins of one column.
struct BinScan {
  Surroundings around;
  const GradientPair* pairs;
  uint32_t begin, end;  // the bins outside are empty, up to the padding
  bool many_valued;
  double centre;
  WidthCode widths{};

  EXACTGBM_INLINE bool has_two_pairs() const { return many_valued && !widths; }
  EXACTGBM_INLINE bool is_empty(uint32_t bin) const {
    return (has_two_pairs() ? pairs[2 * bin].h + pairs[2 * bin + 1].h : pairs[bin].h) == 0;
  }
  // The scan of this one's groups, whose bins are many-valued even if its own are not.
  EXACTGBM_INLINE BinScan of_groups(const GradientPair* sums, uint32_t groups) const {
    return {around, sums, 0, groups, true, centre, many_valued ? widths : WidthCode{}};
  }
};

// A bin that may hold the best split, or end with it.
struct LiveBin {
  uint32_t bin;
  double bound;
  GradientPair before, through;  // the present values below it, and those with its own
};

struct ScanResult {
  double cutoff;  // as given, or raised to what the best edge of a bin scores at least
  uint32_t occupied_begin, occupied_end;
  size_t live_bins;
  GradientPair through;  // the present values below the bins, and theirs
};

// The split after each row's value, with the missing values on the better side.
struct ScoredCuts {
  static constexpr size_t kMost = 64;

  double score[kMost], g[kMost], h[kMost];  // g and h sum the present values up to the cut
};

inline constexpr uint32_t kGroupBins = 8;  // as many as histograms are padded to

EXACTGBM_INLINE size_t scan_room(uint32_t bins) { return 4 * (size_t{bins} + 16); }

struct BoundKernels {
  // Lists the bins whose bound reaches the raised cutoff in `live`, which has room for all bins.
  // `room` has scan_room(bins) doubles, counting bins in whole groups of 8.
  ScanResult (*scan)(const BinScan& scan, double cutoff, double* room, LiveBin* live);
  // Adds up each kGroupBins bins, in the form that `of_groups` scans.
  void (*add_groups)(const BinScan& scan, GradientPair* sums);
  // Scores the cut after each of a few rows, which may come in any order. Returns the best score.
  double (*score_cuts)(const Surroundings& around, const ValueSum* rows, size_t count,
                       ScoredCuts& cuts);
};

EXACTGBM_DECLARE_KERNELS(BoundKernels, bound_kernels)

}  // namespace exactgbm
