#pragma once

#include "partition/row_partition.h"
#include "split/histogram/histogram.h"

namespace exactgbm {

// Adds rows, with their gradients times `factor`, to the columns [begin, end), which are whole
// lanes of one panel. `pairs` holds those columns alone, laid out as in the histogram.
void fill_lanes(const Codes& codes, size_t begin, size_t end, const Histogram& histogram,
                GradientPair* pairs, RowsPart rows, const GradientPair* gradients, double factor);

}  // namespace exactgbm
