#pragma once

#include <deque>

#include "grow/tree_rows.h"

namespace exactgbm {

// A tree whose values are still the weights (10), and the index that each node had while it grew.
struct GrownTree {
  Tree tree;
  std::vector<NodeIndex> grown_as;
};

// Grows one tree greedily: every node takes the split with the highest gain (12), if that is
// positive.
class Grower {
 public:
  // `last_gain` passes from one tree to the next; see BestFirst.
  Grower(TreeRows& rows, Search& search, TreeRules& rules, double& last_gain)
      : rows_(rows), search_(search), rules_(rules), last_gain_(last_gain) {}

  GrownTree grow(const GradientPair* gradients);

 private:
  void grow_every_node();
  void grow_best_first();
  // Splits the nodes, and returns those of their children that have a split in turn.
  std::vector<GrowingNode*> split(std::span<GrowingNode* const> parents, bool search_children);
  void prune();
  GrownTree finish();

  TreeRows& rows_;
  Search& search_;
  TreeRules& rules_;
  double& last_gain_;
  std::deque<GrowingNode> nodes_;
};

}  // namespace exactgbm
