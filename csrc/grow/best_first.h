#pragma once

#include <deque>
#include <functional>
#include <queue>
#include <tuple>

#include "grow/tree_rules.h"

namespace exactgbm {

// Chooses the splits of a tree that has a limit on its leaves: always that of the best leaf.
//
// One node is too little work for many threads, so when the best leaf has to be split, others that
// are likely to follow are split *ahead* in the same batch. A node's split does not depend on when
// it is made, and those whose turn never comes are undone, so that changes only the speed.
class BestFirst {
 public:
  // `last_gain` is that of the last split of the tree before, and is updated for the next.
  BestFirst(std::deque<GrowingNode>& nodes, const TreeRules& rules, double& last_gain)
      : nodes_(nodes), rules_(rules), last_gain_(last_gain), room_(rules.params().max_leaves - 1) {}

  // Returns nodes to split now, at most `batch_size(first)` of them, or none if the tree is done.
  std::vector<GrowingNode*> next_batch(const std::function<size_t(const GrowingNode&)>& batch_size);
  // Whether the children of that batch could get a turn.
  bool wants_children() const { return room_ > 1; }
  // Takes the nodes that have a split and have not been returned yet: the root, or those children.
  void add(std::span<GrowingNode* const> nodes);

 private:
  enum class State : uint8_t { kWaiting, kTried, kKept };

  struct Ticket {
    std::tuple<int, double, int> priority;
    NodeIndex node;

    bool operator<(const Ticket& other) const { return priority < other.priority; }
  };

  Ticket ticket_for(const GrowingNode& node, int turn) const;
  double gain(const GrowingNode& node) const { return rules_.gain(node, node.best.score); }
  GrowingNode* keep_tried_leaves();
  bool is_likely(const GrowingNode& node, const GrowingNode& needed) const;
  void finish();

  std::deque<GrowingNode>& nodes_;
  const TreeRules& rules_;
  double& last_gain_;
  int room_;         // for more splits
  int ahead_ = 0;    // nodes that were tried, and have not had their turn
  int turns_ = 0;    // nodes that have joined the tree; of equal leaves the earliest is split
  double gain_ = 0;  // of the latest split that was kept
  std::vector<State> states_;
  std::priority_queue<Ticket> leaves_;  // of the tree so far, if they have a split
  std::priority_queue<Ticket> found_;   // all nodes that have a split, until they are tried
};

}  // namespace exactgbm
