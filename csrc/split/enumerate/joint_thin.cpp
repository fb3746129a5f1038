#include "split/enumerate/joint_thin.h"

#include <algorithm>
#include <cmath>

#include "runtime/merged_list.h"

namespace exactgbm {

JointThinSearch::JointThinSearch(const Shard& shard, std::span<const FeatureIndex> features)
    : shard_(shard), searched_(features.empty() ? 0 : shard.columns.features()) {
  for (const FeatureIndex feature : features) searched_[feature] = true;
}

bool JointThinSearch::precedes(const Entry& a, const Entry& b) {
  if (a.node != b.node) return a.node < b.node;
  if (a.feature != b.feature) return a.feature < b.feature;
  return !(a.value >= b.value) && !std::isnan(a.value);
}

void JointThinSearch::append(std::vector<Entry>& entries, const Entry& next) {
  if (entries.empty() || precedes(entries.back(), next)) return entries.push_back(next);
  entries.back().sum += next.sum;
}

std::vector<JointThinSearch::Entry> JointThinSearch::list_entries(const SearchNode& node,
                                                                  uint32_t place) const {
  std::vector<Entry> entries, distinct;
  node.own_rows.for_each([&](RowIndex row) {
    shard_.columns.table().for_each_entry(row, [&](FeatureIndex feature, double value) {
      if (!searched_[feature] || !contains(node.features, feature)) return;
      entries.push_back({place, feature, value, shard_.tree.gradients[row]});
    });
  });
  std::ranges::sort(entries, precedes);
  for (const Entry& entry : entries) append(distinct, entry);
  return distinct;
}

void JointThinSearch::offer_thresholds(SearchNode& node, std::vector<Entry>& column) const {
  Entry absent{column[0].node, column[0].feature, shard_.columns.table().absent, node.rule.total};
  for (const Entry& entry : column) absent.sum = absent.sum - entry.sum;
  // No entry has that value.
  if (absent.sum.h > 0) column.insert(std::ranges::lower_bound(column, absent, precedes), absent);
  GradientPair missing{}, below{};
  if (std::isnan(column.back().value)) {
    missing = column.back().sum;
    column.pop_back();
  }
  const ThresholdOffers offers{node.rule, absent.feature, shard_.direction(absent.feature),
                               missing};
  offers.presence(node.best);
  for (size_t i = 0; i + 1 < column.size(); ++i) {
    below += column[i].sum;
    offers.threshold(column[i].value, below, node.best);
  }
}

void JointThinSearch::find_splits(std::span<SearchNode* const> nodes) {
  if (searched_.empty() || nodes.empty()) return;
  std::vector<std::vector<Entry>> by_node(nodes.size());
  shard_.pool.run(nodes.size(), [&](size_t i, int) { by_node[i] = list_entries(*nodes[i], i); });
  std::vector<Entry> own, column;
  for (std::vector<Entry>& entries : by_node) {
    own.insert(own.end(), entries.begin(), entries.end());
    entries = std::vector<Entry>();
  }
  const auto finish_column = [&] {
    if (!column.empty()) offer_thresholds(*nodes[column[0].node], column);
    column.clear();
  };
  visit_merged<Entry>(own, shard_.peers, precedes, [&](std::span<const Entry> piece) {
    for (const Entry& entry : piece) {
      if (!column.empty() && (entry.node != column[0].node || entry.feature != column[0].feature)) {
        finish_column();
      }
      append(column, entry);
    }
  });
  finish_column();
}

}  // namespace exactgbm
