#include "split/bounded/narrower.h"

#include <algorithm>
#include <utility>

#include "distributed/joint_sum.h"
#include "split/changed_values.h"
#include "split/histogram/fill_kernels.h"

namespace exactgbm {

void Narrower::choose_nodes(std::span<OpenNode> nodes) {
  double batch_rows = 0;
  for (const OpenNode& open : nodes) batch_rows += open.rows_in(open.stretches);
  records_.clear();
  for (OpenNode& open : nodes) {
    const OpenSize size{open.rows_in(open.stretches), batch_rows, nodes.size(),
                        shard_.tree.all_rows};
    if (!open.stretches.empty() && shard_.costs.narrows(size)) records_.push_back({&open});
  }
}

void Narrower::divide(Record& record) {
  const OpenNode& open = *record.open;
  for (const Stretch& stretch : open.stretches) {
    const uint32_t bins = CostModel::narrowing_bins(stretch.bins, open.node->rows_in(stretch.h));
    const FineBins fine(stretch.spread, padded_bins(bins), open.node->centre());
    record.divided.push_back({fine, record.pairs});
    record.pairs += 2 * fine.count();
  }
  record.first_pair = std::exchange(used_pairs_, used_pairs_ + record.pairs);
  picks_.clear();
  list_picks(shard_, codes_, open, open.stretches, /*together=*/true, picks_);
  for (const Pick& pick : picks_) record.nanoseconds += pick.time(shard_);
}

// A task takes a part of the rows, and a slice of whole columns with about its share of the pairs.
void Narrower::plan_tasks(Record& record, double batch_nanoseconds) {
  const OpenNode& open = *record.open;
  const auto [parts, slices] = shard_.costs.narrowing_tasks(
      record.nanoseconds / batch_nanoseconds, record.pairs * sizeof(GradientPair),
      open.node->own_rows.segments.size(), shard_.pool.active_threads());
  record.parts = parts;
  record.first_later_pair = std::exchange(used_pairs_, used_pairs_ + (parts - 1) * record.pairs);
  const auto slice_of = [&, count = slices](const Stretch& stretch) {
    const auto first =
        std::ranges::lower_bound(open.stretches, stretch.column, {}, &Stretch::column);
    return record.divided[first - open.stretches.begin()].first_pair * count / (record.pairs + 1);
  };
  for_each_group(open.stretches, slice_of, [&](std::span<const Stretch> stretches) {
    const size_t first_pick = picks_.size();
    list_picks(shard_, codes_, open, stretches, /*together=*/true, picks_);
    for (size_t part = 0; part < record.parts; ++part)
      tasks_.push_back({&record, first_pick, picks_.size(), part});
  });
}

GradientPair* Narrower::pairs_of(const Record& record, size_t part) const {
  return pairs_ +
         (part == 0 ? record.first_pair : record.first_later_pair + (part - 1) * record.pairs);
}

// The picks take turns at a tile of rows, whose gradients then stay in the cache.
void Narrower::add_rows(const Task& task, Workbench& bench) const {
  const Record& record = *task.record;
  const OpenNode& open = *record.open;
  const auto picks = std::span(picks_).subspan(task.first_pick, task.end_pick - task.first_pick);
  GradientPair* pairs = pairs_of(record, task.part);
  const auto divided = [&](const Stretch& stretch) -> const Divided& {
    return record.divided[&stretch - open.stretches.data()];
  };
  double most_open_rows = 0;
  for (const Pick& pick : picks) {
    for (const Stretch& stretch : pick.stretches) {
      const auto& [fine, first_pair] = divided(stretch);
      std::fill_n(pairs + first_pair, 2 * fine.count(), GradientPair{});
    }
    for_each_column(pick.stretches, [&](std::span<const Stretch> own) {
      most_open_rows = std::max(most_open_rows, open.rows_in(own));
    });
  }
  const auto add_up = [&](const Stretch& stretch, std::span<const ValueSum> rows) {
    const auto& [fine, first_pair] = divided(stretch);
    if (fine.count() > 0) fine.add_up(rows, pairs + first_pair, bench.bins.reserve(rows.size()));
  };
  const size_t tile = shard_.costs.narrowed_tile_rows(most_open_rows / open.node->rows);
  for (const auto segment : open.node->own_rows.part(task.part, record.parts)) {
    for (size_t first = 0; first < segment.size(); first += tile) {
      const auto rows = segment.subspan(first, std::min(tile, segment.size() - first));
      for (const Pick& pick : picks)
        bench.picker.pick({&rows, 1}, pick.stretches, pick.way, add_up);
    }
  }
}

void Narrower::add_later_parts(const Record& record) const {
  for (size_t part = 1; part < record.parts; ++part)
    fill_kernels().add(pairs_of(record, 0), pairs_of(record, part), record.pairs);
}

Stretch Narrower::part_of(const Stretch& whole, const FineBins& fine,
                          std::span<const LiveBin> run) const {
  Stretch part = whole;
  part.values = fine.values_in(run.front().bin, run.back().bin, whole.values);
  part.spread = {larger(part.values.low, whole.spread.low),
                 smaller(part.values.high, whole.spread.high)};
  const CodedColumn& coded = codes_.columns[whole.column];
  part.first_code = std::max(whole.first_code, coded.highest.count_below(part.values.low));
  part.end_code = std::min(whole.end_code, coded.lowest.count_up_to(part.values.high));
  require_unchanged_values(part.first_code < part.end_code);
  part.bins = run.back().bin + 1 - run.front().bin;
  part.around.before = run.front().before;
  part.h = run.back().through.h - run.front().before.h;
  return part;
}

void Narrower::find_stretches(Record& record, BinScanner& scanner) const {
  OpenNode& open = *record.open;
  // Raises the cutoff, and returns whether the stretch stays open.
  const auto scan = [&](size_t index) {
    const auto& [fine, first_pair] = record.divided[index];
    if (fine.count() == 0) return true;
    const Stretch& stretch = open.stretches[index];
    const GradientPair* pairs = pairs_of(record, 0) + first_pair;
    require_unchanged_values(fill_kernels().sum(pairs, 2 * fine.count()).h == stretch.h);
    open.cutoff = scanner.scan(fine.scan_of(stretch.around, pairs), open.cutoff).cutoff;
    return !scanner.live().empty();
  };
  std::vector<size_t> contenders;
  for (size_t index = 0; index < open.stretches.size(); ++index) {
    if (scan(index)) contenders.push_back(index);
  }
  for (const size_t index : contenders) {
    const Stretch& stretch = open.stretches[index];
    const FineBins& fine = record.divided[index].fine;
    if (fine.count() == 0) {
      record.narrowed.push_back(stretch);
    } else if (scan(index)) {
      for_each_run(scanner.live(), *open.node, [&](std::span<const LiveBin> run) {
        record.narrowed.push_back(part_of(stretch, fine, run));
      });
    }
  }
  open.stretches = record.narrowed;
}

void Narrower::narrow(std::span<OpenNode> nodes) {
  choose_nodes(nodes);
  if (records_.empty()) return;
  used_pairs_ = 0;
  double nanoseconds = 0;
  for (Record& record : records_) {
    divide(record);
    nanoseconds += record.nanoseconds;
  }
  const size_t first_pairs = used_pairs_;
  picks_.clear();
  tasks_.clear();
  for (Record& record : records_) plan_tasks(record, nanoseconds);
  const Loan<GradientPair> pairs(arena_, used_pairs_);
  pairs_ = pairs.data();

  shard_.run(nanoseconds, tasks_.size(),
             [&](size_t index, int thread) { add_rows(tasks_[index], benches_[thread]); });
  shard_.run(used_pairs_ - first_pairs, records_.size(),
             [&](size_t index, int) { add_later_parts(records_[index]); });
  sum_over_shards({pairs_, first_pairs}, shard_.peers);
  shard_.run(first_pairs, records_.size(), [&](size_t index, int thread) {
    find_stretches(records_[index], benches_[thread].scanner);
  });
}

}  // namespace exactgbm
