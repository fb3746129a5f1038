// Loops that divide lists of rows by the values or the codes of dense columns. The rows of
// a list must ascend.
#pragma once

#include <cstddef>

#include "data/seats.h"
#include "runtime/simd.h"

namespace exactgbm {

// How a split divided some rows.
struct Division {
  size_t left_rows;
  double highest_left;  // of the present values; -inf if there is none
  double lowest_right;  // of the present values; +inf if there is none
};

// The values from `low` to `high`, both included.
struct ValueRange {
  double low, high;
};

// Two ranges of codes for each column, or lane, of a panel. A range of width 0 holds nothing.
struct PanelRanges {
  static constexpr size_t kMostLanes = 32;

  const uint16_t* codes;  // of row 0
  size_t stride, lanes;
  alignas(64) uint16_t first[2][kMostLanes], width[2][kMostLanes];
};

struct PartitionKernels {
  // Moves the rows with x <= cut, and the missing ones if `missing_left`, to the front. Both sides
  // keep their order. `spare` has room for `count` rows.
  Division (*divide)(SeatedValues values, double cut, bool missing_left, RowIndex* rows,
                     size_t count, RowIndex* spare);
  // The others copy some rows to `picked`, which has room for `count`, and count them.
  // Those whose value lies in either range:
  size_t (*pick)(SeatedValues values, ValueRange first, ValueRange second, const RowIndex* rows,
                 size_t count, RowIndex* picked);
  // Those with a code in any of the ranges. `hits` gets a bit for each lane that has one.
  size_t (*pick_by_codes)(const PanelRanges& ranges, const RowIndex* rows, size_t count,
                          RowIndex* picked, uint32_t* hits);
  // Those among them that were picked for one lane.
  size_t (*pick_lane)(size_t lane, const uint32_t* hits, const RowIndex* rows, size_t count,
                      RowIndex* picked);
};

EXACTGBM_DECLARE_KERNELS(PartitionKernels, partition_kernels)

}  // namespace exactgbm
