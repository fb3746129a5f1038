#include "grow/node_divider.h"

#include <cassert>
#include <cmath>

namespace exactgbm {
namespace {

// Merges lists of `count` divisions that follow each other into the first.
void merge_lists(std::vector<Division>& lists, size_t count) {
  for (size_t first = count; first < lists.size(); first += count) {
    for (size_t index = 0; index < count; ++index) {
      Division &division = lists[index], &more = lists[first + index];
      division.left_rows += more.left_rows;
      division.highest_left = std::max(division.highest_left, more.highest_left);
      division.lowest_right = std::min(division.lowest_right, more.lowest_right);
    }
  }
  lists.resize(count);
}

}  // namespace

RowTest row_test(const Tree& tree, const Node& node) {
  const double cut = node.threshold == -INFINITY ? NAN : std::nextafter(node.threshold, -INFINITY);
  return {node.feature, cut, node.missing_left, tree.listed(node)};
}

RowTest row_test(const SearchNode& node) {
  const Split& split = node.best;
  const double cut = split.kind == SplitKind::kPresence ? NAN : split.cut;
  return {split.feature, cut, node.sends_missing_left(), split.right_levels};
}

NodeDivider::NodeDivider(const Shard& shard) : shard_(shard) {
  for (int thread = 0; thread < shard.pool.threads(); ++thread) {
    dividers_.emplace_back(shard.columns, shard.tree.blocks);
  }
}

std::span<const Division> NodeDivider::divide(std::span<const PendingSplit> splits) {
  const size_t count = splits.size(), segments = splits[0].rows->segments.size();
  size_t nanoseconds = 0;
  for (const auto& [own, left, right, test] : splits) {
    assert(own->segments.size() == segments);
    left->segments.resize(segments);
    right->segments.resize(segments);
    nanoseconds += CostModel::dividing_time(own->count - own->masked.rows, own->masked.masks);
  }
  divisions_.resize(segments * count);
  shard_.run(nanoseconds, divisions_.size(), [&](size_t index, int thread) {
    const auto& [own, left, right, test] = splits[index % count];
    const size_t segment = index / count;
    const DividedSegment divided =
        dividers_[thread].divide(own->segments[segment], test, shard_.values(test.feature));
    divisions_[index] = divided.division;
    left->segments[segment] = divided.left;
    right->segments[segment] = divided.right;
  });
  for (const PendingSplit& split : splits) {
    split.left->add_up();
    split.right->add_up();
  }
  merge_lists(divisions_, count);
  divisions_ = shard_.peers.concatenate(std::move(divisions_));
  merge_lists(divisions_, count);
  return divisions_;
}

}  // namespace exactgbm
