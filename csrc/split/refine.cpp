#include "split/refine.h"

#include <algorithm>
#include <cmath>

#include "runtime/prefetch.h"

namespace exactgbm {
namespace {

// Nanoseconds for each entry walked past, each row tested while picking, each row that is sorted,
// and each threshold with the loads that it needs.
constexpr double kWalkCost = 1, kPickCost = 0.8, kSortCost = 12, kThresholdCost = 4;
// On 4M rows, fetching ahead cut the walks to a third, and the loads of gradients by a quarter.
constexpr size_t kLabelsAhead = 64, kPairsAhead = 32;

double rows_within(const SearchNode& node, std::span<const Stretch> stretches) {
  double h = 0;
  for (const Stretch& stretch : stretches) h += stretch.h;
  return node.rows_in(h);
}

}  // namespace

double Refiner::cost(const SearchNode& node, std::span<const Stretch> stretches) const {
  const double rows = rows_within(node, stretches);
  // How long a walk is differs between the shards, so guess it from the share of the codes.
  double codes = 0;
  for (const Stretch& stretch : stretches) codes += stretch.end_code - stretch.first_code;
  const double entries = codes / codes_.columns[stretches[0].column].codes * shard_.all_rows;
  return rows * kThresholdCost +
         std::min(entries * kWalkCost, node.rows * kPickCost + rows * kSortCost);
}

double Refiner::plan(const OpenNode& open, size_t& numbered) {
  const double own_rows = shard_.partition.count(open.node->index);
  double nanoseconds = 0;
  for_each_column(open.stretches, [&](std::span<const Stretch> stretches) {
    const std::vector<uint32_t>& start = codes_.columns[stretches[0].column].start;
    const double rows = rows_within(*open.node, stretches) * own_rows / open.node->rows;
    double entries = 0;
    for (const Stretch& stretch : stretches)
      entries += start[stretch.end_code] - start[stretch.first_code];
    const double walking = entries * kWalkCost, picking = own_rows * kPickCost + rows * kSortCost;
    nanoseconds += rows * kThresholdCost + std::min(walking, picking);
    // Long walks are tasks of their own, so that a root with one open column is still shared.
    const size_t at_once = picking < walking || walking < 2000 ? stretches.size() : 1;
    for (size_t first = 0; first < stretches.size(); first += at_once, numbered += at_once) {
      tasks_.push_back({open.node, stretches.subspan(first, at_once), picking < walking, numbered,
                        open.node->best});
    }
  });
  return nanoseconds;
}

std::span<RowIndex> Refiner::walk(const SearchNode& node, const Stretch& stretch,
                                  Scratch& scratch) const {
  const CodedColumn& coded = codes_.columns[stretch.column];
  const uint32_t begin = coded.start[stretch.first_code], end = coded.start[stretch.end_code];
  RowIndex* rows = scratch.rows.reserve(end - begin);
  const auto entries = shard_.columns[coded.feature].sorted.subspan(begin, end - begin);
  return shard_.labels.visit([&](const auto* labels) {
    const Label label = node.label;
    size_t count = 0;
    const auto take = [&](SortedEntry entry) {
      rows[count] = entry.row();
      count += labels[entry.row()] == label;
    };
    const size_t early = entries.size() - std::min(entries.size(), kLabelsAhead);
#pragma GCC unroll 4
    for (size_t place = 0; place < early; ++place) {
      prefetch_far(labels + entries[place + kLabelsAhead].row());
      take(entries[place]);
    }
#pragma GCC unroll 4
    for (const SortedEntry entry : entries.subspan(early)) take(entry);
    return std::span(rows, count);
  });
}

// The node's rows from the task's first stretch to its last.
std::span<RowIndex> Refiner::pick(const Task& task, Scratch& scratch) const {
  const CodedColumn& coded = codes_.columns[task.stretches[0].column];
  const double low = coded.lowest[task.stretches.front().first_code];
  const double high = coded.highest[task.stretches.back().end_code - 1];
  RowIndex* rows = scratch.picked.reserve(shard_.partition.count(task.node->index));
  size_t count = 0;
  for (size_t block = 0; block < shard_.partition.blocks(); ++block) {
    const std::span<const RowIndex> own = shard_.partition.rows(task.node->index, block);
    count += partition_kernels().pick(shard_.columns[coded.feature].by_row, low, high, own.data(),
                                      own.size(), rows + count);
  }
  return {rows, count};
}

std::span<RowIndex> Refiner::sort_picked(std::span<RowIndex> picked, const Stretch& stretch,
                                         Scratch& scratch) const {
  const CodedColumn& coded = codes_.columns[stretch.column];
  const Values values = shard_.columns[coded.feature].by_row;
  const double low = coded.lowest[stretch.first_code], high = coded.highest[stretch.end_code - 1];
  RowIndex* rows = scratch.rows.reserve(picked.size());
  const size_t count =
      partition_kernels().pick(values, low, high, picked.data(), picked.size(), rows);
  scratch.sorter.sort(values, {rows, count});
  return {rows, count};
}

ThresholdOffers Refiner::offers_for(const Task& task) const {
  const FeatureIndex feature = codes_.columns[task.stretches[0].column].feature;
  return {task.node->rule, feature, shard_.direction(feature), task.stretches[0].missing};
}

// Offers the thresholds between `count` ascending values. Returns the sums below the last value.
template <class PairAt, class ValueAt>
GradientPair Refiner::offer(Task& task, GradientPair below, size_t count, PairAt pair_at,
                            ValueAt value_at) const {
  const NodeRule rule = task.node->rule;
  const ThresholdOffers offers = offers_for(task);
  const GradientPair missing = offers.missing;
  Bar needed = bar_at(rule, task.best.score);
  for (size_t i = 0; i + 1 < count; ++i) {
    below += pair_at(i);
    if (may_reach(rule, below, needed) ||
        (missing.h > 0 && may_reach(rule, below + missing, needed))) [[unlikely]] {
      const double value = value_at(i);
      if (value != value_at(i + 1)) offers.threshold(value, below, task.best);
      needed = bar_at(rule, task.best.score);
    }
  }
  return below;
}

void Refiner::collect(Task& task, int thread) {
  Scratch& scratch = scratch_[thread];
  const Values values = shard_.columns[codes_.columns[task.stretches[0].column].feature].by_row;
  const std::span<RowIndex> picked = task.picks ? pick(task, scratch) : std::span<RowIndex>();
  size_t number = task.first_stretch;
  for (const Stretch& stretch : task.stretches) {
    const std::span<RowIndex> rows =
        task.picks ? sort_picked(picked, stretch, scratch) : walk(*task.node, stretch, scratch);
    task.rows += rows.size();
    const GradientPair* gradients = shard_.gradients;
    for (RowIndex row : rows.first(std::min(rows.size(), kPairsAhead)))
      prefetch_far(gradients + row);
    const auto pair_at = [=](size_t i) {
      if (i + kPairsAhead < rows.size()) prefetch_far(gradients + rows[i + kPairsAhead]);
      return gradients[rows[i]];
    };
    const auto value_at = [&](size_t i) { return values[rows[i]]; };
    const auto sum_at = [&](size_t i) {
      const GradientPair pair = pair_at(i);
      return ValueSum{value_at(i), pair.g, pair.h};
    };
    if (shard_.peers.alone()) {
      // The threshold after the last value is a bin's edge, and has been offered.
      offer(task, stretch.before, rows.size(), pair_at, value_at);
    } else {
      exchange_.keep(number++, rows.size(), sum_at, thread);
    }
  }
}

void Refiner::offer_merged(Task& task, int thread) {
  const ThresholdOffers offers = offers_for(task);
  const double present_h = task.node->rule.total.h - offers.missing.h;
  const auto offer_piece = [&](GradientPair before, std::span<const ValueSum> sums) {
    const auto pair_at = [&](size_t i) { return sums[i].pair(); };
    const auto value_at = [&](size_t i) { return sums[i].value; };
    const GradientPair below =
        offer(task, before, sums.size(), pair_at, value_at) + sums.back().pair();
    // A piece may end at a fine bin's edge, which nobody has offered yet.
    if (below.h < present_h) offers.threshold(sums.back().value, below, task.best);
  };
  for (size_t i = 0; i < task.stretches.size(); ++i) {
    exchange_.read(task.first_stretch + i, thread, offer_piece);
  }
}

size_t Refiner::refine(std::span<const OpenNode> nodes) {
  tasks_.clear();
  size_t numbered = 0;
  double nanoseconds = 0;
  for (const OpenNode& open : nodes) nanoseconds += plan(open, numbered);
  if (!shard_.peers.alone()) exchange_.begin(nodes);
  const auto work = static_cast<size_t>(nanoseconds);
  shard_.run(work, tasks_.size(),
             [&](size_t index, int thread) { collect(tasks_[index], thread); });
  if (!shard_.peers.alone()) {
    exchange_.exchange(work);
    shard_.run(work, tasks_.size(),
               [&](size_t index, int thread) { offer_merged(tasks_[index], thread); });
  }
  size_t rows = 0;
  for (const Task& task : tasks_) {
    task.node->best.offer(task.best);
    rows += task.rows;
  }
  return rows;
}

}  // namespace exactgbm
