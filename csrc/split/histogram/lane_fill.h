#pragma once

#include "partition/row_partition.h"
#include "split/histogram/histogram.h"

namespace exactgbm {

// Adds rows, with their gradients times `factor`, to the columns [begin, end) of `pairs`, which are
// laid out as the histogram's. Those are whole lanes of one panel.
void fill_lanes(const Codes& codes, size_t begin, size_t end, const Histogram& histogram,
                GradientPair* pairs, std::span<const std::span<RowIndex>> segments,
                const GradientPair* gradients, double factor);

}  // namespace exactgbm
