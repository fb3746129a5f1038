#include "grow/best_first.h"

namespace exactgbm {

BestFirst::Ticket BestFirst::ticket_for(const GrowingNode& node, int turn) const {
  const int depth = rules_.params().grow_policy == GrowPolicy::kDepthwise ? node.depth : 0;
  return {{-depth, gain_of(node.rule, node.best.score), -turn}, node.index};
}

void BestFirst::add(std::span<GrowingNode* const> nodes) {
  states_.resize(nodes_.size(), State::kWaiting);
  for (const GrowingNode* node : nodes) {
    found_.push(ticket_for(*node, node->index));
    if (node->index == 0) leaves_.push(ticket_for(*node, turns_++));
  }
}

// Gives the best leaves their turn until one has yet to be tried, and returns that one.
GrowingNode* BestFirst::keep_tried_leaves() {
  while (room_ > 0 && !leaves_.empty()) {
    GrowingNode& node = nodes_[leaves_.top().node];
    if (states_[node.index] == State::kWaiting) return &node;
    leaves_.pop();
    --ahead_;
    if (node.left < 0) continue;  // the split was noise
    states_[node.index] = State::kKept;
    gain_ = gain(node);
    --room_;
    for (NodeIndex child : {node.left, node.left + 1}) {
      if (nodes_[child].best.found()) leaves_.push(ticket_for(nodes_[child], turns_++));
    }
  }
  return nullptr;
}

bool BestFirst::is_likely(const GrowingNode& node, const GrowingNode& needed) const {
  const bool comes_soon = rules_.params().grow_policy == GrowPolicy::kDepthwise
                              ? node.depth == needed.depth
                              : CostModel::may_get_a_turn(gain(node), gain(needed), last_gain_);
  return CostModel::splits_ahead(comes_soon, ahead_, room_);
}

void BestFirst::finish() {
  for (GrowingNode& node : nodes_) {
    if (states_[node.index] != State::kKept) node.left = -1;
  }
  last_gain_ = room_ > 0 ? 0 : gain_;
}

std::vector<GrowingNode*> BestFirst::next_batch(
    const std::function<size_t(const GrowingNode&)>& batch_size) {
  std::vector<GrowingNode*> batch;
  const auto take = [&](GrowingNode& node) {
    batch.push_back(&node);
    states_[node.index] = State::kTried;
    ++ahead_;
  };
  GrowingNode* needed = keep_tried_leaves();
  if (!needed) {
    finish();
    return batch;
  }
  take(*needed);
  for (const size_t most = batch_size(*needed); !found_.empty(); found_.pop()) {
    GrowingNode& node = nodes_[found_.top().node];
    if (states_[node.index] != State::kWaiting) continue;
    if (batch.size() >= most || !is_likely(node, *needed)) break;
    take(node);
  }
  return batch;
}

}  // namespace exactgbm
