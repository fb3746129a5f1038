#include "split/histogram/histogram.h"

#include <algorithm>
#include <cassert>

#include "split/histogram/fill_kernels.h"

namespace exactgbm {
namespace {

// Keeps kMissingCode beyond the last bin and its padding, which is how a fill recognises it.
constexpr int kMostShift = kMostCodeBits - 4;

}  // namespace

Window fit_window(uint32_t first, uint32_t end, int least_shift, bool many_valued,
                  uint32_t most_bins) {
  int shift = least_shift;
  const auto bins = [&] { return (end - first + (1u << shift) - 1) >> shift; };
  while (many_valued && bins() > most_bins && shift < kMostShift) ++shift;
  return {0,
          static_cast<Code>(first),
          static_cast<uint16_t>(bins()),
          static_cast<uint8_t>(shift),
          many_valued,
          many_valued,
          0,
          static_cast<uint16_t>(bins())};
}

void Histogram::find_occupied(size_t column) {
  Window& window = windows[column];
  uint16_t begin = window.occupied_begin, end = window.occupied_end;
  while (begin < end && sum(column, end - 1).h == 0) --end;
  while (begin < end && sum(column, begin).h == 0) ++begin;
  window.occupied_begin = begin;
  window.occupied_end = end;
}

void Histogram::subtract(size_t column, const Histogram& smaller_child) {
  Window& window = windows[column];
  Window next = smaller_child.windows[column];
  next.offset = window.offset;
  next.occupied_begin = 0;
  next.occupied_end = next.bins;
  if (next.bins > 0) {
    assert(centre == smaller_child.centre);
    assert(next.first >= window.first && next.shift >= window.shift);
    assert((next.first - window.first) % (1u << window.shift) == 0);
    const uint32_t skipped = (next.first - window.first) >> window.shift;
    fill_kernels().subtract({.pairs = pairs_of(column),
                             .smaller = smaller_child.pairs_of(column),
                             .two_pairs = window.two_pairs,
                             .begin = skipped,
                             .end = std::min<uint32_t>(
                                 window.bins, skipped + (next.bins << (next.shift - window.shift))),
                             .old_missing = missing_bin(window.bins),
                             .group = 1u << (next.shift - window.shift),
                             .new_missing = missing_bin(next.bins)});
  }
  window = next;
}

size_t count_pairs(std::span<const Window> windows) {
  size_t pairs = 1;
  for (const Window& window : windows) pairs += window.joint_pairs + window.pairs();
  return pairs;
}

}  // namespace exactgbm
