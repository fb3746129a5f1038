#include "grow/tree_rows.h"

#include <cmath>
#include <numeric>

#include "runtime/errors.h"

namespace exactgbm {
namespace {

void merge(Division& division, const Division& more) {
  division.left_rows += more.left_rows;
  division.highest_left = std::max(division.highest_left, more.highest_left);
  division.lowest_right = std::min(division.lowest_right, more.lowest_right);
}

// Merges lists of `count` divisions that follow each other into the first.
std::vector<Division> merge_lists(std::vector<Division> lists, size_t count) {
  for (size_t index = count; index < lists.size(); ++index)
    merge(lists[index % count], lists[index]);
  lists.resize(count);
  return lists;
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

TreeRows::TreeRows(const Columns& columns, const CostModel& costs, ThreadPool& pool, Peers& peers,
                   std::vector<RowRange> ranges)
    : partition_(columns, costs.row_blocks(columns.rows(), columns.is_sparse()), pool.threads()),
      tags_(columns.rows()),
      shard_{columns, partition_, tags_, costs, pool, peers},
      ranges_(std::move(ranges)) {
  const uint64_t rows = columns.rows();
  const std::vector<uint64_t> counts = peers.concatenate(std::vector{rows});
  if (ranges_.empty()) {
    ranges_.push_back({std::reduce(counts.begin(), counts.begin() + peers.own_index()), rows});
  }
  uint64_t numbered = 0;
  for (const RowRange& range : ranges_) numbered += range.count;
  if (numbered != rows) refuse("the row ranges cover ", numbered, " rows of ", rows);
}

GradientPair TreeRows::start_block(size_t block, double subsample, Draws draws) {
  const RowIndex begin = partition_.block_begin(block), end = partition_.block_begin(block + 1);
  RowIndex* rows = partition_.block_room(block);
  size_t count = end - begin;
  tags_.visit([&](auto* tags) { std::fill(tags + begin, tags + end, kRootTag); });
  if (some_rest_) {
    count = sample_rows(begin, end, ranges_, subsample, draws, shard_.gradients, rows,
                        resting_->block_room(block));
    resting_->set_root(block, end - begin - count);
    tags_.set(resting_->rows(0, block), kNoTag);
  } else {
    std::iota(rows, rows + count, begin);
  }
  partition_.set_root(block, count);

  // Several sums, so that an addition need not wait for the one before.
  const GradientPair* gradients = shard_.gradients;
  GradientPair sums[4] = {};
  size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    for (size_t j = 0; j < 4; ++j) sums[j] += gradients[rows[i + j]];
  }
  for (; i < count; ++i) sums[0] += gradients[rows[i]];
  return sums[0] + sums[1] + sums[2] + sums[3];
}

void TreeRows::start(GrowingNode& root, TreeRules& rules, const GradientPair* gradients) {
  shard_.gradients = gradients;
  const double subsample = rules.params().subsample;
  some_rest_ = subsample < 1 || rules.grid().any_negative_h;
  if (some_rest_ && !resting_)
    resting_.emplace(shard_.columns, partition_.blocks(), shard_.pool.threads());
  std::vector<GradientPair> sums(partition_.blocks());
  shard_.pool.run(sums.size(), [&](size_t block, int) {
    sums[block] = start_block(block, subsample, rules.row_draws());
  });
  const GradientPair own = std::accumulate(sums.begin(), sums.end(), GradientPair{});
  double total[] = {own.g, own.h, static_cast<double>(partition_.count(0))};
  shard_.peers.sum(total);
  shard_.all_rows = static_cast<size_t>(total[2]);
  shard_.directions = rules.params().monotone_constraints;
  root.tag = kRootTag;
  tags_.begin_tree();
  rules.start_root(root, {total[0], total[1]}, shard_.all_rows);
  const double min_rows = rules.params().min_category_rows;
  if (root.may_split && min_rows > 0 && shard_.columns.any_categorical()) {
    root.guard = CategoryGuard(min_rows, partition_, shard_.gradients, root.rule.total.h,
                               shard_.pool, shard_.peers);
  }
}

std::vector<Division> TreeRows::divide(std::span<const PendingSplit> splits) {
  size_t rows = 0;
  for (const PendingSplit& split : splits) {
    partition_.reserve_nodes(split.left + 2);
    rows += partition_.count(split.node);
  }
  std::vector<Division> divisions(partition_.blocks() * splits.size());
  shard_.run(rows, divisions.size(), [&](size_t index, int thread) {
    const PendingSplit& split = splits[index % splits.size()];
    divisions[index] =
        partition_.divide(split.node, split.left, index / splits.size(), split.test, thread);
  });
  divisions = merge_lists(std::move(divisions), splits.size());
  return merge_lists(shard_.peers.concatenate(std::move(divisions)), splits.size());
}

void TreeRows::tag(std::span<const Family> families) {
  size_t rows = 0;
  for (const Family& family : families) {
    family.larger->tag = family.parent->tag;
    family.smaller->tag = tags_.next_tag();
    rows += family.smaller->rows;
  }
  shard_.run(rows, partition_.blocks(), [&](size_t block, int) {
    for (const Family& family : families) {
      tags_.set(partition_.rows(family.smaller->index, block), family.smaller->tag);
    }
  });
}

void TreeRows::add_to_resting(const Tree& tree, size_t block, std::span<double> margins,
                              int thread) {
  for (NodeIndex index = 0; index < std::ssize(tree.nodes); ++index) {
    const Node node = tree.nodes[index];
    if (node.is_leaf()) {
      for (RowIndex row : resting_->rows(index, block)) margins[row] += node.value;
    } else {
      resting_->divide(index, node.left, block, row_test(tree, node), thread);
    }
  }
}

void TreeRows::add_tree(const Tree& tree, std::span<const NodeIndex> grown_as,
                        std::span<double> margins) {
  if (some_rest_) resting_->reserve_nodes(tree.nodes.size());
  shard_.pool.run(partition_.blocks(), [&](size_t block, int thread) {
    for (size_t index = 0; index < tree.nodes.size(); ++index) {
      if (!tree.nodes[index].is_leaf()) continue;
      const double value = tree.nodes[index].value;
      for (RowIndex row : partition_.rows(grown_as[index], block)) margins[row] += value;
    }
    if (some_rest_) add_to_resting(tree, block, margins, thread);
  });
}

}  // namespace exactgbm
