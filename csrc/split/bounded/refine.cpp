#include "split/bounded/refine.h"

#include <algorithm>

#include "partition/key_kernels.h"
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

Refiner::Refiner(const Shard& shard, const Codes& codes)
    : shard_(shard), codes_(codes), exchange_(shard) {
  for (int thread = 0; thread < shard.pool.threads(); ++thread)
    workers_.push_back({{shard, codes}});
}

double Refiner::time_of(const Task& task) const {
  const SearchNode& node = *task.open->node;
  const double own_share = static_cast<double>(node.own_rows.count) / node.rows;
  return CostModel::picking_time({node.own_rows.count, shard_.columns.rows(), task.columns},
                                 task.way) +
         CostModel::sifting_time(shard_.tree.all_rows,
                                 own_share * task.open->rows_in(task.stretches),
                                 task.stretches.size());
}

void Refiner::list_wholes(std::span<const OpenNode> nodes, bool may_part) {
  wholes_.clear();
  const auto panel_of = [&](const Stretch& stretch) { return &codes_.panel_of(stretch.column); };
  for (const OpenNode& open : nodes) {
    for_each_group(open.stretches, panel_of, [&](std::span<const Stretch> stretches) {
      size_t columns = 0;
      double gaps_h = 0;
      for_each_column(stretches, [&](std::span<const Stretch> own) {
        ++columns;
        for (const auto side : divide_at_widest_gap(own)) {
          for (size_t i = 1; i < side.size(); ++i) gaps_h += gap_between(side[i - 1], side[i]);
        }
      });
      const SearchNode& node = *open.node;
      const PickSize size{node.own_rows.count, shard_.columns.rows(), columns,
                          gaps_h / node.rule.total.h};
      // Either all many-valued columns have keys, or none has.
      const bool has_keys = codes_.keyed[stretches[0].feature];
      const PickWay way =
          CostModel::pick_way(size, may_part, has_keys, key_kernels().combs_quickly);
      if (way == PickWay::kComb || way == PickWay::kCodes)
        return wholes_.push_back({&open, stretches, way, columns});
      for_each_column(stretches, [&](auto own) { wholes_.push_back({&open, own, way, 1}); });
    });
  }
}

void Refiner::add_parts(Task whole, size_t parts) {
  whole.best = whole.open->node->best;
  whole.parts = parts;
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
  if (threads > 1) {
    for (const OpenNode& open : nodes) open_rows += open.rows_in(open.stretches);
  }
  // Otherwise so much is open that the threads must take whole columns.
  const bool may_part = CostModel::keeps_picked_rows(open_rows, shard_.tree.all_rows, threads);
  list_wholes(nodes, may_part);
  nanoseconds_ = postponed_nanoseconds_ = 0;
  for (const Task& whole : wholes_) nanoseconds_ += time_of(whole);
  tasks_.clear();
  postponed_.clear();
  lists_.clear();
  for (const Task& whole : wholes_) {
    const size_t segments = may_part ? whole.open->node->own_rows.segments.size() : 1;
    add_parts(whole, segments == 1
                         ? 1
                         : CostModel::pick_parts(time_of(whole), nanoseconds_, segments, threads));
  }
  if (postponed_.empty()) return;
  for (Worker& worker : workers_) {
    worker.kept.clear();
    worker.pairs.clear();
  }
}

void Refiner::keep(const Postponed& postponed, size_t part, std::span<const ValueSum> rows,
                   int thread) {
  Worker& worker = workers_[thread];
  const List list{thread, worker.kept.size(), rows.size(), worker.pairs.size(), sum_of_h(rows)};
  lists_[postponed.first_list + part] = list;
  worker.kept.insert(worker.kept.end(), rows.begin(), rows.end());
  if (postponed.fine.count() == 0) return;
  worker.bins.resize(std::max(worker.bins.size(), worker.kept.size()));
  worker.pairs.resize(list.first_pair + 2 * postponed.fine.count());
  postponed.fine.add_up(rows, &worker.pairs[list.first_pair], worker.bins.data() + list.first);
}

