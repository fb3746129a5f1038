#pragma once

#include <atomic>
#include <queue>
#include <tuple>

#include "grow/tree_rules.h"

namespace exactgbm {

// Chooses the splits of a tree that has a limit on its leaves: always that of the best leaf.
//
// One node is too little work for many threads, so when the best leaf has to be split, others that
// are likely to follow are split *ahead*, and so are their likely descendants. A node's split does
// not depend on when it is made, and those whose turn never comes are undone, so that changes only
// the speed.
class BestFirst {
 public:
  // The root has a split. `last_gain` is that of the last split of the tree before, and is updated
  // for the next.
  BestFirst(GrowingNode& root, const TreeRules& rules, const CostModel& costs, double& last_gain);

  // Returns the nodes to split before the next call, or none if the tree is done.
  std::span<GrowingNode* const> next_batch();
  // Whether the children of that batch could get a turn.
  bool wants_children() const { return room_ > 1; }
  // Whether a node that has a split is to be split along with the batch. Any thread may ask.
  bool tries_ahead(GrowingNode& node);

 private:
  struct Ticket {
    std::tuple<int, double, int> priority;
    GrowingNode* node;

    bool operator<(const Ticket& other) const { return priority < other.priority; }
  };

  Ticket ticket_for(GrowingNode& node, int turn) const;
  double gain(const GrowingNode& node) const { return rules_.gain(node, node.best.score); }
  void list_untried_below_batch();
  GrowingNode* keep_tried_leaves();
  void finish();

  const TreeRules& rules_;
  const CostModel& costs_;
  double& last_gain_;
  int room_;                    // for more splits
  std::atomic<int> ahead_ = 0;  // nodes that were tried, and have not had their turn
  int turns_ = 0;    // nodes that have joined the tree; of equal leaves the earliest is split
  int listed_ = 0;   // nodes that have joined `untried_`
  double gain_ = 0;  // of the latest split that was kept
  double needed_gain_ = 0;  // of the best leaf, which the batch starts with
  int needed_depth_ = 0;
  std::vector<GrowingNode*> batch_;
  std::priority_queue<Ticket> leaves_;   // of the tree so far, if they have a split
  std::priority_queue<Ticket> untried_;  // all nodes that have a split, until they are tried
};

}  // namespace exactgbm
