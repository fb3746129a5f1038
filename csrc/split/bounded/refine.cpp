#include "split/bounded/refine.h"

#include <algorithm>
#include <cassert>

#include "runtime/prefetch.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

double rows_within(const SearchNode& node, std::span<const Stretch> stretches) {
  double h = 0;
  for (const Stretch& stretch : stretches) h += stretch.h;
  return node.rows_in(h);
}

}  // namespace

Refiner::Refiner(const Shard& shard, const Codes& codes)
    : shard_(shard), codes_(codes), exchange_(shard, codes) {
  for (int thread = 0; thread < shard.pool.threads(); ++thread) finders_.emplace_back(shard, codes);
}

double Refiner::joint_time(const SearchNode& node, std::span<const Stretch> stretches) const {
  // How long a walk is differs between the shards, so guess it from the share of the codes.
  double codes = 0;
  for (const Stretch& stretch : stretches) codes += stretch.end_code - stretch.first_code;
  const double entries = codes / codes_.columns[stretches[0].column].codes * shard_.all_rows;
  return CostModel::refinement_time(
      {static_cast<double>(node.rows), rows_within(node, stretches), entries});
}

// Lists the node's tasks, and returns their time.
double Refiner::plan(const OpenNode& open, size_t& numbered) {
  const double own_rows = shard_.partition.count(open.node->index);
  double nanoseconds = 0;
  for_each_column(open.stretches, [&](std::span<const Stretch> stretches) {
    const std::vector<uint32_t>& start = codes_.columns[stretches[0].column].start;
    OpenSize size{own_rows, rows_within(*open.node, stretches) * own_rows / open.node->rows, 0};
    for (const Stretch& stretch : stretches) {
      size.entries += start[stretch.end_code] - start[stretch.first_code];
    }
    nanoseconds += CostModel::refinement_time(size);
    const bool picks = shard_.costs.picks(size);
    const size_t at_once = !picks && CostModel::cuts_walk(size) ? 1 : stretches.size();
    for (size_t first = 0; first < stretches.size(); first += at_once, numbered += at_once) {
      tasks_.push_back(
          {open.node, stretches.subspan(first, at_once), picks, numbered, open.node->best});
    }
  });
  return nanoseconds;
}

// Calls visit(stretch, count, pair_at, value_at) for this shard's rows, by ascending value.
template <class Visit>
void Refiner::for_each_stretch(Task& task, int thread, const Visit& visit) {
  using tuning::kPairsAhead;
  StretchRows& finder = finders_[thread];
  const Values values = shard_.columns[codes_.columns[task.stretches[0].column].feature].by_row;
  const GradientPair* gradients = shard_.gradients;
  if (task.picks) finder.pick(*task.node, task.stretches);
  for (const Stretch& stretch : task.stretches) {
    const std::span<const RowIndex> rows =
        task.picks ? finder.sort_picked(stretch) : finder.walk(*task.node, stretch);
    assert(std::ranges::is_sorted(rows, {}, [&](RowIndex row) { return values[row]; }));
    task.rows += rows.size();
    for (RowIndex row : rows.first(std::min(rows.size(), kPairsAhead))) {
      prefetch_far(gradients + row);
    }
    const auto pair_at = [=](size_t i) {
      if (i + kPairsAhead < rows.size()) prefetch_far(gradients + rows[i + kPairsAhead]);
      return gradients[rows[i]];
    };
    visit(stretch, rows.size(), pair_at, [&](size_t i) { return values[rows[i]]; });
  }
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

// The threshold after a stretch's last value is a bin's edge, and has been offered.
void Refiner::offer_own_rows(Task& task, int thread) {
  for_each_stretch(task, thread, [&](const Stretch& stretch, size_t count, auto pair_at, auto at) {
    [[maybe_unused]] const GradientPair below = offer(task, stretch.before, count, pair_at, at);
    assert(below.h + pair_at(count - 1).h == stretch.before.h + stretch.h);
  });
}

void Refiner::send_own_rows(Task& task, int thread) {
  size_t number = task.first_stretch;
  for_each_stretch(task, thread, [&](const Stretch&, size_t count, auto pair_at, auto value_at) {
    const auto sum_at = [&](size_t i) {
      const GradientPair pair = pair_at(i);
      return ValueSum{value_at(i), pair.g, pair.h};
    };
    exchange_.keep(number++, count, sum_at, thread);
  });
}

void Refiner::offer_all_shards_rows(Task& task, int thread) {
  const ThresholdOffers offers = offers_for(task);
  const double present_h = task.node->rule.total.h - offers.missing.h;
  const auto offer_piece = [&](GradientPair before, std::span<const ValueSum> sums) {
    assert(!sums.empty());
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
  const auto for_each_task = [&](void (Refiner::*work)(Task&, int)) {
    shard_.run(nanoseconds, tasks_.size(),
               [&](size_t index, int thread) { (this->*work)(tasks_[index], thread); });
  };
  if (shard_.costs.exchanges()) {
    exchange_.begin(nodes);
    for_each_task(&Refiner::send_own_rows);
    exchange_.exchange(nanoseconds);
    for_each_task(&Refiner::offer_all_shards_rows);
  } else {
    for_each_task(&Refiner::offer_own_rows);
  }
  size_t rows = 0;
  for (const Task& task : tasks_) {
    task.node->best.offer(task.best);
    rows += task.rows;
  }
  return rows;
}

}  // namespace exactgbm
