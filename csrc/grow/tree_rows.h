#pragma once

#include <optional>

#include "grow/tree_rules.h"
#include "model/tree.h"

namespace exactgbm {

// The rows that a node of a finished tree sends left.
RowTest row_test(const Tree& tree, const Node& node);
// Those that the best split of a growing node does.
RowTest row_test(const SearchNode& node);

// A node whose rows are to be divided between the nodes `left` and `left + 1`.
struct PendingSplit {
  NodeIndex node, left;
  RowTest test;
};

// A shard's rows on their way down one tree after another. Those that were not sampled, or whose h
// is negative, are *resting*: they take no part in the tree, but get its values.
class TreeRows {
 public:
  // `ranges` number the rows for sampling; without them the shards follow each other in order.
  TreeRows(const Columns& columns, const CostModel& costs, ThreadPool& pool, Peers& peers,
           std::vector<RowRange> ranges = {});
  TreeRows(const TreeRows&) = delete;

  const Shard& shard() const { return shard_; }

  // Puts the rows that take part into the root, and starts it. The gradients are on the rules'
  // grid.
  void start(GrowingNode& root, TreeRules& rules, const GradientPair* gradients);
  // Returns how each split divided the rows of all shards.
  std::vector<Division> divide(std::span<const PendingSplit> splits);
  // Gives the children their tags.
  void tag(std::span<const Family> families);
  // Adds the tree to the margins of all rows. `grown_as` has each node's index while it grew.
  void add_tree(const Tree& tree, std::span<const NodeIndex> grown_as, std::span<double> margins);

 private:
  GradientPair start_block(size_t block, double subsample, Draws draws);
  void add_to_resting(const Tree& tree, size_t block, std::span<double> margins, int thread);

  RowPartition partition_;
  NodeTags tags_;
  Shard shard_;
  std::vector<RowRange> ranges_;
  bool some_rest_ = false;
  std::optional<RowPartition> resting_;  // the rows that take no part in the tree
};

}  // namespace exactgbm
