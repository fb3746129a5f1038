#pragma once

#include "data/codes.h"
#include "partition/row_sorter.h"
#include "split/bounded/stretch.h"

namespace exactgbm {

// Lists this shard's rows of a node inside a stretch, by ascending value, for one thread. A list
// lasts until the next is made.
//
// To *walk* is to read the stretch's part of the presorted column, which holds other nodes' rows
// too. To *pick* is to test each of the node's rows, and sort those inside.
class alignas(64) StretchRows {
 public:
  StretchRows(const Shard& shard, const Codes& codes) : shard_(shard), codes_(codes) {}

  std::span<const RowIndex> walk(const SearchNode& node, const Stretch& stretch);

  // Keeps the node's rows from the first of one column's stretches to the last.
  void pick(const SearchNode& node, std::span<const Stretch> stretches);
  std::span<const RowIndex> sort_picked(const Stretch& stretch);

 private:
  const Shard& shard_;
  const Codes& codes_;
  Buffer<RowIndex> picked_, rows_;
  size_t picked_count_ = 0;
  RowSorter sorter_;
};

}  // namespace exactgbm
