#include "split/categories.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace exactgbm {
namespace {

constexpr Category kMissingLevel = std::numeric_limits<Category>::max();

struct OrderedLevel {
  GradientPair sum;
  double ratio;
  Category level;
};

std::vector<OrderedLevel> order_levels(const SearchNode& node, std::span<const ValueSum> levels) {
  std::vector<OrderedLevel> ordered;
  ordered.reserve(levels.size() + 1);
  const double light_below = node.guard.light_below(node.rule.total, node.rows, levels.size());
  GradientPair merged = node.rule.total;
  for (const ValueSum& level : levels) {
    if (level.h < light_below && !node.guard.stands_out(level.pair(), node.rule.total)) continue;
    ordered.push_back({level.pair(), level.g / level.h, static_cast<Category>(level.value)});
    merged = merged - level.pair();
  }
  if (merged.h > 0) ordered.push_back({merged, merged.g / merged.h, kMissingLevel});
  std::ranges::sort(ordered, {}, [](const OrderedLevel& r) { return std::pair(r.ratio, r.level); });
  return ordered;
}

}  // namespace

void offer_categories(const SearchNode& node, FeatureIndex feature,
                      std::span<const ValueSum> levels, Split& best) {
  const NodeRule& rule = node.rule;
  const std::vector<OrderedLevel> ordered = order_levels(node, levels);
  Split split{.feature = feature, .kind = SplitKind::kCategories};
  size_t length = 0;
  GradientPair prefix{};
  for (size_t taken = 1; taken < ordered.size(); ++taken) {
    prefix += ordered[taken - 1].sum;
    const double score = score_of(rule, prefix.g, prefix.h, 0);
    if (score <= split.score) continue;
    split.score = score;
    split.left = prefix;
    length = taken;
  }
  if (length == 0 || !best.loses_to(split)) return;

  // The left child is the one that takes missing values and the levels that the node lacks.
  const size_t missing =
      std::ranges::find(ordered, kMissingLevel, &OrderedLevel::level) - ordered.begin();
  const bool prefix_left =
      missing < ordered.size() ? missing < length : 2 * split.left.h >= rule.total.h;
  if (!prefix_left) split.left = rule.total - split.left;
  for (size_t i = 0; i < ordered.size(); ++i) {
    if ((i < length) != prefix_left) split.right_levels.push_back(ordered[i].level);
  }
  std::ranges::sort(split.right_levels);
  best = std::move(split);
}

std::vector<ValueSum> CategoryTally::tally(const SearchNode& node, FeatureIndex feature,
                                           int thread) {
  const Column& column = shard_.columns[feature];
  std::vector<GradientPair>& by_level = by_level_[thread];
  by_level.resize(std::max<size_t>(by_level.size(), column.levels));
  std::vector<ValueSum> levels;
  shard_.values(feature).visit([&](const auto values) {
    node.own_rows.for_each([&](RowIndex row) {
      if (!(values[row] >= 0)) return;
      GradientPair& sum = by_level[static_cast<Category>(values[row])];
      if (sum.h == 0) levels.push_back({values[row], 0, 0});
      sum += shard_.tree.gradients[row];
    });
  });
  for (ValueSum& level : levels) {
    GradientPair& sum = by_level[static_cast<Category>(level.value)];
    level = {level.value, sum.g, sum.h};
    sum = {};
  }
  return levels;
}

void CategoryTally::search(std::span<SearchNode* const> nodes,
                           std::span<const FeatureIndex> features) {
  if (nodes.empty() || features.empty()) return;
  const size_t tasks = nodes.size() * features.size();
  std::vector<Split> splits(tasks);
  const auto node_of = [&](size_t task) { return nodes[task % nodes.size()]; };
  const auto feature_of = [&](size_t task) { return features[task / nodes.size()]; };
  const auto choose = [&](size_t task, std::span<const ValueSum> levels) {
    splits[task] = node_of(task)->best;
    offer_categories(*node_of(task), feature_of(task), levels, splits[task]);
  };
  const auto for_each_tally = [&](const auto& visit) {
    shard_.pool.run(tasks, [&](size_t task, int thread) {
      if (!contains(node_of(task)->features, feature_of(task))) return;
      visit(task, tally(*node_of(task), feature_of(task), thread), thread);
    });
  };
  if (shard_.costs.exchanges()) {
    for_each_tally([&](size_t task, std::vector<ValueSum> levels, int thread) {
      std::ranges::sort(levels, {}, &ValueSum::value);
      exchange_.post(task, levels.size(), [&](size_t i) { return levels[i]; }, thread);
    });
    exchange_.exchange(shard_.peers);
    shard_.pool.run(tasks,
                    [&](size_t task, int thread) { choose(task, exchange_.merged(task, thread)); });
  } else {
    for_each_tally([&](size_t task, std::vector<ValueSum> levels, int) { choose(task, levels); });
  }
  for (size_t task = 0; task < tasks; ++task) node_of(task)->best.offer(splits[task]);
}

}  // namespace exactgbm
