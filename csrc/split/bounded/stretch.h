#pragma once

#include <array>

#include "partition/partition_kernels.h"
#include "split/bounded/bound_kernels.h"
#include "split/bounded/near_rows.h"
#include "split/search.h"

namespace exactgbm {

inline ThresholdOffers offers_in(const Surroundings& around, FeatureIndex feature) {
  return {*around.rule, feature, around.direction, around.missing};
}

// Neighbouring bins of a many-valued column, from one that the bound could not rule out to another.
struct Stretch {
  uint32_t column;  // in Codes::columns
  FeatureIndex feature;
  uint32_t first_code, end_code;
  uint32_t bins;
  ValueRange values, spread;  // the second leaves out the codes of infinite values
  Surroundings around;
  double h;  // of the node's rows inside
  // If it was narrowed and there was room: lists that hold all those rows, and others.
  std::span<const NearRows> near{};
};

inline double gap_between(const Stretch& a, const Stretch& b) {
  return b.around.before.h - (a.around.before.h + a.h);
}
inline double gap_between(const LiveBin& a, const LiveBin& b) { return b.before.h - a.through.h; }

// A node, and its stretches by column and code.
struct OpenNode {
  SearchNode* node;
  double cutoff;  // its best split scores at least this
  std::span<const Stretch> stretches;

  // About how many rows, over all shards, lie in some of the stretches.
  double rows_in(std::span<const Stretch> some) const {
    double h = 0;
    for (const Stretch& stretch : some) h += stretch.h;
    return node->rows_in(h);
  }
};

// Divides some ranges of rows, which ascend, where most H lies between two of them. If none does,
// the second part is empty.
template <class Range>
std::array<std::span<const Range>, 2> divide_at_widest_gap(std::span<const Range> ranges) {
  size_t place = ranges.size();
  double widest = 0;
  for (size_t i = 1; i < ranges.size(); ++i) {
    const double gap = gap_between(ranges[i - 1], ranges[i]);
    place = gap > widest ? i : place;
    widest = std::max(widest, gap);
  }
  return {ranges.first(place), ranges.subspan(place)};
}

// Calls `visit` with each run of items that have the same `key`.
template <class Item, class Key, class Visit>
void for_each_group(std::span<const Item> items, const Key& key, const Visit& visit) {
  for (size_t begin = 0, end; begin < items.size(); begin = end) {
    end = begin + 1;
    while (end < items.size() && key(items[end]) == key(items[begin])) ++end;
    visit(items.subspan(begin, end - begin));
  }
}

template <class Visit>
void for_each_column(std::span<const Stretch> stretches, const Visit& visit) {
  for_each_group(stretches, [](const Stretch& stretch) { return stretch.column; }, visit);
}

}  // namespace exactgbm
