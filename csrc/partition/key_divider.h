#pragma once

#include <optional>
#include <span>

#include "data/codes.h"
#include "partition/key_kernels.h"
#include "partition/partition_kernels.h"

namespace exactgbm {

// Divides rows by their keys, for one thread. It reads the values only of the rows that have the
// key of the cut, or of one of its two neighbours among the rows' values.
class KeyDivider {
 public:
  // Like PartitionKernels::divide. Does nothing if the keys leave too many rows undecided.
  std::optional<Division> divide(const CodedColumn& coded, SeatedValues values, double cut,
                                 bool missing_left, std::span<RowIndex> rows, RowIndex* spare);

 private:
  Buffer<Key> keys_;
};

}  // namespace exactgbm
