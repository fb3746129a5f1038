#include "split/bounded/live_bins.h"

#include <algorithm>

namespace exactgbm {
namespace {

ValueRange range_of(const CodedColumn& coded, uint32_t first, uint32_t end) {
  return {coded.lowest.limit(first, coded.highest), coded.highest[end - 1]};
}

ValueRange finite_range(const CodedColumn& coded, uint32_t first, uint32_t end) {
  while (first + 1 < end && coded.lowest.limit(first, coded.highest) == -INFINITY) ++first;
  while (first + 1 < end && coded.highest[end - 1] == INFINITY) --end;
  return range_of(coded, first, end);
}

}  // namespace

void settle_live_bins(LiveBins live, double cutoff, SearchNode& node,
                      std::vector<Stretch>& stretches) {
  const CodedColumn& coded = live.coded;
  const Window& window = live.window;
  Surroundings& around = live.around;
  const auto end_code = [&](uint32_t bin) {
    return std::min(window.code_of(bin + 1), coded.codes);
  };
  const ThresholdOffers offers = offers_in(around, coded.feature);
  size_t count = 0;
  for (const LiveBin& bin : live.bins) {
    if (bin.bound < cutoff) continue;
    const uint32_t end = end_code(bin.bin);
    if (window.many_valued &&
        !coded.lowest.is_one_value(window.code_of(bin.bin), end, coded.highest)) {
      live.bins[count++] = bin;
    } else if (bin.through.h < node.rule.total.h - around.missing.h) {
      offers.threshold(coded.highest[end - 1], bin.through, node.best);
    }
  }
  const std::span<const LiveBin> open = live.bins.first(count);
  if (open.empty()) return;
  const double spanned = node.rows_in(open.back().through.h - open.front().before.h);
  const double least_gap = CostModel::least_gap_rows(spanned) * node.rule.total.h / node.rows;
  for (size_t begin = 0, stop; begin < open.size(); begin = stop) {
    stop = begin + 1;
    while (stop < open.size() && gap_between(open[stop - 1], open[stop]) <= least_gap) ++stop;
    const LiveBin &lowest = open[begin], &highest = open[stop - 1];
    const uint32_t first = window.code_of(lowest.bin), end = end_code(highest.bin);
    around.before = lowest.before;
    const ValueRange values = range_of(coded, first, end);
    const bool is_finite = values.low > -INFINITY && values.high < INFINITY;
    stretches.push_back({live.column, coded.feature, first, end, highest.bin + 1 - lowest.bin,
                         values, is_finite ? values : finite_range(coded, first, end), around,
                         highest.through.h - lowest.before.h});
  }
}

}  // namespace exactgbm
