#pragma once

#include "split/bounded/stretch.h"
#include "split/histogram/histogram.h"

namespace exactgbm {

// Some of a column's bins that a scan left live. `window` says which codes they have.
struct LiveBins {
  uint32_t column;
  const CodedColumn& coded;
  const Window& window;
  Surroundings around;
  std::span<LiveBin> bins;  // ascending
};

// Of the bins that reach the cutoff, offers the node the ends of those that hold one value, and
// appends stretches for the others. It overwrites the bins.
void settle_live_bins(LiveBins live, double cutoff, SearchNode& node,
                      std::vector<Stretch>& stretches);

}  // namespace exactgbm
