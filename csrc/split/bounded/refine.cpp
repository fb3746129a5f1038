#include "split/bounded/refine.h"

#include <algorithm>

#include "split/changed_values.h"

namespace exactgbm {
namespace {

double sum_of_h(std::span<const ValueSum> rows) {
  double h[4] = {};  // so that an addition need not wait for the one before
  size_t i = 0;
  for (; i + 4 <= rows.size(); i += 4) {
    for (size_t j = 0; j < 4; ++j) h[j] += rows[i + j].h;
  }
  for (; i < rows.size(); ++i) h[0] += rows[i].h;
  return h[0] + h[1] + h[2] + h[3];
}

}  // namespace

Refiner::Refiner(const Shard& shard, const Codes& codes, std::span<Workbench> benches)
    : shard_(shard), codes_(codes), benches_(benches), exchange_(shard) {}

void Refiner::add_parts(const Pick& pick, size_t parts) {
  Task whole{pick, 0, parts, kNotPostponed, pick.open->node->best};
  if (parts > 1 || shard_.costs.exchanges()) {
    whole.first_postponed = postponed_.size();
    const SearchNode& node = *whole.open->node;
    for (const Stretch& stretch : whole.stretches) {
      const auto rows = static_cast<size_t>(node.rows_in(stretch.h));
      const bool sifts = shard_.costs.sifts_in_parts(rows);
      const uint32_t bins = sifts ? padded_bins(CostModel::sifting_bins(rows, parts)) : 0;
      postponed_.push_back({whole.open,
                            &stretch,
                            lists_.size(),
                            parts,
                            {stretch.spread, bins, node.centre()},
                            whole.best});
      lists_.resize(lists_.size() + parts);
    }
    postponed_nanoseconds_ += CostModel::sifting_time(
        shard_.tree.all_rows, whole.open->rows_in(whole.stretches), whole.stretches.size());
  }
  for (; whole.part < parts; ++whole.part) tasks_.push_back(whole);
}

void Refiner::plan(std::span<const OpenNode> nodes) {
  const int threads = shard_.pool.active_threads();
  double open_rows = 0;
  for (const OpenNode& open : nodes) open_rows += open.rows_in(open.stretches);
  // Otherwise so much is open that the threads must take whole columns.
  const bool may_part = CostModel::keeps_picked_rows(open_rows, shard_.tree.all_rows, threads);
  picks_.clear();
  for (const OpenNode& open : nodes)
    list_picks(shard_, codes_, open, open.stretches, may_part, picks_);
  nanoseconds_ = postponed_nanoseconds_ = 0;
  for (const Pick& whole : picks_) nanoseconds_ += whole.nanoseconds;
  tasks_.clear();
  postponed_.clear();
  lists_.clear();
  for (const Pick& whole : picks_) {
    const std::span<const NearRows> near = whole.stretches[0].near;
    const size_t parts = may_part ? CostModel::pick_parts(whole.nanoseconds, nanoseconds_,
                                                          whole.tested_rows, threads)
                                  : 1;
    add_parts(whole, near.empty() ? parts : std::min(parts, near.size()));
  }
  if (threads > 1) {
    std::ranges::sort(tasks_, std::greater(),
                      [](const Task& task) { return task.nanoseconds / task.parts; });
  }
}

void Refiner::keep(const Postponed& postponed, size_t part, std::span<const ValueSum> rows,
                   Scratchpad& pad) {
  List& list = lists_[postponed.first_list + part];
  list = {{pad.copy(rows), nullptr, nullptr}, sum_of_h(rows)};
  if (postponed.fine.count() == 0) return;
  const std::span bins = pad.take<uint32_t>(rows.size());
  const std::span pairs = pad.take<GradientPair>(2 * postponed.fine.count());
  std::ranges::fill(pairs, GradientPair{});
  postponed.fine.add_up(rows, pairs.data(), bins.data());
  list.bins = bins.data();
  list.pairs = pairs.data();
}

void Refiner::pick(Task& task, int thread) {
  Workbench& bench = benches_[thread];
  const auto take = [&](const Stretch& stretch, std::span<ValueSum> rows) {
    task.rows += rows.size();
    bench.most_rows = std::max(bench.most_rows, rows.size());
    if (task.first_postponed == kNotPostponed) {
      require_unchanged_values(sum_of_h(rows) == stretch.h);
      return bench.sifter.search(*task.open, stretch, rows, task.best);
    }
    keep(postponed_[task.first_postponed + (&stretch - task.stretches.data())], task.part, rows,
         bench.pad);
  };
  if (task.way == PickWay::kNearRows) {
    const std::span<const NearRows> near = task.stretches[0].near;
    const auto start_of = [&](size_t part) {
      return near.begin() + near.size() * part / task.parts;
    };
    return bench.picker.pick({start_of(task.part), start_of(task.part + 1)}, task.stretches, take);
  }
  const NodeRows& rows = task.open->node->own_rows;
  bench.picker.pick(RowsPart::of(rows, task.part, task.parts), task.stretches, task.way, take);
}

std::span<const Refiner::List> Refiner::lists_of(const Postponed& postponed) const {
  return std::span(lists_).subspan(postponed.first_list, postponed.parts);
}

void Refiner::finish(Postponed& own, Workbench& bench) {
  double h = 0;
  size_t rows = 0;
  for (const List& list : lists_of(own)) {
    h += list.h;
    rows += list.rows.size();
  }
  require_unchanged_values(h == own.stretch->h);
  bench.most_rows = std::max(bench.most_rows, rows);
  if (own.fine.count() > 0) {
    const std::span parts = bench.pad.take<BinnedRows>(own.parts);
    std::ranges::copy(lists_of(own), parts.begin());
    return bench.sifter.search(*own.open, *own.stretch, own.fine, parts, own.best);
  }
  const std::span joined(bench.joined.reserve(rows), rows);
  auto next = joined.begin();
  for (const List& list : lists_of(own)) next = std::ranges::copy(list.rows, next).out;
  bench.sifter.search(*own.open, *own.stretch, joined, own.best);
}

void Refiner::finish_alone() {
  shard_.run(postponed_nanoseconds_, postponed_.size(),
             [&](size_t index, int thread) { finish(postponed_[index], benches_[thread]); });
}

// The stretches were postponed in the order in which the exchange numbers them.
void Refiner::finish_jointly(std::span<const OpenNode> nodes) {
  exchange_.begin(nodes);
  shard_.run(postponed_nanoseconds_, postponed_.size(), [&](size_t index, int thread) {
    for (const List& list : lists_of(postponed_[index])) exchange_.keep(index, list.rows, thread);
  });
  exchange_.exchange(postponed_nanoseconds_);
  shard_.run(postponed_nanoseconds_, postponed_.size(), [&](size_t index, int thread) {
    Postponed& own = postponed_[index];
    exchange_.read(index, thread, [&](GradientPair before, std::span<const ValueSum> sums) {
      offer_sorted(*own.stretch, before, sums, own.best);
    });
  });
}

size_t Refiner::refine(std::span<const OpenNode> nodes) {
  plan(nodes);
  shard_.run_in_order(nanoseconds_, tasks_.size(),
                      [&](size_t index, int thread) { pick(tasks_[index], thread); });
  if (!postponed_.empty()) shard_.costs.exchanges() ? finish_jointly(nodes) : finish_alone();
  size_t rows = 0;
  for (const Task& task : tasks_) {
    task.open->node->best.offer(task.best);
    rows += task.rows;
  }
  for (const Postponed& own : postponed_) own.open->node->best.offer(own.best);
  for (Workbench& bench : benches_) {
    bench.pad.clear();
    // Otherwise every thread would in time hold as much as the largest task needed.
    if (!shard_.costs.keeps_scratch(bench.most_rows)) bench.free_scratch();
  }
  return rows;
}

}  // namespace exactgbm
