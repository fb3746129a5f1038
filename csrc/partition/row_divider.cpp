#include "partition/row_divider.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "tuning/cost_model.h"

namespace exactgbm {

DividedSegment RowDivider::divide(Segment rows, const RowTest& test, SeatedValues values) {
  const Column& column = columns_[test.feature];
  if (test.keyed && (test.prefers_keys || values.remainders)) {
    const KeyedTest keyed{*test.keyed, values, test.cut, test.missing_left};
    if (const auto divided = by_keys_.divide(keyed, rows, right_rows_)) return *divided;
  }
  rows.unmask(right_rows_);
  const std::span<RowIndex> list = rows.list();
  assert(std::ranges::is_sorted(list));
  return DividedSegment::of_list(list, column.levels > 0 ? divide_by_level(list, values, test)
                                       : column.thin     ? divide_thin(list, test)
                                                         : divide_by_value(list, values, test));
}

Division RowDivider::divide_by_value(std::span<RowIndex> rows, SeatedValues values,
                                     const RowTest& test) {
  return partition_kernels().divide(values, test.cut, test.missing_left, rows.data(), rows.size(),
                                    right_rows_.reserve(rows.size()));
}

Division RowDivider::divide_thin(std::span<RowIndex> rows, const RowTest& test) {
  const Column& column = columns_[test.feature];
  if (rows.empty() || rows.back() - rows.front() >= most_span_ ||
      CostModel::looks_up_thin(rows.size(), column.sorted.size())) {
    return divide_looked_up(rows, test);
  }
  // Entries outside the span all go to the one place after it.
  const RowIndex first = rows.front(), span = rows.back() - first + 1;
  const auto place_of = [&](SortedEntry entry) { return std::min(entry.row() - first, span); };
  std::vector<double>& values = thin_values_;
  values.resize(most_span_ + 1, column.absent);
  for (size_t place = 0; place < column.sorted.size(); ++place) {
    values[place_of(column.sorted[place])] = column.sorted_values[place];
  }
  for (RowIndex& row : rows) row -= first;
  const Division division = divide_by_value(rows, {{{values.data(), true}}}, test);
  for (RowIndex& row : rows) row += first;
  for (SortedEntry entry : column.sorted) values[place_of(entry)] = column.absent;
  return division;
}

Division RowDivider::divide_looked_up(std::span<RowIndex> rows, const RowTest& test) {
  Division division{0, -INFINITY, INFINITY};
  RowIndex* spare = right_rows_.reserve(rows.size());
  size_t right = 0;
  for (const RowIndex row : rows) {
    const double x = columns_.table().at(row, test.feature);
    if (x <= test.cut) division.highest_left = std::max(division.highest_left, x);
    if (x > test.cut) division.lowest_right = std::min(division.lowest_right, x);
    const bool goes_left = std::isnan(x) ? test.missing_left : x <= test.cut;
    (goes_left ? rows[division.left_rows++] : spare[right++]) = row;
  }
  std::copy_n(spare, right, rows.begin() + division.left_rows);
  return division;
}

Division RowDivider::divide_by_level(std::span<RowIndex> rows, SeatedValues levels,
                                     const RowTest& test) {
  const Column& column = columns_[test.feature];
  std::vector<uint8_t>& goes_right = level_right_;
  goes_right.resize(std::max<size_t>(goes_right.size(), column.levels + 1));
  const auto mark = [&](bool right) {
    goes_right[0] = right && !test.missing_left;
    for (Category level : test.right_levels) {
      if (level < column.levels) goes_right[level + 1] = right;
    }
  };
  mark(true);
  RowIndex* spare = right_rows_.reserve(rows.size());
  size_t left = 0, right = 0;
  levels.visit([&](const auto values) {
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
