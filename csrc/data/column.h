#pragma once

#include <algorithm>
#include <span>

#include "data/presort.h"

namespace exactgbm {

// One feature of a shard's rows.
//
// A dense column has a value for each row. A thin one, from a sparse table, has its stored entries
// and an implicit run: all other rows hold `absent`.
struct Column {
  Category levels = 0;  // 0 unless the feature is categorical
  ColumnValues by_row;  // dense only

  // The entries by ascending value, then the missing ones. A dense column is sorted on demand.
  std::span<const SortedEntry> sorted;
  size_t present = 0, distinct = 0;

  bool thin = false;
  const double* sorted_values = nullptr;  // thin only
  double absent = 0;

  // Takes entries that have been sorted, of which the first `present_entries` are not missing.
  void set_sorted(std::span<const SortedEntry> entries, size_t present_entries) {
    sorted = entries;
    present = present_entries;
    distinct = std::ranges::count_if(entries, &SortedEntry::starts_run);
  }

  double value_at(size_t place) const {
    return thin ? sorted_values[place] : by_row[sorted[place].row()];
  }
};

}  // namespace exactgbm
