// Loops that divide lists of rows by the values of a dense column.
#pragma once

#include <cstddef>

#include "data/table.h"
#include "runtime/simd.h"

namespace exactgbm {

// How a split divided some rows.
struct Division {
  size_t left_rows;
  double highest_left;  // of the present values; -inf if there is none
  double lowest_right;  // of the present values; +inf if there is none
};

struct PartitionKernels {
  // Moves the rows with x <= cut, and the missing ones if `missing_left`, to the front. Both sides
  // keep their order. `spare` has room for `count` rows.
  Division (*divide)(Values values, double cut, bool missing_left, RowIndex* rows, size_t count,
                     RowIndex* spare);
  // Copies the rows with low <= x <= high to `picked`, which has room for `count`, and counts them.
  size_t (*pick)(Values values, double low, double high, const RowIndex* rows, size_t count,
                 RowIndex* picked);
};

EXACTGBM_DECLARE_KERNELS(PartitionKernels, partition_kernels)

}  // namespace exactgbm
