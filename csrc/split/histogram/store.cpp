#include "split/histogram/store.h"

#include <bit>
#include <new>

namespace exactgbm {

Histogram& HistogramStore::of(NodeIndex node) {
  if (std::ssize(by_node_) <= node) by_node_.resize(node + 1);
  return by_node_[node];
}

Histogram HistogramStore::take(std::span<const Window> windows, double centre) {
  const size_t pairs = count_pairs(windows);
  if (pairs > UINT32_MAX) throw std::bad_alloc();
  std::vector<Histogram>& spare = spare_[std::bit_width(pairs)];
  Histogram histogram;
  if (spare.empty()) {
    histogram.pairs = Buffer<GradientPair>(2 * std::bit_floor(pairs) - 1);
  } else {
    histogram = std::move(spare.back());
    spare.pop_back();
  }
  histogram.centre = centre;
  histogram.windows.assign(windows.begin(), windows.end());
  uint32_t offset = 0;
  for (Window& window : histogram.windows) {
    window.offset = offset;
    offset += window.pairs();
  }
  lent_bytes_ += histogram.pairs.span().size_bytes();
  return histogram;
}

void HistogramStore::give_back(Histogram& histogram) {
  if (!histogram) return;
  lent_bytes_ -= histogram.pairs.span().size_bytes();
  spare_[std::bit_width(histogram.pairs.size())].push_back(std::move(histogram));
}

}  // namespace exactgbm
