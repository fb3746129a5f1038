#include "split/bounded/node_bounds.h"

#include <algorithm>
#include <cassert>

#include "split/bounded/two_way_scan.h"
#include "split/categories.h"

namespace exactgbm {
namespace {

double load_relaxed(const double& shared) {
  double value;
  __atomic_load(&shared, &value, __ATOMIC_RELAXED);
  return value;
}

void raise_to(double& shared, double value) {
  double seen = load_relaxed(shared);
  while (seen < value && !__atomic_compare_exchange(&shared, &seen, &value, /*weak=*/true,
                                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

}  // namespace

void NodeBounds::begin(const Shard& shard, const Codes& codes, SearchNode& node,
                       Histogram& histogram) {
  shard_ = &shard;
  codes_ = &codes;
  node_ = &node;
  histogram_ = &histogram;
  cutoff_ = node.best.score;
  reach_.resize(codes.columns.size());
}

bool NodeBounds::on_offer(size_t column) const {
  const Window& window = histogram_->windows[column];
  return window.occupied_begin < window.occupied_end &&
         contains(node_->features, codes_->columns[column].feature);
}

ThresholdOffers NodeBounds::offers_for(size_t column) const {
  const FeatureIndex feature = codes_->columns[column].feature;
  return {node_->rule, feature, shard_->direction(feature), histogram_->missing(column)};
}

ScanResult NodeBounds::scan(size_t column, double cutoff, LiveBin* live) const {
  const Histogram& histogram = *histogram_;
  const Window& window = histogram.windows[column];
  const ThresholdOffers offers = offers_for(column);
  const BinScan job{&node_->rule,
                    histogram.pairs_of(column),
                    window.occupied_begin,
                    window.occupied_end,
                    window.many_valued,
                    offers.direction,
                    histogram.centre,
                    {},
                    node_->rule.total.h - offers.missing.h};
  const ScanResult result = scan_both_ways(job, offers.missing, cutoff, live);
  if (offers.missing.h == 0) return result;
  const double presence = score_of(node_->rule, offers.missing.g, offers.missing.h, 0);
  return {std::max(result.best_edge, presence), std::max(result.highest_bound, presence),
          result.live_bins};
}

void NodeBounds::offer_levels(size_t column, Scratch& scratch, Split& best) const {
  const Window& window = histogram_->windows[column];
  const CodedColumn& coded = codes_->columns[column];
  scratch.levels.clear();
  for (uint32_t bin = window.occupied_begin; bin < window.occupied_end; ++bin) {
    const GradientPair sum = histogram_->sum(column, bin);
    if (sum.h > 0) scratch.levels.push_back({coded.highest[window.code_of(bin)], sum.g, sum.h});
  }
  offer_categories(*node_, coded.feature, scratch.levels, best);
}

void NodeBounds::scan_columns(size_t begin, size_t end, Scratch& scratch) {
  double cutoff = load_relaxed(cutoff_);
  for (size_t column = begin; column < end; ++column) {
    histogram_->find_occupied(column);
    reach_[column] = kNoScore;
    if (!on_offer(column)) continue;
    if (codes_->columns[column].categorical) {
      Split best;
      offer_levels(column, scratch, best);
      reach_[column] = best.score;
      cutoff = std::max(cutoff, best.score);
    } else {
      const ScanResult result = scan(column, cutoff, nullptr);
      reach_[column] = result.highest_bound;
      cutoff = result.best_edge;
    }
  }
  raise_to(cutoff_, cutoff);
}

void NodeBounds::select_bins(size_t column, Scratch& scratch) {
  const Window& window = histogram_->windows[column];
  const CodedColumn& coded = codes_->columns[column];
  const ThresholdOffers offers = offers_for(column);
  offers.presence(node_->best);
  LiveBin* live = scratch.live.reserve(2 * window.bins);
  const size_t count = scan(column, cutoff_, live).live_bins;
  const double present_h = node_->rule.total.h - offers.missing.h;
  const uint32_t most_bins = shard_->costs.most_stretch_bins();
  for (size_t i = 0; i < count; ++i) {
    const auto [bin, before] = live[i];
    if (i > 0 && bin == live[i - 1].bin) continue;
    const uint32_t first = window.code_of(bin),
                   end = std::min(window.code_of(bin + 1), coded.codes);
    const GradientPair sum = histogram_->sum(column, bin), below = before + sum;
    if (below.h < present_h) offers.threshold(coded.highest[end - 1], below, node_->best);
    if (!window.many_valued || coded.lowest[first] == coded.highest[end - 1]) continue;

    Stretch* last = stretches_.empty() ? nullptr : &stretches_.back();
    if (last && last->column == column && last->end_code == first && last->bins < most_bins) {
      last->end_code = end;
      ++last->bins;
      last->h += sum.h;
    } else {
      stretches_.push_back(
          {static_cast<uint32_t>(column), first, end, 1, before, offers.missing, sum.h});
    }
  }
}

void NodeBounds::find_stretches(Scratch& scratch) {
  stretches_.clear();
  for (size_t column = 0; column < reach_.size(); ++column) {
    if (reach_[column] < cutoff_) continue;
    if (codes_->columns[column].categorical) {
      offer_levels(column, scratch, node_->best);
    } else {
      select_bins(column, scratch);
    }
  }
  assert(node_->best.score == cutoff_);
}

}  // namespace exactgbm
