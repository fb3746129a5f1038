#pragma once

#include <cstdint>
#include <span>

#include "data/seats.h"
#include "model/tree.h"
#include "partition/segment.h"

namespace exactgbm {

// Adds the values of a tree's leaves to the margins of one block of seats.
//
// Going leaf by leaf visits the margins in no order, and each miss of the cache must be waited for.
// So in a large table the seats are first *tagged* with their leaves, and then visited in turn.
class MarginAdder {
 public:
  using Tag = uint16_t;

  static bool can_tag(const Tree& tree) { return tree.nodes.size() <= size_t{UINT16_MAX} + 1; }

  // `values` has one for each node. `tags` is empty, or has room for the seats from `first` on.
  MarginAdder(std::span<const double> values, Seats seats, std::span<double> margins,
              RowIndex first, std::span<Tag> tags)
      : values_(values), seats_(seats), margins_(margins), first_(first), tags_(tags) {}

  void add(Segment rows, NodeIndex leaf) const;
  // Every seat of the block must have been added.
  void finish() const;

 private:
  std::span<const double> values_;
  Seats seats_;
  std::span<double> margins_;
  RowIndex first_;
  std::span<Tag> tags_;
};

}  // namespace exactgbm
