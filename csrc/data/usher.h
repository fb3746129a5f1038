#pragma once

#include "data/codes.h"

namespace exactgbm {

// Seats rows that are alike next to each other, and moves their codes and keys there. Then a node's
// rows come in runs that share cache lines, and one row's bins are often those of the row before.
//
// `split_rows` says how much of the table was split by each feature in some trees. The order
// follows those features most closely. It changes only the speed. After an exception, some bays are
// in order and the codes are still sound.
void seat_alike_rows(Codes& codes, size_t rows, std::span<const double> split_rows,
                     const CostModel& costs, ThreadPool& pool);

}  // namespace exactgbm
