#pragma once

#include <algorithm>

#include "split/bounded/bound_kernels.h"

namespace exactgbm {

// Scans with the missing values on the right and, if there are any, again with them on the left.
// `live` needs room for every bin twice: it stays in order, but both scans may list a bin.
inline ScanResult scan_both_ways(BinScan job, GradientPair missing, double cutoff, LiveBin* live) {
  const ScanResult right = bound_kernels().scan(job, cutoff, live);
  if (missing.h == 0) return right;
  job.start += missing;
  const ScanResult left =
      bound_kernels().scan(job, right.best_edge, live ? live + right.live_bins : nullptr);
  if (live) {
    std::inplace_merge(live, live + right.live_bins, live + right.live_bins + left.live_bins,
                       [](const LiveBin& a, const LiveBin& b) { return a.bin < b.bin; });
  }
  return {left.best_edge, std::max(right.highest_bound, left.highest_bound),
          right.live_bins + left.live_bins};
}

}  // namespace exactgbm
