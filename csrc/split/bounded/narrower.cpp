#include "split/bounded/narrower.h"

#include <algorithm>
#include <utility>

#include "distributed/joint_sum.h"
#include "split/bounded/live_bins.h"
#include "split/changed_values.h"
#include "split/histogram/fill_kernels.h"

namespace exactgbm {
namespace {

// Those in bins that have several codes.
double divisible_rows(const OpenNode& open) {
  double h = 0;
  for (const Stretch& stretch : open.stretches)
    h += stretch.end_code - stretch.first_code > stretch.bins ? stretch.h : 0;
  return open.node->rows_in(h);
}

}  // namespace

std::span<const Stretch> Narrower::stretches_of(std::span<const OpenColumn> columns) {
  return {columns.front().zoom.stretches().begin(), columns.back().zoom.stretches().end()};
}

void Narrower::choose_nodes(std::span<OpenNode> nodes) {
  double batch_rows = 0;
  for (const OpenNode& open : nodes) batch_rows += divisible_rows(open);
  records_.clear();
  waves_ = 1;
  used_pairs_ = 0;
  for (OpenNode& open : nodes) {
    const OpenSize size{divisible_rows(open), batch_rows, nodes.size(), shard_.tree.all_rows};
    if (size.rows > 0 && shard_.costs.narrows(size)) zoom_in(open);
  }
}

void Narrower::zoom_in(OpenNode& open) {
  const size_t first_record = records_.size(), most_pairs = shard_.costs.wave_pairs();
  for_each_column(open.stretches, [&](std::span<const Stretch> stretches) {
    const int shift = open.node->histogram->windows[stretches[0].column].shift;
    const bool is_full = used_pairs_ > most_pairs;
    if (is_full) used_pairs_ = 0;
    waves_ += is_full;
    if (is_full || records_.size() == first_record) records_.push_back({&open, waves_});
    Record& record = records_.back();
    record.columns.push_back({{stretches, CostModel::zoomed_shift(shift)}, record.pairs});
    record.pairs += record.columns.back().zoom.pairs();
    used_pairs_ += record.columns.back().zoom.pairs();
  });
  // Either all of a node's stretches have near rows, or none.
  for (Record& record : std::span(records_).subspan(first_record))
    record.forgot_rows = records_.size() > first_record + 1;
}

// A slice has whole columns, and about its share of the pairs.
void Narrower::plan_tasks(Record& record, double batch_nanoseconds) {
  const OpenNode& open = *record.open;
  const auto [parts, slices] = shard_.costs.narrowing_tasks(
      record.nanoseconds / batch_nanoseconds, record.pairs * sizeof(GradientPair),
      open.node->own_rows.count, shard_.pool.active_threads());
  record.parts = parts;
  record.near.resize(record.columns.size() * parts);
  record.first_later_pair = std::exchange(used_pairs_, used_pairs_ + (parts - 1) * record.pairs);
  const auto slice_of = [&, count = slices](const OpenColumn& column) {
    return column.first_pair * count / record.pairs;
  };
  for_each_group<OpenColumn>(record.columns, slice_of, [&](std::span<const OpenColumn> columns) {
    const size_t first_pick = picks_.size();
    list_picks(shard_, codes_, open, stretches_of(columns), /*together=*/true, picks_);
    double nanoseconds = 0;
    for (const Pick& pick : std::span(picks_).subspan(first_pick))
      nanoseconds += pick.nanoseconds / record.parts;
    for (size_t part = 0; part < record.parts; ++part)
      tasks_.push_back({&record, columns, first_pick, picks_.size(), part, nanoseconds});
  });
  for (size_t first = 0; parts > 1 && first < record.pairs; first += tuning::kMergedPairsPerTask)
    merges_.emplace_back(&record, first);
}

GradientPair* Narrower::pairs_of(const Record& record, size_t part) const {
  return pairs_ +
         (part == 0 ? record.first_pair : record.first_later_pair + (part - 1) * record.pairs);
}

// The columns take turns at a tile of rows, whose codes and gradients then stay in the cache.
void Narrower::add_rows(Task& task, Workbench& bench) const {
  const OpenNode& open = *task.record->open;
  const auto picks = std::span(picks_).subspan(task.first_pick, task.end_pick - task.first_pick);
  GradientPair* pairs = pairs_of(*task.record, task.part);
  for (const auto& [zoom, first_pair] : task.columns)
    std::fill_n(pairs + first_pair, zoom.pairs(), GradientPair{});
  const size_t tile = shard_.costs.narrowed_tile_rows(picks[0].way);
  const auto part = RowsPart::of(open.node->own_rows, task.part, task.record->parts);
  part.for_each_segment([&](Segment segment) {
    while (segment.size() > 0) {
      const Segment rows = segment.take(tile);
      const OpenColumn* column = task.columns.data();
      const auto add = [&](auto, std::span<const RowIndex> near) {
        task.forgot_rows |= near.size() > task.room;
        Code* read = nullptr;
        if (!task.forgot_rows && !near.empty()) {
          task.room -= near.size();
          read = task.record->near_of(*column)[task.part].add(near, bench.pad);
        }
        column->zoom.add_rows(near, codes_.of(column->index()), shard_.tree.gradients,
                              open.node->centre(), pairs + column->first_pair, read);
        ++column;
      };
      for (const Pick& pick : picks)
        bench.picker.find_near({&rows, 1}, pick.stretches, pick.way, add);
    }
  });
}

void Narrower::add_later_parts(const Record& record, size_t first) const {
  const size_t count = std::min(tuning::kMergedPairsPerTask, record.pairs - first);
  for (size_t part = 1; part < record.parts; ++part)
    fill_kernels().add(pairs_of(record, 0) + first, pairs_of(record, part) + first, count);
}

// Raises the node's cutoff, leaves the live bins in the scanner, and returns whether there are any.
bool Narrower::scan(const Record& record, const OpenColumn& column, const Stretch& stretch,
                    Workbench& bench) const {
  OpenNode& open = *record.open;
  const Window window = column.zoom.window_of(stretch);
  const GradientPair* own = pairs_of(record, 0) + column.first_pair + window.offset;
  require_unchanged_values(fill_kernels().sum(own, 2 * window.bins).h == stretch.h);
  // A scan needs empty bins after the last.
  bench.padded.assign(own, own + 2 * window.bins);
  bench.padded.resize(2 * padded_bins(window.bins));
  const BinScan job{stretch.around, bench.padded.data(), 0, window.bins, true, open.node->centre()};
  open.cutoff = bench.scanner.scan(job, open.cutoff).cutoff;
  return !bench.scanner.live().empty();
}

void Narrower::find_stretches(Record& record, Workbench& bench) const {
  OpenNode& open = *record.open;
  std::vector<std::pair<const OpenColumn*, const Stretch*>> contenders;
  for (const OpenColumn& column : record.columns) {
    for (const Stretch& stretch : column.zoom.stretches()) {
      if (scan(record, column, stretch, bench)) contenders.emplace_back(&column, &stretch);
    }
  }
  for (const auto& [column, stretch] : contenders) {
    if (!scan(record, *column, *stretch, bench)) continue;
    const size_t first = record.narrowed.size();
    settle_live_bins({stretch->column, codes_.columns[stretch->column],
                      column->zoom.window_of(*stretch), stretch->around, bench.scanner.live()},
                     open.cutoff, *open.node, record.narrowed);
    if (record.forgot_rows) continue;
    for (Stretch& made : std::span(record.narrowed).subspan(first))
      made.near = record.near_of(*column);
  }
}

void Narrower::narrow_wave(std::span<Record> records) {
  used_pairs_ = 0;
  double nanoseconds = 0;
  for (Record& record : records) {
    record.first_pair = std::exchange(used_pairs_, used_pairs_ + record.pairs);
    picks_.clear();
    list_picks(shard_, codes_, *record.open, stretches_of(record.columns), /*together=*/true,
               picks_);
    for (const Pick& pick : picks_) record.nanoseconds += pick.nanoseconds;
    nanoseconds += record.nanoseconds;
  }
  const size_t first_pairs = used_pairs_;
  picks_.clear();
  tasks_.clear();
  merges_.clear();
  for (Record& record : records) plan_tasks(record, nanoseconds);
  std::ranges::sort(tasks_, std::greater(), &Task::nanoseconds);
  double tasks_nanoseconds = 0;
  for (const Task& task : tasks_) tasks_nanoseconds += task.nanoseconds;
  for (Task& task : tasks_) {
    if (task.record->forgot_rows) continue;
    task.room = shard_.costs.near_rows_room(task.nanoseconds / tasks_nanoseconds / waves_);
  }
  const Loan<GradientPair> pairs(arena_, used_pairs_);
  pairs_ = pairs.data();

  shard_.run_in_order(nanoseconds, tasks_.size(),
                      [&](size_t index, int thread) { add_rows(tasks_[index], benches_[thread]); });
  for (const Task& task : tasks_) task.record->forgot_rows |= task.forgot_rows;
  shard_.run(used_pairs_ - first_pairs, merges_.size(), [&](size_t index, int) {
    add_later_parts(*merges_[index].first, merges_[index].second);
  });
  sum_over_shards({pairs_, first_pairs}, shard_.peers);
  shard_.run(first_pairs, records.size(),
             [&](size_t index, int thread) { find_stretches(records[index], benches_[thread]); });
}

// A node's first record collects those of its others.
void Narrower::hand_stretches_over() {
  Record* first = nullptr;
  for (Record& record : records_) {
    if (first && first->open == record.open) {
      first->narrowed.insert(first->narrowed.end(), record.narrowed.begin(), record.narrowed.end());
    } else {
      first = &record;
    }
    record.open->stretches = first->narrowed;
  }
}

void Narrower::narrow(std::span<OpenNode> nodes) {
  choose_nodes(nodes);
  for (auto first = records_.begin(), end = first; first != records_.end(); first = end) {
    while (end != records_.end() && end->wave == first->wave) ++end;
    narrow_wave({first, end});
  }
  hand_stretches_over();
}

}  // namespace exactgbm
