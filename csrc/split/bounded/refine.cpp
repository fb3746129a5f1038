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
    : shard_(shard), codes_(codes), benches_(benches), workers_(benches.size()), exchange_(shard) {}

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
  if (threads > 1) {
    for (const OpenNode& open : nodes) open_rows += open.rows_in(open.stretches);
  }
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
    const size_t rows = whole.open->node->own_rows.count;
    add_parts(whole, may_part && threads > 1
                         ? CostModel::pick_parts(whole.nanoseconds, nanoseconds_, rows, threads)
                         : 1);
  }
  if (threads > 1) {
    std::ranges::sort(tasks_, std::greater(),
                      [](const Task& task) { return task.nanoseconds / task.parts; });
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
  Workbench& bench = benches_[thread];
  const auto take = [&](const Stretch& stretch, std::span<ValueSum> rows) {
    task.rows += rows.size();
    bench.most_rows = std::max(bench.most_rows, rows.size());
    if (task.first_postponed == kNotPostponed) {
      require_unchanged_values(sum_of_h(rows) == stretch.h);
      return bench.sifter.search(*task.open, stretch, rows, task.best);
    }
    keep(postponed_[task.first_postponed + (&stretch - task.stretches.data())], task.part, rows,
         thread);
  };
  const NodeRows& rows = task.open->node->own_rows;
  bench.picker.pick(RowsPart::of(rows, task.part, task.parts), task.stretches, task.way, take);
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
      return benches_[thread].sifter.search(*own.open, *own.stretch, join(own, thread), own.best);
    }
    worker.parts.clear();
    for (const List& list : lists_of(own)) {
      const Worker& keeper = workers_[list.thread];
      worker.parts.push_back(
          {rows_of(list), keeper.bins.data() + list.first, &keeper.pairs[list.first_pair]});
    }
    benches_[thread].sifter.search(*own.open, *own.stretch, own.fine, worker.parts, own.best);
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
  for (Workbench& bench : benches_) {
    if (shard_.costs.keeps_scratch(bench.most_rows)) continue;
    std::destroy_at(&bench);
    new (&bench) Workbench{{shard_, codes_}};
  }
  for (Worker& worker : workers_) {
    if (!shard_.costs.keeps_scratch(std::max(worker.kept.size(), worker.joined.size())))
      worker = {};
  }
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
  free_large_scratch();
  return rows;
}

}  // namespace exactgbm
