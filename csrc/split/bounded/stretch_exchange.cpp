#include "split/bounded/stretch_exchange.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "distributed/joint_sum.h"
#include "split/bounded/two_way_scan.h"

namespace exactgbm {

// Even with rounding, this never falls as the value rises, which is all that a bin needs.
uint32_t StretchExchange::Record::bin_of(double value) const {
  return std::min(bins - 1, static_cast<uint32_t>((value - lowest) * bins_per_unit));
}

void StretchExchange::choose_bins(Record& record) const {
  const Stretch& stretch = *record.stretch;
  const CodedColumn& coded = codes_.columns[stretch.column];
  const uint32_t bins =
      padded_bins(CostModel::fine_bins(stretch.bins, record.node->rows_in(stretch.h)));
  record.lowest = coded.lowest[stretch.first_code];
  record.bins_per_unit = bins / (coded.highest[stretch.end_code - 1] - record.lowest);
  // A range can be too wide, or too narrow, to divide.
  if (std::isnormal(record.bins_per_unit)) record.bins = bins;
}

void StretchExchange::begin(std::span<const OpenNode> nodes) {
  for (Scratch& scratch : scratch_) scratch.kept.clear();
  records_.clear();
  double sifted_rows = 0;
  for (const auto [node, stretches] : nodes) {
    for (const Stretch& stretch : stretches) {
      records_.push_back({node, &stretch});
      choose_bins(records_.back());
      if (records_.back().bins > 0) sifted_rows += node->rows_in(stretch.h);
    }
  }
  const bool pays = CostModel::sifts(sifted_rows * sizeof(ValueSum));
  size_t pairs = 0, lists = 0;
  for (Record& record : records_) {
    if (!pays) record.bins = 0;
    record.first_pair = std::exchange(pairs, pairs + 2 * record.bins);
    record.first_list = std::exchange(lists, lists + std::max(record.bins, 1u));
  }
  pairs_.assign(pairs, {});
  by_node_.clear();
  size_t first = 0;
  for (const OpenNode& open : nodes) {
    by_node_.push_back(std::span(records_).subspan(first, open.stretches.size()));
    first += open.stretches.size();
  }
}

std::span<const ValueSum> StretchExchange::own_rows(const Record& record) const {
  return std::span(scratch_[record.own.thread].kept).subspan(record.own.first, record.own.count);
}

void StretchExchange::fill(const Record& record) {
  const double centre = record.node->centre();
  for (const ValueSum& row : own_rows(record)) {
    pairs_[record.first_pair + 2 * record.bin_of(row.value) + (row.g < centre * row.h)] +=
        row.pair();
  }
}

ScanResult StretchExchange::scan(const Record& record, double cutoff, LiveBin* live) const {
  const Stretch& stretch = *record.stretch;
  const NodeRule& rule = record.node->rule;
  const BinScan job{.rule = &rule,
                    .pairs = &pairs_[record.first_pair],
                    .begin = 0,
                    .end = record.bins,
                    .many_valued = true,
                    .direction = shard_.direction(codes_.columns[stretch.column].feature),
                    .centre = record.node->centre(),
                    .start = stretch.before,
                    .present_h = rule.total.h - stretch.missing.h - stretch.before.h};
  return scan_both_ways(job, stretch.missing, cutoff, live);
}

void StretchExchange::sift(std::span<Record> of_one_node, Scratch& scratch) const {
  if (of_one_node.empty()) return;
  double cutoff = of_one_node[0].node->best.score;
  for (const Record& record : of_one_node) {
    if (record.bins > 0) cutoff = scan(record, cutoff, nullptr).best_edge;
  }
  for (Record& record : of_one_node) {
    std::vector<Piece>& pieces = record.pieces;
    if (record.bins == 0) {
      pieces.push_back({0, 0, record.stretch->before});
      continue;
    }
    LiveBin* live = scratch.live.reserve(2 * record.bins);
    for (const auto [bin, before] : std::span(live, scan(record, cutoff, live).live_bins)) {
      if (pieces.empty() || pieces.back().end_bin < bin) {
        pieces.push_back({bin, bin, record.stretch->before + before});
      }
      pieces.back().end_bin = bin + 1;
    }
  }
}

void StretchExchange::post(const Record& record, int thread) {
  const std::span<const ValueSum> rows = own_rows(record);
  const auto start_of = [&](uint32_t bin) {
    return std::ranges::partition_point(
        rows, [&](const ValueSum& row) { return record.bin_of(row.value) < bin; });
  };
  for (const Piece& piece : record.pieces) {
    const std::span<const ValueSum> inside =
        record.bins > 0 ? std::span(start_of(piece.first_bin), start_of(piece.end_bin)) : rows;
    lists_.post(
        record.first_list + piece.first_bin, inside.size(), [&](size_t i) { return inside[i]; },
        thread);
  }
}

void StretchExchange::exchange(size_t nanoseconds) {
  if (records_.empty()) return;
  sum_over_shards(pairs_, shard_.peers);
  shard_.run(nanoseconds, by_node_.size(), [&](size_t node, int thread) {
    sift(by_node_[node], scratch_[thread]);
    for (const Record& record : by_node_[node]) post(record, thread);
  });
  lists_.exchange(shard_.peers);
}

}  // namespace exactgbm
