// Loops over masks of rows, which ascend, and over their keys; see segment.h.
#pragma once

#include "partition/key_kernels.h"
#include "tuning/constants.h"

namespace exactgbm {

using tuning::kMaskBits;

// A bit for each row from `first` on, which is a multiple of kMaskBits. It takes the room of three
// listed rows.
struct __attribute__((packed, aligned(4), may_alias)) RowMask {
  uint64_t bits;
  RowIndex first;
};

// Some masks, and the rows in them.
struct MaskCount {
  uint32_t masks, rows;
};

struct MaskSides {
  MaskCount left, right;
};

struct MaskKernels {
  // Makes the masks of some rows, and counts them.
  size_t (*make)(const RowIndex* rows, size_t count, RowMask* masks);
  // Both take masks until they have at least `wanted` rows, or all. The second lists those rows in
  // their order, and may write kMaskBits places further.
  MaskCount (*skip)(const RowMask* masks, size_t count, size_t wanted);
  MaskCount (*list)(const RowMask* masks, size_t count, size_t wanted, RowIndex* rows);
  // Lists the rows whose key is in the set, in any order, and counts them.
  size_t (*comb)(const uint8_t* keys, const KeySet& set, const RowMask* masks, size_t count,
                 RowIndex* picked);
  // The highest or the lowest of the rows' keys inside an interval, or -1 if there are none.
  int (*outermost)(const uint8_t* keys, Interval within, bool highest, const RowMask* masks,
                   size_t count);
  // A row goes left if its key is below `first_right`, or is missing while `missing_left`, unless
  // it has a bit in `barred`. That starts with the first mask, and is left cleared. `left` and
  // `right` have room for `count` masks, and get no empty ones.
  MaskSides (*divide)(const uint8_t* keys, uint8_t first_right, bool missing_left, uint64_t* barred,
                      const RowMask* masks, size_t count, RowMask* left, RowMask* right);
  bool are_quick;
};

EXACTGBM_DECLARE_KERNELS(MaskKernels, mask_kernels)

}  // namespace exactgbm
