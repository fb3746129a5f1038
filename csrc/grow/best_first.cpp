#include "grow/best_first.h"

namespace exactgbm {

BestFirst::BestFirst(GrowingNode& root, const TreeRules& rules, const CostModel& costs,
                     double& last_gain)
    : rules_(rules), costs_(costs), last_gain_(last_gain), room_(rules.params().max_leaves - 1) {
  leaves_.push(ticket_for(root, turns_++));
}

BestFirst::Ticket BestFirst::ticket_for(GrowingNode& node, int turn) const {
  const int depth = rules_.params().grow_policy == GrowPolicy::kDepthwise ? node.depth : 0;
  return {{-depth, gain_of(node.rule, node.best.score), -turn}, &node};
}

// Empties the batch.
void BestFirst::list_untried_below_batch() {
  while (!batch_.empty()) {
    const GrowingNode& node = *batch_.back();
    batch_.pop_back();
    for (GrowingNode* child : {node.left, node.right}) {
      if (!child->best.found()) continue;
      child->was_tried ? batch_.push_back(child) : untried_.push(ticket_for(*child, listed_++));
    }
  }
}

// Gives the best leaves their turn until one has yet to be tried, and returns that one.
GrowingNode* BestFirst::keep_tried_leaves() {
  while (room_ > 0 && !leaves_.empty()) {
    GrowingNode& node = *leaves_.top().node;
    if (!node.was_tried) return &node;
    leaves_.pop();
    --ahead_;
    if (!node.is_split) continue;  // the split was noise
    gain_ = gain(node);
    --room_;
    for (GrowingNode* child : {node.left, node.right}) {
      if (child->best.found()) leaves_.push(ticket_for(*child, turns_++));
    }
  }
  return nullptr;
}

bool BestFirst::tries_ahead(GrowingNode& node) {
  const bool comes_soon = rules_.params().grow_policy == GrowPolicy::kDepthwise
                              ? node.depth == needed_depth_
                              : costs_.may_get_a_turn(gain(node), needed_gain_, last_gain_);
  if (!costs_.splits_ahead(comes_soon, ahead_, room_)) return false;
  ++ahead_;
  return node.was_tried = true;
}

void BestFirst::finish() {
  for (; !leaves_.empty(); leaves_.pop()) leaves_.top().node->is_split = false;
  last_gain_ = room_ > 0 ? 0 : gain_;
}

std::span<GrowingNode* const> BestFirst::next_batch() {
  list_untried_below_batch();
  GrowingNode* needed = keep_tried_leaves();
  if (!needed) {
    finish();
    return {};
  }
  needed_gain_ = gain(*needed);
  needed_depth_ = needed->depth;
  needed->was_tried = true;
  ++ahead_;
  batch_.push_back(needed);
  for (; !untried_.empty(); untried_.pop()) {
    GrowingNode& node = *untried_.top().node;
    if (node.was_tried) continue;
    if (!tries_ahead(node)) break;
    batch_.push_back(&node);
  }
  return batch_;
}

}  // namespace exactgbm
