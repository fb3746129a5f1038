#pragma once

#include <optional>

#include "grow/margin_adder.h"
#include "grow/node_divider.h"
#include "grow/tree_rules.h"

namespace exactgbm {

// A tree whose values are still the weights (10), and what each node was while it grew.
struct GrownTree {
  Tree tree;
  std::vector<const GrowingNode*> grown_as;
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
  RowPartition& partition() { return partition_; }

  // The next trees have their rows in the seats of these codes, or else in the order of the table.
  void use_codes(const Codes* codes, Arena& arena);
  // They read their values from these, unless there are none.
  void use_held(std::span<const TableCopy::Held> held) { tree_.held = held; }
  // Moves the gradients of a tree with these draws onto their grid and to their seats, weighted as
  // it samples them.
  GradientGrid prepare(std::span<GradientPair> gradients, const TreeParams& params,
                       const TreeDraws& draws) const;
  // Puts the rows that take part into the root, and starts it. The gradients are on the rules'
  // grid.
  void start(GrowingNode& root, TreeRules& rules, const GradientPair* gradients);
  // Adds the tree to the margins of all rows.
  void add_tree(const GrownTree& grown, std::span<double> margins, Arena& arena);

 private:
  // Rows that have not been divided, and the leaf that they lie in.
  struct LeafRows {
    const NodeRows* rows;
    NodeIndex leaf;
  };

  GradientPair list_all_rows(NodeRows& root, const GradientGrid& grid);
  GradientPair list_sampled_rows(NodeRows& root, const TreeRules& rules);
  void list_leaf_rows(const GrownTree& grown);
  void add_to_resting(const Tree& tree, size_t block, const MarginAdder& adder, int thread);

  RowPartition partition_;
  CurrentTree tree_;
  Shard shard_;
  std::vector<RowRange> ranges_;
  const Codes* codes_ = nullptr;
  std::optional<GradientSeater> seater_;
  std::vector<LeafRows> leaves_;
  std::vector<double> values_;  // by node
  bool has_keys_ = false, some_rest_ = false;
  Buffer<RowIndex> resting_room_;
  std::vector<std::span<RowIndex>> resting_;  // by block
  std::vector<RowDivider> resting_dividers_;  // by thread
};

}  // namespace exactgbm
