#include "grow/replay.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gradients/value_sums.h"
#include "grow/trainer.h"
#include "runtime/errors.h"

namespace exactgbm {
namespace {

void check_fits(const Tree& tree, const Columns& columns) {
  for (const Node& node : tree.nodes) {
    if (node.is_leaf()) continue;
    if (node.feature >= columns.features() ||
        node.categorical != (columns[node.feature].levels > 0)) {
      refuse("the model and the data disagree on whether feature ", node.feature,
             " is categorical");
    }
  }
}

// As far as monotone constraints care.
SplitKind kind_of(const Node& node) {
  if (node.categorical) return SplitKind::kCategories;
  return node.threshold == -INFINITY ? SplitKind::kPresence : SplitKind::kNoMissing;
}

// (12) of the split in node.best, even if it breaks a constraint.
double own_gain(const GrowingNode& node, const TreeRules& rules) {
  const GradientPair left = node.best.left;
  if (left.h == 0 || left.h == node.rule.total.h) return 0.0 - rules.params().gamma;
  NodeRule rule = node.rule;
  rule.least_h = rule.least_count = 0;
  return rules.gain(node, score_of(rule, left.g, left.h, 0));
}

// The node's present values in order, with their sums.
std::vector<ValueSum> sums_by_value(const Shard& shard, const GrowingNode& node,
                                    const Column& column) {
  std::vector<ValueSum> sums;
  std::vector<bool> in_node(shard.columns.rows());
  node.own_rows.for_each([&](RowIndex row) { in_node[row] = true; });
  GradientPair implicit = node.rule.total;
  for (size_t place = 0; place < column.sorted.size(); ++place) {
    const RowIndex row = column.sorted[place].row();
    if (!in_node[row]) continue;
    const GradientPair pair = shard.tree.gradients[row];
    implicit = implicit - pair;
    if (place < column.present) sums.push_back({column.value_at(place), pair.g, pair.h});
  }
  if (implicit.h > 0 && column.absent == 0) {
    sums.insert(std::ranges::lower_bound(sums, 0.0, {}, &ValueSum::value),
                {0, implicit.g, implicit.h});
  }
  sums.resize(merge_equal_values(sums));
  return sums;
}

}  // namespace

Replayer::Replayer(Columns& columns, ThreadPool& pool)
    : costs_(pool.threads(), alone_.shards()),
      rows_(columns, costs_, pool, alone_),
      search_(make_enumeration(columns, shard_)) {}

TreeRules Replayer::rules_for(const ReplayedTree& replayed) {
  check_constraints(replayed.params, shard_.columns);
  check_fits(replayed.tree, shard_.columns);
  const GradientGrid grid = rows_.prepare(replayed.gradients, replayed.params, replayed.draws);
  return {replayed.params, grid, replayed.draws, shard_.columns.features()};
}

void Replayer::start(const ReplayedTree& replayed, TreeRules& rules) {
  nodes_.clear();
  nodes_.resize(replayed.tree.nodes.size());
  rows_.start(nodes_[0], rules, replayed.gradients.data());
}

// Splits a node as the tree does, and leaves that split in its `best`.
Family Replayer::follow(const Tree& tree, NodeIndex index, TreeRules& rules) {
  const Node& node = tree.nodes[index];
  GrowingNode &parent = nodes_[index], &left = nodes_[node.left], &right = nodes_[node.left + 1];
  const PendingSplit split{&parent.own_rows, &left.own_rows, &right.own_rows, row_test(tree, node)};
  const size_t left_rows = divider_.divide({&split, 1})[0].left_rows;
  parent.best = {
      .feature = node.feature, .kind = kind_of(node), .left = shard_.sum_of(left.own_rows)};
  rules.start_children(parent, left, right, left_rows);
  return Family::of(parent, left, right);
}

double Replayer::best_gain(GrowingNode& node, const TreeRules& rules) {
  if (!node.best.found()) return 0;
  NodeRows left, right;
  const PendingSplit trial{&node.own_rows, &left, &right, row_test(node)};
  const bool noise = rules.is_noise(node, divider_.divide({&trial, 1})[0].left_rows);
  for (size_t block = 0; block < left.segments.size(); ++block) {
    const std::span<RowIndex> rows = node.own_rows.segments[block].list();
    std::ranges::inplace_merge(rows, rows.begin() + left.segments[block].size());
  }
  return noise ? 0 : rules.gain(node, node.best.score);
}

RootSummary Replayer::root(const ReplayedTree& replayed) {
  TreeRules rules = rules_for(replayed);
  start(replayed, rules);
  const bool splits = !replayed.tree.nodes[0].is_leaf();
  if (splits) follow(replayed.tree, 0, rules);
  return {rules.cover(nodes_[0]), rules.weight(nodes_[0]), splits ? own_gain(nodes_[0], rules) : 0};
}

NodeGains Replayer::audit(const ReplayedTree& replayed) {
  const Tree& tree = replayed.tree;
  TreeRules rules = rules_for(replayed);
  start(replayed, rules);
  NodeGains gains{std::vector<double>(nodes_.size()), std::vector<double>(nodes_.size())};
  for (std::vector<Family> batch{{nullptr, &nodes_[0], nullptr}}; !batch.empty();) {
    search_->find_splits(batch);
    for (const Family& family : std::exchange(batch, {})) {
      for (const SearchNode* child : {family.smaller, family.larger}) {
        if (!child) continue;
        const NodeIndex index = static_cast<const GrowingNode*>(child) - nodes_.data();
        gains.best[index] = best_gain(nodes_[index], rules);
        if (tree.nodes[index].is_leaf()) {
          gains.best[index] = std::max(gains.best[index], 0.0);  // pruned afterwards
          continue;
        }
        batch.push_back(follow(tree, index, rules));
        gains.own[index] = own_gain(nodes_[index], rules);
      }
    }
  }
  return gains;
}

GainCurve Replayer::gain_curve(const ReplayedTree& replayed, NodeIndex index,
                               FeatureIndex feature) {
  const Tree& tree = replayed.tree;
  if (index < 0 || index >= std::ssize(tree.nodes)) {
    refuse("there is no node ", index, " among the tree's ", tree.nodes.size());
  }
  if (feature < 0 || feature >= shard_.columns.features() || shard_.columns[feature].levels > 0) {
    refuse("there is no numeric feature ", feature);
  }
  TreeRules rules = rules_for(replayed);
  start(replayed, rules);
  // Children come after their parent, so this reaches the node and does not divide it.
  for (NodeIndex above = 0; above < index; ++above) {
    if (!tree.nodes[above].is_leaf()) follow(tree, above, rules);
  }
  const GrowingNode& node = nodes_[index];
  const std::vector<ValueSum> sums = sums_by_value(shard_, node, shard_.columns[feature]);
  ThresholdOffers offers{node.rule, feature, shard_.direction(feature), node.rule.total};
  for (const ValueSum& sum : sums) offers.missing = offers.missing - sum.pair();
  GainCurve curve;
  GradientPair below{};
  for (size_t i = 0; i + 1 < sums.size(); ++i) {
    below += sums[i].pair();
    Split best;
    offers.threshold(sums[i].value, below, best);
    curve.thresholds.push_back(threshold_between(sums[i].value, sums[i + 1].value));
    curve.gains.push_back(best.found() ? rules.gain(node, best.score) : NAN);
  }
  return curve;
}

}  // namespace exactgbm
