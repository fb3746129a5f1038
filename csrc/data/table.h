#pragma once

#include <cstddef>
#include <cstdint>

#include "data/types.h"

namespace exactgbm {

// Floats or doubles that somebody else owns.
struct Values {
  const void* data = nullptr;
  bool is_double = false;

  const float* floats() const { return static_cast<const float*>(data); }
  const double* doubles() const { return static_cast<const double*>(data); }
  double operator[](ptrdiff_t i) const { return is_double ? doubles()[i] : floats()[i]; }
  Values from(ptrdiff_t i) const {
    return is_double ? Values{doubles() + i, true} : Values{floats() + i, false};
  }
  // Calls `function` with the pointer of the right type.
  template <class Function>
  decltype(auto) visit(const Function& function) const {
    return is_double ? function(doubles()) : function(floats());
  }
};

// Items at a fixed distance from each other.
template <class Value>
struct Strided {
  using Item = Value;

  const Value* first;
  ptrdiff_t stride;

  const Value& operator[](size_t row) const { return first[static_cast<ptrdiff_t>(row) * stride]; }
};

// A dense column's value for each row.
struct ColumnValues {
  Values first;
  ptrdiff_t stride = 1;

  double operator[](size_t row) const { return first[static_cast<ptrdiff_t>(row) * stride]; }
  // Calls `function` with a Strided of the right type.
  template <class Function>
  decltype(auto) visit(const Function& function) const {
    return first.is_double ? function(Strided<double>{first.doubles(), stride})
                           : function(Strided<float>{first.floats(), stride});
  }
};

// A view of the features, dense or in compressed sparse rows. NaN is missing, and a categorical
// feature holds its level's number.
struct Table {
  size_t rows = 0;
  FeatureIndex features = 0;
  Values values;

  // Dense: cell (r, f) is values[r * row_stride + f * feature_stride].
  ptrdiff_t row_stride = 0, feature_stride = 0;
  // Or else, without `values`, each column lies by itself and has its own type.
  const ColumnValues* columns = nullptr;

  // Sparse: row r has the entries from row_starts[r] to row_starts[r + 1], by ascending feature.
  const int64_t* row_starts = nullptr;
  const FeatureIndex* entry_features = nullptr;
  double absent = 0;  // the value of every other cell: 0 or NaN

  bool is_sparse() const { return row_starts != nullptr; }
  size_t stored_cells() const { return is_sparse() ? row_starts[rows] : rows * features; }
  double at(size_t row, FeatureIndex feature) const;
  // Dense only.
  ColumnValues column(FeatureIndex feature) const {
    if (columns) return columns[feature];
    return {values.from(rows ? feature * feature_stride : 0), row_stride};
  }

  // Sparse: calls visit(feature, value) for a row's entries, except those that equal `absent`.
  template <class Visit>
  void for_each_entry(size_t row, const Visit& visit) const {
    for (int64_t entry = row_starts[row]; entry < row_starts[row + 1]; ++entry) {
      const double value = values[entry];
      if (absent == absent ? value != absent : value == value) visit(entry_features[entry], value);
    }
  }
};

}  // namespace exactgbm
