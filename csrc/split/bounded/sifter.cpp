#include "split/bounded/sifter.h"

#include <cstring>

#include "partition/key_kernels.h"
#include "split/histogram/fill_kernels.h"

namespace exactgbm {
namespace {

ValueRange range_of(std::span<const ValueSum> rows) {
  ValueRange range{INFINITY, -INFINITY};
  for (const ValueSum& row : rows) {
    range = {smaller(row.value, range.low), larger(row.value, range.high)};
  }
  return range;
}

}  // namespace

void offer_sorted(const Stretch& stretch, GradientPair before, std::span<const ValueSum> sums,
                  Split& best) {
  const ThresholdOffers offers = offers_in(stretch.around, stretch.feature);
  const double present_h = offers.rule.total.h - offers.missing.h;
  for (size_t i = 0; i < sums.size(); ++i) {
    before += sums[i].pair();
    const bool ends_run = i + 1 == sums.size() || sums[i].value != sums[i + 1].value;
    if (ends_run && before.h < present_h) offers.threshold(sums[i].value, before, best);
  }
}

void offer_few(const Surroundings& around, FeatureIndex feature, std::span<const ValueSum> rows,
               double cutoff, Split& best) {
  ScoredCuts cuts;
  const double highest = bound_kernels().score_cuts(around, rows.data(), rows.size(), cuts);
  if (highest < cutoff) return;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (cuts.score[i] != highest) continue;
    offers_in(around, feature).threshold(rows[i].value, {cuts.g[i], cuts.h[i]}, best);
  }
}

void Sifter::offer_all(const Stretch& stretch, const Piece& piece, double cutoff, Split& best) {
  const std::span<ValueSum> rows = piece.rows;
  if (rows.size() > ScoredCuts::kMost || !CostModel::compares_all_rows()) {
    sorter_.sort(rows);
    return offer_sorted(stretch, piece.before, rows, best);
  }
  Surroundings around = stretch.around;
  around.before = piece.before;
  offer_few(around, stretch.feature, rows, cutoff, best);
}

void Sifter::find_runs(uint32_t bins) {
  const std::span<const LiveBin> live = scanner_.live();
  states_.assign(bins, {});
  used_runs_ = 0;
  for (size_t i = 0; i < live.size(); ++i) {
    if (i == 0 || live[i].bin > live[i - 1].bin + 1) {
      if (used_runs_ == runs_.size()) runs_.emplace_back();
      runs_[used_runs_].before = live[i].before;
      runs_[used_runs_++].rows.clear();
    }
    states_[live[i].bin].run = used_runs_ - 1;
  }
}

// Copies the rows of the live bins to their runs. Equal values that meet become one row.
void Sifter::keep_live_rows(std::span<const BinnedRows> parts, uint32_t bins) {
  find_runs(bins);
  const auto [lower, upper] = divide_at_widest_gap<LiveBin>(scanner_.live());
  const Interval first{lower.front().bin, lower.back().bin};
  const Interval second = upper.empty() ? first : Interval{upper.front().bin, upper.back().bin};
  for (const BinnedRows& part : parts) {
    uint32_t* near = staying_.reserve(part.rows.size());
    const size_t count = key_kernels().find_bins(part.bins, part.rows.size(), first, second, near);
    size_t staying = 0;
    for (const uint32_t i : std::span(near, count)) {
      near[staying] = i;
      staying += states_[part.bins[i]].run != BinState::kNone;
    }
    for (const uint32_t i : std::span(near, staying)) {
      auto& [run, last] = states_[part.bins[i]];
      std::vector<ValueSum>& kept = runs_[run].rows;
      if (last != BinState::kNone && kept[last].value == part.rows[i].value) {
        kept[last].g += part.rows[i].g;
        kept[last].h += part.rows[i].h;
      } else {
        last = kept.size();
        kept.push_back(part.rows[i]);
      }
    }
  }
}

// Moves the rows of the runs to `room`.
void Sifter::make_pieces(ValueSum* room, int siftings) {
  for (const Run& run : std::span(runs_).first(used_runs_)) {
    const std::span<ValueSum> own(room, run.rows.size());
    room = std::ranges::copy(run.rows, room).out;
    pieces_.push_back({own, range_of(own), run.before, siftings});
  }
}

// Replaces the piece by smaller ones, unless its values cannot be told apart by bins.
bool Sifter::sift(const Stretch& stretch, const Piece& piece, double centre, double& cutoff) {
  const size_t rows = piece.rows.size();
  const FineBins fine(piece.values, padded_bins(CostModel::sifting_bins(rows, 1)), centre);
  if (fine.count() == 0) return false;
  GradientPair* pairs = pairs_.reserve(2 * fine.count());
  std::memset(pairs, 0, 2 * fine.count() * sizeof(GradientPair));
  fine.add_up(piece.rows, pairs, bins_.reserve(rows));
  Surroundings around = stretch.around;
  around.before = piece.before;
  cutoff = scanner_.scan(fine.scan_of(around, pairs), cutoff).cutoff;
  if (scanner_.live().empty()) return true;
  keep_live_rows(std::array{BinnedRows{piece.rows, bins_.data(), pairs}}, fine.count());
  make_pieces(piece.rows.data(), piece.siftings + 1);
  return true;
}

void Sifter::finish(const OpenNode& open, const Stretch& stretch, double cutoff, Split& best) {
  while (!pieces_.empty()) {
    const Piece piece = pieces_.back();
    pieces_.pop_back();
    cutoff = std::max(cutoff, best.score);
    const bool sifted = CostModel::sifts_rows(piece.rows.size(), piece.siftings) &&
                        sift(stretch, piece, open.node->centre(), cutoff);
    if (!sifted) offer_all(stretch, piece, cutoff, best);
  }
}

void Sifter::search(const OpenNode& open, const Stretch& stretch, std::span<ValueSum> rows,
                    Split& best) {
  pieces_.assign(1, {rows, stretch.spread, stretch.around.before, 0});
  finish(open, stretch, open.cutoff, best);
}

void Sifter::search(const OpenNode& open, const Stretch& stretch, const FineBins& fine,
                    std::span<const BinnedRows> parts, Split& best) {
  const size_t count = 2 * fine.count();
  GradientPair* pairs = pairs_.reserve(count);
  std::copy_n(parts[0].pairs, count, pairs);
  for (const BinnedRows& part : parts.subspan(1)) fill_kernels().add(pairs, part.pairs, count);
  const double cutoff = scanner_.scan(fine.scan_of(stretch.around, pairs), open.cutoff).cutoff;
  if (scanner_.live().empty()) return;
  keep_live_rows(parts, fine.count());
  size_t kept = 0;
  for (const Run& run : std::span(runs_).first(used_runs_)) kept += run.rows.size();
  joined_.resize(kept);
  pieces_.clear();
  make_pieces(joined_.data(), 1);
  finish(open, stretch, cutoff, best);
}

}  // namespace exactgbm
