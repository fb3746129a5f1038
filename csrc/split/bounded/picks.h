#pragma once

#include "data/codes.h"
#include "split/bounded/stretch.h"

namespace exactgbm {

// Stretches of one node, in one column or one panel, and the way to pick their rows.
struct Pick {
  const OpenNode* open;
  std::span<const Stretch> stretches;
  PickWay way;
  size_t tested_rows;
  double nanoseconds;  // that this shard needs to pick the rows and sift them
};

// Appends the picks for some of a node's stretches. Each has one column, unless `together`.
void list_picks(const Shard& shard, const Codes& codes, const OpenNode& open,
                std::span<const Stretch> stretches, bool together, std::vector<Pick>& picks);

}  // namespace exactgbm
