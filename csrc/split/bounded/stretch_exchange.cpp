#include "split/bounded/stretch_exchange.h"

#include <algorithm>
#include <utility>

#include "distributed/joint_sum.h"

namespace exactgbm {

void StretchExchange::begin(std::span<const OpenNode> nodes) {
  records_.clear();
  double sifted_rows = 0;
  for (const OpenNode& open : nodes) {
    for (const Stretch& stretch : open.stretches) {
      const double rows = open.node->rows_in(stretch.h);
      const uint32_t bins = padded_bins(CostModel::joint_sifting_bins(stretch.bins, rows));
      records_.push_back({&open, &stretch, {stretch.spread, bins, open.node->centre()}});
      if (records_.back().fine.count() > 0) sifted_rows += rows;
    }
  }
  const bool pays = CostModel::sifts_jointly(sifted_rows * sizeof(ValueSum));
  size_t pairs = 0, lists = 0;
  for (Record& record : records_) {
    if (!pays) record.fine = {};
    record.first_pair = std::exchange(pairs, pairs + 2 * record.fine.count());
    record.first_list = std::exchange(lists, lists + std::max(record.fine.count(), 1u));
  }
  pairs_.assign(pairs, {});
  by_node_.clear();
  size_t first = 0;
  for (const OpenNode& open : nodes) {
    by_node_.push_back(std::span(records_).subspan(first, open.stretches.size()));
    first += open.stretches.size();
  }
}

void StretchExchange::keep(size_t stretch, std::span<const ValueSum> rows, int thread) {
  Record& record = records_[stretch];
  record.own.push_back(rows);
  if (record.fine.count() == 0) return;
  record.fine.add_up(rows, &pairs_[record.first_pair], scratch_[thread].bins.reserve(rows.size()));
}

void StretchExchange::sift(std::span<Record> of_one_node, Scratch& scratch) const {
  if (of_one_node.empty()) return;
  double cutoff = of_one_node[0].open->cutoff;
  const auto scan = [&](const Record& record) {
    const BinScan job = record.fine.scan_of(record.stretch->around, &pairs_[record.first_pair]);
    cutoff = scratch.scanner.scan(job, cutoff).cutoff;
  };
  for (const Record& record : of_one_node) {
    if (record.fine.count() > 0) scan(record);
  }
  for (Record& record : of_one_node) {
    std::vector<Piece>& pieces = record.pieces;
    if (record.fine.count() == 0) {
      pieces.push_back({0, 0, record.stretch->around.before});
      continue;
    }
    scan(record);
    for (const LiveBin& live : scratch.scanner.live()) {
      if (pieces.empty() || pieces.back().end_bin < live.bin) {
        pieces.push_back({live.bin, live.bin, live.before});
      }
      pieces.back().end_bin = live.bin + 1;
    }
  }
}

void StretchExchange::post(const Record& record, int thread) {
  const std::vector<Piece>& pieces = record.pieces;
  if (pieces.empty()) return;
  const FineBins fine = record.fine;
  const auto bin_of = [=](const ValueSum& row) { return fine.of(row.value); };
  std::vector<ValueSum>& rows = scratch_[thread].posted;
  rows.clear();
  const auto stays = [&](const ValueSum& row) {
    if (fine.count() == 0) return true;
    const uint32_t bin = bin_of(row);
    return bin >= pieces.front().first_bin && bin < pieces.back().end_bin &&
           bin >= std::ranges::upper_bound(pieces, bin, {}, &Piece::end_bin)->first_bin;
  };
  for (const auto own : record.own) std::ranges::copy_if(own, std::back_inserter(rows), stays);
  scratch_[thread].sorter.sort(rows);
  const auto start_of = [&](uint32_t bin) {
    return std::ranges::lower_bound(rows, bin, {}, bin_of);
  };
  for (const Piece& piece : pieces) {
    const std::span<const ValueSum> inside =
        fine.count() > 0 ? std::span(start_of(piece.first_bin), start_of(piece.end_bin)) : rows;
    lists_.post(
        record.first_list + piece.first_bin, inside.size(), [&](size_t i) { return inside[i]; },
        thread);
  }
}

void StretchExchange::exchange(size_t nanoseconds) {
  sum_over_shards(pairs_, shard_.peers);
  shard_.run(nanoseconds, by_node_.size(), [&](size_t node, int thread) {
    sift(by_node_[node], scratch_[thread]);
    for (const Record& record : by_node_[node]) post(record, thread);
  });
  lists_.exchange(shard_.peers);
}

}  // namespace exactgbm
