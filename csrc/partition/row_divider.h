#pragma once

#include <span>
#include <vector>

#include "data/columns.h"
#include "partition/key_divider.h"
#include "runtime/system/processor.h"

namespace exactgbm {

// Which rows a split sends left.
struct RowTest {
  FeatureIndex feature;
  double cut;  // x <= cut goes left; NaN sends every present value right
  bool missing_left;
  std::span<const Category> right_levels;  // of a categorical feature, ascending
  const CodedColumn* keyed = nullptr;      // the feature's column, if it has keys
  bool prefers_keys = false;

  // For a node of this many rows and masks. `column` is null if it has no keys.
  void offer_keys(const CodedColumn* column, size_t rows, size_t masks, size_t table_rows) {
    keyed = column;
    prefers_keys = CostModel::uses_keys(rows, masks, table_rows);
  }
};

// Divides segments for one thread.
class alignas(kCacheLine) RowDivider {
 public:
  // Its scratch memory is in proportion to one of this many blocks of rows.
  RowDivider(const Columns& columns, size_t blocks)
      : columns_(columns), most_span_(columns.rows() / blocks + 1) {}

  // The children take over the segment's room.
  DividedSegment divide(Segment rows, const RowTest& test, SeatedValues values);

 private:
  Division divide_by_value(std::span<RowIndex> rows, SeatedValues values, const RowTest& test);
  Division divide_thin(std::span<RowIndex> rows, const RowTest& test);
  Division divide_looked_up(std::span<RowIndex> rows, const RowTest& test);
  Division divide_by_level(std::span<RowIndex> rows, SeatedValues values, const RowTest& test);

  const Columns& columns_;
  size_t most_span_;
  KeyDivider by_keys_;
  Buffer<RowIndex> right_rows_;
  std::vector<double> thin_values_;   // by row, from the first; `absent` between calls
  std::vector<uint8_t> level_right_;  // by level + 1, after missing; zero between calls
};

}  // namespace exactgbm
