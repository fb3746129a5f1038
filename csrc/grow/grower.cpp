#include "grow/grower.h"

#include <array>
#include <cassert>
#include <cmath>

#include "grow/best_first.h"

namespace exactgbm {
namespace {

// Whether the rows went where the search thought that they would.
[[maybe_unused]] bool divided_as_scored(const Shard& shard, const SearchNode& parent,
                                        NodeIndex left, const Division& division) {
  const bool all_here = shard.partition.count(left) == division.left_rows;
  return division.left_rows > 0 && division.left_rows < parent.rows &&
         (parent.best.kind == SplitKind::kPresence ||
          division.highest_left < division.lowest_right) &&
         (!all_here || shard.sum_rows(left) == parent.best.left);
}

}  // namespace

GrownTree Grower::grow(const GradientPair* gradients) {
  GrowingNode& root = nodes_.emplace_back();
  rows_.start(root, rules_, gradients);
  search_.begin_tree(rules_.tree_features());
  const Family family{nullptr, &root, nullptr};
  search_.find_splits({&family, 1});
  if (root.best.found()) rules_.params().max_leaves > 0 ? grow_best_first() : grow_every_node();
  for (GrowingNode& node : nodes_) search_.release(node);
  if (rules_.params().post_prune) prune();
  return finish();
}

// Without a limit on the leaves, the order of the splits makes no difference.
void Grower::grow_every_node() {
  std::vector<GrowingNode*> waiting{&nodes_[0]};
  while (!waiting.empty()) {
    const size_t count = std::min(waiting.size(), search_.batch_size(*waiting.back()));
    const std::vector<GrowingNode*> children = split(std::span(waiting).last(count), true);
    waiting.resize(waiting.size() - count);
    waiting.insert(waiting.end(), children.begin(), children.end());
  }
}

void Grower::grow_best_first() {
  BestFirst order(nodes_, rules_, last_gain_);
  const auto batch_size = [&](const GrowingNode& node) { return search_.batch_size(node); };
  order.add(std::array{&nodes_[0]});
  for (std::vector<GrowingNode*> batch; !(batch = order.next_batch(batch_size)).empty();) {
    order.add(split(batch, order.wants_children()));
  }
}

std::vector<GrowingNode*> Grower::split(std::span<GrowingNode* const> parents,
                                        bool search_children) {
  std::vector<PendingSplit> pending;
  for (const GrowingNode* parent : parents) {
    const auto left = static_cast<NodeIndex>(nodes_.size());
    nodes_.emplace_back().index = left;
    nodes_.emplace_back().index = left + 1;
    pending.push_back({parent->index, left, row_test(*parent)});
  }
  const std::vector<Division> divisions = rows_.divide(pending);

  std::vector<Family> families;
  for (size_t i = 0; i < parents.size(); ++i) {
    GrowingNode &parent = *parents[i], &left = nodes_[pending[i].left],
                &right = nodes_[pending[i].left + 1];
    const Division& division = divisions[i];
    assert(divided_as_scored(rows_.shard(), parent, left.index, division));
    if (rules_.is_noise(parent, division.left_rows)) {
      search_.release(parent);
      continue;
    }
    parent.left = left.index;
    parent.threshold = threshold_between(division.highest_left, division.lowest_right);
    parent.needs_float64 =
        !survives_float32(division.highest_left, parent.threshold, division.lowest_right);
    rules_.start_children(parent, left, right, division.left_rows);
    if (!search_children || !(left.may_split || right.may_split)) {
      search_.release(parent);
    } else {
      families.push_back(Family::of(parent, left, right));
    }
  }
  std::vector<GrowingNode*> children;
  if (families.empty()) return children;
  rows_.tag(families);
  search_.find_splits(families);
  for (SearchNode* node : nodes_to_search(families)) {
    if (node->best.found()) children.push_back(&nodes_[node->index]);
  }
  return children;
}

// From the bottom up, removes the splits between two leaves whose gain is negative.
void Grower::prune() {
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    if (node->left < 0 || nodes_[node->left].left >= 0 || nodes_[node->left + 1].left >= 0)
      continue;
    if (rules_.gain(*node, node->best.score) < 0) node->left = -1;
  }
}

// Numbers the nodes breadth first, so that the order in which they grew leaves no trace.
GrownTree Grower::finish() {
  GrownTree grown{{}, {0}};
  Tree& tree = grown.tree;
  for (size_t index = 0; index < grown.grown_as.size(); ++index) {
    const GrowingNode& source = nodes_[grown.grown_as[index]];
    Node& node = tree.nodes.emplace_back();
    node.value = rules_.weight(source);
    node.cover = rules_.cover(source);
    if (source.left < 0) continue;
    const Split& split = source.best;
    node.left = static_cast<NodeIndex>(grown.grown_as.size());
    grown.grown_as.insert(grown.grown_as.end(), {source.left, source.left + 1});
    node.feature = split.feature;
    node.gain = rules_.gain(source, split.score);
    node.missing_left = source.sends_missing_left();
    node.categorical = split.kind == SplitKind::kCategories;
    if (node.categorical) {
      node.categories_begin = tree.categories.size();
      tree.categories.insert(tree.categories.end(), split.right_levels.begin(),
                             split.right_levels.end());
      node.categories_end = tree.categories.size();
    } else {
      node.threshold = split.kind == SplitKind::kPresence ? -INFINITY : source.threshold;
      node.needs_float64 = split.kind != SplitKind::kPresence && source.needs_float64;
    }
  }
  return grown;
}

}  // namespace exactgbm
