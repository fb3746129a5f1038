#include "grow/refit.h"

#include <algorithm>
#include <cmath>

namespace exactgbm {
namespace {

int direction_of(const Node& node, const Shard& shard) {
  const bool ordered = !node.is_leaf() && !node.categorical && node.threshold != -INFINITY;
  return ordered ? shard.direction(node.feature) : 0;
}

// The leaves, and the children of constrained splits, between whose steps the limits meet.
std::vector<NodeIndex> nodes_to_refit(const Tree& tree, const Shard& shard) {
  std::vector<bool> wanted(tree.nodes.size());
  std::vector<NodeIndex> nodes;
  for (NodeIndex index = 0; index < std::ssize(tree.nodes); ++index) {
    const Node& node = tree.nodes[index];
    if (direction_of(node, shard) != 0) wanted[node.left] = wanted[node.left + 1] = true;
    if (wanted[index] || node.is_leaf()) nodes.push_back(index);
  }
  return nodes;
}

}  // namespace

void refit_weights(GrownTree& grown, const Objective& objective, std::span<const double> margins,
                   double factor, const TreeParams& params, const Shard& shard) {
  std::vector<Node>& nodes = grown.tree.nodes;
  const std::vector<NodeIndex> refitted = nodes_to_refit(grown.tree, shard);
  const auto rows_of = [&](size_t place) {
    const GrowingNode& node = *grown.grown_as[refitted[place]];
    std::vector<RowIndex> rows;
    rows.reserve(node.own_rows.count);
    node.for_each_undivided([&](const NodeRows& some) {
      some.for_each([&](RowIndex seat) { rows.push_back(shard.tree.seats.row_in(seat)); });
    });
    return rows;
  };
  std::vector<double> weights;
  for (const NodeIndex index : refitted) weights.push_back(nodes[index].value);
  objective.refit({grown.tree.output, margins, factor, params.eta}, rows_of, weights, shard.pool,
                  shard.peers);
  for (size_t place = 0; place < refitted.size(); ++place)
    nodes[refitted[place]].value = weights[place];

  const double longest = params.max_delta_step > 0 ? params.max_delta_step : INFINITY;
  std::vector<WeightLimits> limits(nodes.size(), {-longest, longest});
  for (size_t index = 0; index < nodes.size(); ++index) {
    Node& node = nodes[index];
    const auto held = [&](const Node& some) {
      return std::clamp(some.value, limits[index].lowest, limits[index].highest);
    };
    node.value = held(node);
    if (node.is_leaf()) continue;
    std::tie(limits[node.left], limits[node.left + 1]) = limits[index].divide(
        direction_of(node, shard), held(nodes[node.left]), held(nodes[node.left + 1]));
  }
}

}  // namespace exactgbm
