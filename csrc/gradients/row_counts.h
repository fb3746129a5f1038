// A histogram has no counts, so for min_child_rows a sum H must itself say how many rows it holds.
//
// It does already if all rows have the same h, the grid's `row_h`. Otherwise each h is rounded to
// one unit more than a multiple of `count_modulus`, which has more units than there are rows. What
// is left of H after dividing by that is then the count, in units.
#pragma once

#include "gradients/grid.h"

namespace exactgbm {

// With more rows, too few bits would be left for h itself.
inline constexpr size_t kMostCountedRows = (size_t{1} << 22) - 1;

// The pairs are on the grid, and stay so.
void count_rows_in_h(std::span<GradientPair> pairs, GradientGrid& grid, ThreadPool& pool,
                     Peers& peers);

}  // namespace exactgbm
