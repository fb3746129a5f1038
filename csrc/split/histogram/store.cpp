#include "split/histogram/store.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

namespace exactgbm {

void HistogramStore::keep_spare(Histogram& histogram) {
  spare_[std::bit_width(histogram.pairs.size())].push_back(&histogram);
}

void HistogramStore::begin_tree() {
  for (std::vector<Histogram*>& spare : spare_) spare.clear();
  for (Histogram& histogram : owned_) keep_spare(histogram);
  lent_bytes_ = 0;
}

Histogram* HistogramStore::take(std::span<const Window> windows, double centre) {
  const size_t pairs = count_pairs(windows);
  if (pairs > UINT32_MAX) throw std::bad_alloc();
  // One that is up to four times too large is better than another.
  const auto fitting = std::span(spare_).subspan(std::bit_width(pairs)).first(3);
  const auto found = std::ranges::find_if_not(fitting, &std::vector<Histogram*>::empty);
  if (found == fitting.end()) {
    Buffer<GradientPair> room(2 * std::bit_floor(pairs) - 1, Pages::kSmall);
    keep_spare(owned_.emplace_back(Histogram{{}, std::move(room)}));
  }
  std::vector<Histogram*>& spare = found == fitting.end() ? fitting[0] : *found;
  Histogram* histogram = spare.back();
  spare.pop_back();
  histogram->centre = centre;
  histogram->windows.assign(windows.begin(), windows.end());
  uint32_t offset = 0;
  for (Window& window : histogram->windows) {
    window.offset = offset + window.joint_pairs;
    offset = window.offset + window.pairs();
  }
  histogram->lender = &lent_bytes_;
  lent_bytes_ += histogram->pairs.span().size_bytes();
  return histogram;
}

void HistogramStore::give_back(Histogram*& histogram) {
  if (!histogram) return;
  *histogram->lender -= histogram->pairs.span().size_bytes();
  keep_spare(*std::exchange(histogram, nullptr));
}

}  // namespace exactgbm
