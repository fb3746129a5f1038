#pragma once

#include <span>

#include "data/table.h"
#include "runtime/buffer.h"

namespace exactgbm {

// A place in a presorted column. Bits 0 to 30 hold the row. Bit 31 is set if the value is larger
// than the one before, so that a scan finds the thresholds without reading any value.
struct SortedEntry {
  uint32_t bits;

  static SortedEntry of(RowIndex row, bool starts_run) {
    return {row | uint32_t{starts_run} << 31};
  }
  RowIndex row() const { return bits & 0x7fffffff; }
  bool starts_run() const { return bits >> 31; }
};

// Sorts columns by radix, one after another, in the same scratch memory.
class Presorter {
 public:
  // Lists the indices of `values` by ascending value, and then those of the NaNs. Returns how many
  // come before the NaNs.
  size_t sort(ColumnValues values, std::span<SortedEntry> sorted);

 private:
  Buffer<uint64_t> keys_, spare_;
};

}  // namespace exactgbm
