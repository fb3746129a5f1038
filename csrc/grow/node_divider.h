#pragma once

#include "model/tree.h"
#include "partition/row_divider.h"
#include "split/search.h"

namespace exactgbm {

// The rows that a node of a finished tree sends left.
RowTest row_test(const Tree& tree, const Node& node);
// Those that the best split of a growing node does.
RowTest row_test(const SearchNode& node);

// A node's rows that are to be divided between its children.
struct PendingSplit {
  const NodeRows* rows;
  NodeRows *left, *right;
  RowTest test;
};

// Divides the rows of several nodes at a time, on the threads of a shard.
class NodeDivider {
 public:
  explicit NodeDivider(const Shard& shard);

  // The nodes have equally many segments.
  // Returns how each split divided the rows of all shards. The next call overwrites that.
  std::span<const Division> divide(std::span<const PendingSplit> splits);

 private:
  const Shard& shard_;
  std::vector<RowDivider> dividers_;  // by thread
  std::vector<Division> divisions_;
};

}  // namespace exactgbm
