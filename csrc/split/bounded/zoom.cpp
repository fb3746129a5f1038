#include "split/bounded/zoom.h"

#include <algorithm>

#include "runtime/prefetch.h"

namespace exactgbm {

Zoom::Zoom(std::span<const Stretch> stretches, int shift)
    : stretches_(stretches), first_code_(stretches[0].first_code), shift_(shift) {
  const auto page_of = [&](uint32_t code) { return bin_of(code) / kPageBins; };
  page_at_.resize(page_of(stretches.back().end_code - 1) + 2);
  uint16_t pages = 1;
  for (const Stretch& stretch : stretches) {
    for (uint32_t at = page_of(stretch.first_code); at <= page_of(stretch.end_code - 1); ++at) {
      if (page_at_[at] == 0) page_at_[at] = pages++;
    }
  }
  pairs_ = 2 * kPageBins * pages;
}

void Zoom::add_rows(std::span<const RowIndex> rows, Strided<Code> codes,
                    const GradientPair* gradients, double centre, GradientPair* pairs,
                    Code* read) const {
  // Copies that the stores cannot touch.
  const uint32_t first_code = first_code_, shift = shift_, outside = page_at_.size() - 1;
  const uint16_t* page_at = page_at_.data();
  const auto fetch = [&](RowIndex row) {
    prefetch_far(&codes[row]);
    prefetch_far(gradients + row);
  };
  const size_t ahead = std::min(rows.size(), tuning::kPairsAhead);
  std::ranges::for_each(rows.first(ahead), fetch);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i + ahead < rows.size()) fetch(rows[i + ahead]);
    const Code code = codes[rows[i]];
    if (read) read[i] = code;
    const uint32_t bin = (code - first_code) >> shift;
    const size_t place = page_at[std::min(bin / kPageBins, outside)] * kPageBins + bin % kPageBins;
    const GradientPair pair = gradients[rows[i]];
    pairs[2 * place + (pair.g < centre * pair.h)] += pair;
  }
}

Window Zoom::window_of(const Stretch& stretch) const {
  Window window = fit_window(stretch.first_code, stretch.end_code, shift_, true, UINT32_MAX);
  const uint32_t bin = bin_of(stretch.first_code);
  window.offset = 2 * (page_at_[bin / kPageBins] * kPageBins + bin % kPageBins);
  return window;
}

}  // namespace exactgbm
