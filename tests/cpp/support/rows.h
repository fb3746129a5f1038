#pragma once

#include "partition/segment.h"
#include "support/problems.h"

namespace exactgbm {

// Every `spacing`-th row, on average.
inline std::vector<RowIndex> some_rows(size_t rows, double spacing, uint64_t seed) {
  Random random(seed);
  std::vector<RowIndex> chosen;
  for (RowIndex row = 0; row < rows; ++row) {
    if (random.uniform() * spacing < 1) chosen.push_back(row);
  }
  return chosen;
}

inline std::vector<RowIndex> rows_of(const std::vector<Segment>& segments) {
  std::vector<RowIndex> rows;
  for (const Segment& segment : segments)
    segment.for_each([&](RowIndex row) { rows.push_back(row); });
  return rows;
}

}  // namespace exactgbm
