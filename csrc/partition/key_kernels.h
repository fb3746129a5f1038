// Loops over the keys of a list of rows; see data/codes.h.
#pragma once

#include <cstddef>

#include "data/types.h"

namespace exactgbm {

// The keys, or the bins, from `first` to `last`, both included.
struct Interval {
  uint32_t first, last;
};

// A bit for each key.
struct KeySet {
  uint32_t words[8] = {};

  EXACTGBM_INLINE void add(Interval keys) {
    for (uint32_t key = keys.first; key <= keys.last; ++key) words[key / 32] |= 1u << key % 32;
  }
};

struct KeyKernels {
  // Copies the keys of the rows, which ascend. It may read up to 256 bytes beyond a row's key.
  void (*gather)(const uint8_t* by_row, const RowIndex* rows, size_t count, uint8_t* keys);
  // Copies the rows whose key is in the set, and counts them. `picked` may be `rows`.
  size_t (*pick)(const uint8_t* keys, const KeySet& set, const RowIndex* rows, size_t count,
                 RowIndex* picked);
  // Both list the places of the items that lie in either interval, and count them.
  size_t (*find_keys)(const uint8_t* keys, size_t count, Interval a, Interval b, uint32_t* places);
  size_t (*find_bins)(const uint32_t* bins, size_t count, Interval a, Interval b, uint32_t* places);
  // The highest or the lowest of the keys inside an interval, or -1 if there are none.
  int (*outermost)(const uint8_t* keys, size_t count, Interval within, bool highest);
  // Moves the rows whose key lies in either interval to the front, and counts them. Both sides keep
  // their order. `spare` has room for `count` rows.
  size_t (*divide)(const uint8_t* keys, Interval a, Interval b, RowIndex* rows, size_t count,
                   RowIndex* spare);
};

EXACTGBM_DECLARE_KERNELS(KeyKernels, key_kernels)

}  // namespace exactgbm
