#include "split/enumerate/node_entries.h"

#include <algorithm>
#include <cmath>

namespace exactgbm {

NodeEntries::NodeEntries(const Shard& shard, std::span<const FeatureIndex> features)
    : shard_(shard), ranges_(shard.columns.features()) {
  for (FeatureIndex feature : features) ranges_[feature].wanted = true;
}

template <class Visit>
void NodeEntries::for_each_entry(std::span<SearchNode* const> nodes, const Visit& visit) {
  const Table& table = shard_.columns.table();
  for (const SearchNode* node : nodes) {
    node->own_rows.for_each([&](RowIndex row) {
      table.for_each_entry(row, [&](FeatureIndex feature, double value) {
        if (ranges_[feature].wanted) visit(feature, Entry{value, row});
      });
    });
  }
}

void NodeEntries::gather(std::span<SearchNode* const> nodes) {
  for (FeatureIndex feature : found_) ranges_[feature].count = 0;
  found_.clear();
  for_each_entry(nodes, [&](FeatureIndex feature, Entry) {
    if (ranges_[feature].count++ == 0) found_.push_back(feature);
  });
  size_t total = 0;
  for (FeatureIndex feature : found_) {
    ranges_[feature].end = total;
    total += ranges_[feature].count;
  }
  Entry* entries = entries_.reserve(total);
  for_each_entry(nodes, [&](FeatureIndex f, Entry entry) { entries[ranges_[f].end++] = entry; });
}

Column NodeEntries::sorted(FeatureIndex feature, Scratch& scratch) {
  const Range& range = ranges_[feature];
  Entry *end = entries_.data() + range.end, *begin = end - range.count;
  Entry* missing = std::partition(begin, end, [](Entry its) { return !std::isnan(its.value); });
  std::ranges::sort(begin, missing, {}, &Entry::value);
  scratch.sorted.clear();
  scratch.values.clear();
  for (const Entry* entry = begin; entry < end; ++entry) {
    const bool starts_run = entry < missing && (entry == begin || entry[-1].value < entry->value);
    scratch.sorted.push_back(SortedEntry::of(entry->row, starts_run));
    scratch.values.push_back(entry->value);
  }
  Column column;
  column.thin = true;
  column.absent = shard_.columns.table().absent;
  column.sorted_values = scratch.values.data();
  column.set_sorted(scratch.sorted, missing - begin);
  return column;
}

}  // namespace exactgbm
