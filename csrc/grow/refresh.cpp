#include "grow/refresh.h"

#include <cmath>

#include "runtime/errors.h"
#include "runtime/exact_sum.h"
#include "split/gain.h"

namespace exactgbm {

Tree refreshed(Tree tree, std::span<const NodeIndex> leaves, std::span<const double> g,
               std::span<const double> h, const TreeParams& params, bool changes_values) {
  const size_t nodes = tree.nodes.size();
  if (g.size() != leaves.size() || h.size() != leaves.size())
    refuse("expected g and h for each row");
  std::vector<ExactSum> g_sums(nodes), h_sums(nodes);
  for (size_t row = 0; row < leaves.size(); ++row) {
    if (static_cast<size_t>(leaves[row]) >= nodes) refuse("there is no node ", leaves[row]);
    if (h[row] < 0) continue;
    g_sums[leaves[row]].add(g[row]);
    h_sums[leaves[row]].add(h[row]);
  }
  NodeRule rule{};
  rule.lambda = params.lambda;
  rule.alpha = params.alpha;
  rule.highest_weight = params.max_delta_step > 0 ? params.max_delta_step : INFINITY;
  rule.lowest_weight = -rule.highest_weight;
  std::vector<double> scores(nodes);
  for (size_t index = nodes; index-- > 0;) {
    Node& node = tree.nodes[index];
    for (int side = 0; side < 2 && !node.is_leaf(); ++side) {
      g_sums[index].merge(g_sums[node.left + side]);
      h_sums[index].merge(h_sums[node.left + side]);
    }
    const double all_g = g_sums[index].value(), all_h = h_sums[index].value();
    const bool is_heavy = all_h > 0 && all_h >= params.min_child_weight;
    const double weight = is_heavy ? weight_of(rule, all_g, all_h) : 0;
    scores[index] = leaf_score(rule, all_g, all_h, weight);
    if (!std::isfinite(all_g + all_h + scores[index]))
      refuse("the gradients are too large to refresh a tree");
    node.cover = all_h;
    if (changes_values) node.value = weight * params.eta / params.num_parallel_tree + 0.0;
    if (node.is_leaf()) continue;
    node.gain = (scores[node.left] + scores[node.left + 1] - scores[index]) / 2 - params.gamma;
  }
  return tree;
}

Tree pruned(const Tree& tree, int max_depth) {
  const size_t nodes = tree.nodes.size();
  std::vector<int> depths(nodes);
  for (size_t index = 0; index < nodes; ++index) {
    const NodeIndex left = tree.nodes[index].left;
    if (left >= 0) depths[left] = depths[left + 1] = depths[index] + 1;
  }
  std::vector<bool> splits(nodes);
  for (size_t index = nodes; index-- > 0;) {
    const Node& node = tree.nodes[index];
    if (node.is_leaf() || (max_depth > 0 && depths[index] >= max_depth)) continue;
    splits[index] = node.gain > 0 || splits[node.left] || splits[node.left + 1];
  }
  Tree result{{}, tree.categories, tree.output};
  std::vector<NodeIndex> origins{0};
  for (size_t place = 0; place < origins.size(); ++place) {
    Node node = tree.nodes[origins[place]];
    if (splits[origins[place]]) {
      origins.insert(origins.end(), {node.left, node.left + 1});
      node.left = origins.size() - 2;
    } else {
      node = {.value = node.value, .cover = node.cover};
    }
    result.nodes.push_back(node);
  }
  return result;
}

}  // namespace exactgbm
