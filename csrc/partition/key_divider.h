#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/codes.h"
#include "partition/partition_kernels.h"
#include "partition/segment.h"

namespace exactgbm {

// A split's children in one segment. The left one has the front of its room.
struct DividedSegment {
  Division division;
  Segment left, right;

  static DividedSegment of_list(std::span<RowIndex> rows, Division division) {
    return {division, rows.first(division.left_rows), rows.subspan(division.left_rows)};
  }
};

// A test of one column's values, as PartitionKernels::divide makes it.
struct KeyedTest {
  const CodedColumn& coded;
  SeatedValues values;
  double cut;
  bool missing_left;
};

// Divides rows by their keys, for one thread. It reads the values only of the rows that have the
// key of the cut, or of one of its two neighbours among the rows' values.
class KeyDivider {
 public:
  // Does nothing if the keys leave too many rows undecided, unless the column has remainders.
  // `spare` is scratch memory.
  std::optional<DividedSegment> divide(const KeyedTest& test, Segment rows,
                                       Buffer<RowIndex>& spare);

 private:
  std::optional<DividedSegment> divide_list(const KeyedTest& test, std::span<RowIndex> rows,
                                            RowIndex* spare);
  std::optional<DividedSegment> divide_masks(const KeyedTest& test, Segment rows,
                                             Buffer<RowIndex>& spare);

  Buffer<Key> keys_;
  Buffer<RowMask> sides_;
  std::vector<uint64_t> barred_;  // zero between calls
};

}  // namespace exactgbm
