// A node's sums of g and h by bin, for every coded column.
//
// A *pair* is one sum of g and one of h. A many-valued column has two pairs a bin: for the rows
// with u = g - centre * h >= 0, then for the others. They tell how far the sums can stray inside
// the bin, and the *centre* is chosen near the node's G / H to keep that small. Other columns have
// one value, and one pair, a bin. So do all columns of a histogram that has a WidthCode, and then
// each H must be decoded. A *window* says which codes a column's bins cover.
//
//   two pairs    | + - | + - | ... | padding | missing + - |
//   one pair     |  .  |  .  | ... | padding | missing     |
//
// All shards have the same windows, and sums over all of them. But in the columns that a
// JointSkimmer takes, the pairs hold only this shard's sums, on which no joint choice may rest.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "data/codes.h"
#include "split/histogram/width_code.h"

namespace exactgbm {

// The codes of one column that a histogram covers, and where their pairs are.
struct Window {
  uint32_t offset;  // of the first pair
  Code first;       // bin b holds the codes from first + (b << shift)
  uint16_t bins;    // 0 for a column that cannot split this node or any below it
  uint8_t shift;
  bool many_valued : 1, two_pairs : 1;    // the second is about each bin
  uint16_t occupied_begin, occupied_end;  // the bins outside are empty
  uint16_t joint_pairs = 0;               // before the first pair, if the column starts a bundle

  uint32_t pairs() const { return pairs_for(bins, two_pairs); }
  uint32_t code_of(uint32_t bin) const { return first + (bin << shift); }
};

struct PairRange {
  size_t first, count;
};

struct Histogram {
  std::vector<Window> windows{};  // like Codes::columns
  std::span<GradientPair> pairs{};
  Buffer<GradientPair> own_memory{};  // where the pairs lie, unless that is in an arena
  double centre = 0;
  WidthCode widths{};
  double joint_coded_h = 0;  // of the node, before decoding, if a JointSkimmer has found it
  std::atomic<size_t>* lender = nullptr;  // the count of lent bytes that it is in

  GradientPair* pairs_of(size_t column) const { return &pairs[windows[column].offset]; }
  // The pairs of the columns [begin, end), before any subtraction has moved them.
  PairRange range_of(size_t begin, size_t end) const {
    const Window &first = windows[begin], &last = windows[end - 1];
    const size_t start = first.offset - first.joint_pairs;
    return {start, last.offset + last.pairs() - start};
  }

  GradientPair sum(size_t column, uint32_t bin) const {
    const GradientPair* pair = pairs_of(column);
    return windows[column].two_pairs ? pair[2 * bin] + pair[2 * bin + 1] : widths.decode(pair[bin]);
  }
  GradientPair missing(size_t column) const {
    return sum(column, missing_bin(windows[column].bins));
  }

  void find_occupied(size_t column);
  // Becomes the histogram of the larger child, in one column: takes the smaller child's window,
  // which lies within its own and is no finer, and subtracts that child.
  void subtract(size_t column, const Histogram& smaller_child);
};

// The window over the codes [first, end) with the narrowest bins, of at least 2^least_shift codes,
// of which there are no more than `most_bins`. Only a many-valued column's bins are widened.
Window fit_window(uint32_t first, uint32_t end, int least_shift, bool many_valued,
                  uint32_t most_bins);

// How many pairs a histogram with these windows needs: at least one.
size_t count_pairs(std::span<const Window> windows);

}  // namespace exactgbm
