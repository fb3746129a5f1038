#include "grow/grower.h"

#include <array>
#include <cmath>
#include <ranges>

#include "grow/best_first.h"

namespace exactgbm {
namespace {

template <class SomeNode>
std::vector<SomeNode*> breadth_first(SomeNode& root) {
  std::vector<SomeNode*> nodes{&root};
  for (size_t index = 0; index < nodes.size(); ++index) {
    const GrowingNode& node = *nodes[index];
    if (node.is_split) nodes.insert(nodes.end(), {node.left, node.right});
  }
  return nodes;
}

// From the bottom up, removes the splits between two leaves whose gain is negative.
void prune(GrowingNode& root, const TreeRules& rules) {
  const std::vector<GrowingNode*> nodes = breadth_first(root);
  for (GrowingNode* node : nodes | std::views::reverse) {
    if (!node->is_split || node->left->is_split || node->right->is_split) continue;
    if (rules.gain(*node, node->best.score) < 0) node->is_split = false;
  }
}

// Numbers the nodes breadth first, so that the order in which they grew leaves no trace.
GrownTree finish(const GrowingNode& root, const TreeRules& rules) {
  GrownTree grown{{}, breadth_first(root)};
  Tree& tree = grown.tree;
  tree.nodes.reserve(grown.grown_as.size());
  NodeIndex numbered = 1;
  for (const GrowingNode* source : grown.grown_as) {
    Node& node = tree.nodes.emplace_back();
    node.value = rules.weight(*source);
    node.cover = rules.cover(*source);
    if (!source->is_split) continue;
    const Split& split = source->best;
    node.left = std::exchange(numbered, numbered + 2);
    node.feature = split.feature;
    node.gain = rules.gain(*source, split.score);
    node.missing_left = source->sends_missing_left();
    node.categorical = split.kind == SplitKind::kCategories;
    if (node.categorical) {
      node.categories_begin = tree.categories.size();
      tree.categories.insert(tree.categories.end(), split.right_levels.begin(),
                             split.right_levels.end());
      node.categories_end = tree.categories.size();
    } else {
      node.threshold = split.kind == SplitKind::kPresence ? -INFINITY : source->threshold;
      node.needs_float64 = split.kind != SplitKind::kPresence && source->needs_float64;
    }
  }
  return grown;
}

}  // namespace

GrownTree Grower::grow(TreeRules& rules, const GradientPair* gradients) {
  GrowingNode& root = expander_.start(rules, gradients);
  if (root.best.found() && rules.params().max_leaves > 0) {
    grow_best_first(root, rules);
  } else if (root.best.found()) {
    expander_.expand(std::array{&root}, rules, true, [](GrowingNode&) { return true; });
  }
  if (rules.params().post_prune) prune(root, rules);
  return finish(root, rules);
}

void Grower::grow_best_first(GrowingNode& root, TreeRules& rules) {
  BestFirst order(root, rules, costs_, last_gain_);
  const Expander::GoesOn goes_on = [&](GrowingNode& child) { return order.tries_ahead(child); };
  for (std::span<GrowingNode* const> batch; !(batch = order.next_batch()).empty();) {
    expander_.expand(batch, rules, order.wants_children(), goes_on);
  }
}

}  // namespace exactgbm
