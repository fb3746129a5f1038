#include "split/histogram/store.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

namespace exactgbm {

void HistogramStore::keep_spare(Histogram& histogram) {
  spare_[std::bit_width(histogram.own_memory.size())].push_back(&histogram);
}

void HistogramStore::begin_tree() {
  for (std::vector<Histogram*>& spare : spare_) spare.clear();
  for (Histogram& histogram : owned_) keep_spare(histogram);
  lent_bytes_ = 0;
}

Histogram& HistogramStore::take_small(size_t pairs) {
  // One that is up to four times too large is better than another.
  const auto fitting = std::span(spare_).subspan(std::bit_width(pairs)).first(3);
  const auto found = std::ranges::find_if_not(fitting, &std::vector<Histogram*>::empty);
  if (found == fitting.end()) {
    keep_spare(owned_.emplace_back(Histogram{
        .own_memory = Buffer<GradientPair>(2 * std::bit_floor(pairs) - 1, Pages::kSmall)}));
  }
  std::vector<Histogram*>& spare = found == fitting.end() ? fitting[0] : *found;
  Histogram& histogram = *spare.back();
  spare.pop_back();
  histogram.pairs = histogram.own_memory.span();
  return histogram;
}

Histogram& HistogramStore::take_large(size_t pairs) {
  if (spare_[0].empty()) keep_spare(owned_.emplace_back());
  Histogram& histogram = *spare_[0].back();
  spare_[0].pop_back();
  // Without the rest of the last cache line, whose size may differ between shards.
  std::byte* block = arena_.take(pairs * sizeof(GradientPair)).data();
  histogram.pairs = {reinterpret_cast<GradientPair*>(block), pairs};
  return histogram;
}

Histogram* HistogramStore::take(std::span<const Window> windows, double centre) {
  const size_t pairs = count_pairs(windows);
  if (pairs > UINT32_MAX) throw std::bad_alloc();
  const bool large = costs_.shares_histogram_memory(pairs * sizeof(GradientPair));
  Histogram* histogram = large ? &take_large(pairs) : &take_small(pairs);
  histogram->centre = centre;
  histogram->joint_coded_h = 0;
  histogram->windows.assign(windows.begin(), windows.end());
  uint32_t offset = 0;
  for (Window& window : histogram->windows) {
    window.offset = offset + window.joint_pairs;
    offset = window.offset + window.pairs();
  }
  histogram->lender = &lent_bytes_;
  lent_bytes_ += histogram->pairs.size_bytes();
  return histogram;
}

void HistogramStore::give_back(Histogram*& histogram) {
  if (!histogram) return;
  *histogram->lender -= histogram->pairs.size_bytes();
  if (histogram->own_memory.size() == 0) arena_.give_back(std::as_writable_bytes(histogram->pairs));
  keep_spare(*std::exchange(histogram, nullptr));
}

}  // namespace exactgbm
