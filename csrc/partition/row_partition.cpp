#include "partition/row_partition.h"

#include <algorithm>
#include <cmath>

#include "tuning/cost_model.h"

namespace exactgbm {

RowPartition::RowPartition(const Columns& columns, size_t blocks, int threads)
    : columns_(columns),
      blocks_(blocks),
      rows_(columns.rows()),
      segments_(blocks_),
      scratch_(threads) {}

void RowPartition::reserve_nodes(size_t nodes) {
  if (segments_.size() < nodes * blocks_) segments_.resize(nodes * blocks_);
}

size_t RowPartition::count(NodeIndex node) const {
  size_t sum = 0;
  for (size_t block = 0; block < blocks_; ++block) sum += rows(node, block).size();
  return sum;
}

Division RowPartition::divide(NodeIndex node, NodeIndex left, size_t block, const RowTest& test,
                              int thread) {
  const std::span<RowIndex> rows = segment(node, block);
  const Column& column = columns_[test.feature];
  const Division division = column.levels > 0 ? divide_by_level(rows, test, scratch_[thread])
                            : column.thin
                                ? divide_thin(rows, test, scratch_[thread])
                                : divide_by_value(rows, column.by_row, test, scratch_[thread]);
  segment(left, block) = rows.first(division.left_rows);
  segment(left + 1, block) = rows.subspan(division.left_rows);
  return division;
}

Division RowPartition::divide_by_value(std::span<RowIndex> rows, Values values, const RowTest& test,
                                       Scratch& scratch) {
  return partition_kernels().divide(values, test.cut, test.missing_left, rows.data(), rows.size(),
                                    scratch.right_rows.reserve(rows.size()));
}

Division RowPartition::divide_thin(std::span<RowIndex> rows, const RowTest& test,
                                   Scratch& scratch) {
  const Column& column = columns_[test.feature];
  std::vector<double>& values = scratch.thin_values;
  values.resize(columns_.rows(), column.absent);
  if (CostModel::looks_up_thin(rows.size(), column.sorted.size())) {
    for (RowIndex row : rows) values[row] = columns_.table().at(row, test.feature);
    const Division division = divide_by_value(rows, {values.data(), true}, test, scratch);
    for (RowIndex row : rows) values[row] = column.absent;
    return division;
  }
  for (size_t place = 0; place < column.sorted.size(); ++place) {
    values[column.sorted[place].row()] = column.sorted_values[place];
  }
  const Division division = divide_by_value(rows, {values.data(), true}, test, scratch);
  for (SortedEntry entry : column.sorted) values[entry.row()] = column.absent;
  return division;
}

Division RowPartition::divide_by_level(std::span<RowIndex> rows, const RowTest& test,
                                       Scratch& scratch) {
  const Column& column = columns_[test.feature];
  std::vector<uint8_t>& goes_right = scratch.level_right;
  goes_right.resize(std::max<size_t>(goes_right.size(), column.levels + 1));
  const auto mark = [&](bool right) {
    goes_right[0] = right && !test.missing_left;
    for (Category level : test.right_levels) {
      if (level < column.levels) goes_right[level + 1] = right;
    }
  };
  mark(true);
  RowIndex* spare = scratch.right_rows.reserve(rows.size());
  size_t left = 0, right = 0;
  column.by_row.visit([&](const auto* values) {
    for (const RowIndex row : rows) {
      const uint8_t side = goes_right[values[row] >= 0 ? static_cast<int>(values[row]) + 1 : 0];
      rows[left] = spare[right] = row;
      left += 1 - side;
      right += side;
    }
  });
  std::copy_n(spare, right, rows.begin() + left);
  mark(false);
  return {left, -INFINITY, INFINITY};
}

}  // namespace exactgbm