void Refiner::pick(Task& task, int thread) {
  Worker& worker = workers_[thread];
  const auto take = [&](const Stretch& stretch, std::span<ValueSum> rows) {
    task.rows += rows.size();
    worker.most_rows = std::max(worker.most_rows, worker.kept.size() + rows.size());
    if (task.first_postponed == kNotPostponed) {
      require_unchanged_values(sum_of_h(rows) == stretch.h);
      return worker.sifter.search(*task.open, stretch, rows, task.best);
    }
    keep(postponed_[task.first_postponed + (&stretch - task.stretches.data())], task.part, rows,
         thread);
  };
  const NodeRows& rows = task.open->node->own_rows;
  worker.picker.pick(rows.part(task.part, task.parts), task.stretches, task.way, take);
}

std::span<const Refiner::List> Refiner::lists_of(const Postponed& postponed) const {
  return std::span(lists_).subspan(postponed.first_list, postponed.parts);
}

std::span<const ValueSum> Refiner::rows_of(const List& list) const {
  return std::span(workers_[list.thread].kept).subspan(list.first, list.count);
}

std::span<ValueSum> Refiner::join(const Postponed& postponed, int thread) {
  std::vector<ValueSum>& joined = workers_[thread].joined;
  joined.clear();
  for (const List& list : lists_of(postponed)) {
    const std::span<const ValueSum> rows = rows_of(list);
    joined.insert(joined.end(), rows.begin(), rows.end());
  }
  return joined;
}

void Refiner::finish_alone() {
  shard_.run(postponed_nanoseconds_, postponed_.size(), [&](size_t index, int thread) {
    Postponed& own = postponed_[index];
    Worker& worker = workers_[thread];
    double h = 0;
    for (const List& list : lists_of(own)) h += list.h;
    require_unchanged_values(h == own.stretch->h);
    if (own.fine.count() == 0) {
      return worker.sifter.search(*own.open, *own.stretch, join(own, thread), own.best);
    }
    worker.parts.clear();
    for (const List& list : lists_of(own)) {
      const Worker& keeper = workers_[list.thread];
      worker.parts.push_back(
          {rows_of(list), keeper.bins.data() + list.first, &keeper.pairs[list.first_pair]});
    }
    worker.sifter.search(*own.open, *own.stretch, own.fine, worker.parts, own.best);
  });
}

// The stretches were postponed in the order in which the exchange numbers them.
void Refiner::finish_jointly(std::span<const OpenNode> nodes) {
  exchange_.begin(nodes);
  shard_.run(postponed_nanoseconds_, postponed_.size(), [&](size_t index, int thread) {
    for (const List& list : lists_of(postponed_[index]))
      exchange_.keep(index, rows_of(list), thread);
  });
  exchange_.exchange(postponed_nanoseconds_);
  shard_.run(postponed_nanoseconds_, postponed_.size(), [&](size_t index, int thread) {
    Postponed& own = postponed_[index];
    exchange_.read(index, thread, [&](GradientPair before, std::span<const ValueSum> sums) {
      offer_sorted(*own.stretch, before, sums, own.best);
    });
  });
}

// Otherwise every thread would in time hold as much as the largest task needed.
void Refiner::free_large_scratch() {
  for (Worker& worker : workers_) {
    if (shard_.costs.keeps_scratch(worker.most_rows)) continue;
    std::destroy_at(&worker);
    new (&worker) Worker{{shard_, codes_}};
  }
}

size_t Refiner::refine(std::span<const OpenNode> nodes) {
  plan(nodes);
  shard_.run(nanoseconds_, tasks_.size(),
             [&](size_t index, int thread) { pick(tasks_[index], thread); });
  if (!postponed_.empty()) shard_.costs.exchanges() ? finish_jointly(nodes) : finish_alone();
  size_t rows = 0;
  for (const Task& task : tasks_) {
    task.open->node->best.offer(task.best);
    rows += task.rows;
  }
  for (const Postponed& own : postponed_) own.open->node->best.offer(own.best);
  free_large_scratch();
  return rows;
}

}  // namespace exactgbm
