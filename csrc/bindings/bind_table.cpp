#include <limits>

#include "bindings/bindings.h"
#include "data/table_copy.h"
#include "data/transpose.h"
#include "runtime/errors.h"

namespace exactgbm::bindings {
namespace {

Values values_of(const py::array& array) {
  const bool is_double = py::isinstance<py::array_t<double>>(array);
  if (!is_double && !py::isinstance<py::array_t<float>>(array)) {
    throw py::type_error("a table holds float32 or float64 values");
  }
  if (!array.attr("flags").attr("aligned").cast<bool>()) refuse("a table's values must be aligned");
  return {array.data(), is_double};
}

OwnedTable dense_table(const py::array& values) {
  if (values.ndim() != 2) refuse("a dense table has two dimensions");
  if (values.shape(1) > std::numeric_limits<FeatureIndex>::max()) refuse("too many features");
  const Table table{.rows = static_cast<size_t>(values.shape(0)),
                    .features = static_cast<FeatureIndex>(values.shape(1)),
                    .values = values_of(values),
                    .row_stride = values.strides(0) / values.itemsize(),
                    .feature_stride = values.strides(1) / values.itemsize()};
  return {table, py::make_tuple(values)};
}

OwnedTable table_of_columns(const std::vector<py::array>& arrays) {
  if (arrays.empty()) refuse("a table needs a column");
  if (arrays.size() > std::numeric_limits<FeatureIndex>::max()) refuse("too many features");
  auto columns = std::make_shared<std::vector<ColumnValues>>();
  for (const py::array& array : arrays) {
    if (array.ndim() != 1 || array.size() != arrays[0].size()) {
      refuse("the columns of a table must be vectors of one length");
    }
    columns->push_back({values_of(array), array.strides(0) / array.itemsize()});
  }
  const Table table{.rows = static_cast<size_t>(arrays[0].size()),
                    .features = static_cast<FeatureIndex>(arrays.size()),
                    .values = {},
                    .columns = columns->data()};
  return {table, py::tuple(py::cast(arrays)), columns};
}

void check_sparse(const Table& table, int64_t entries) {
  for (size_t row = 0; row < table.rows; ++row) {
    const int64_t begin = table.row_starts[row], end = table.row_starts[row + 1];
    if (begin < 0 || end < begin || end > entries) {
      refuse("the sparse matrix has a bad index pointer in row ", row);
    }
    FeatureIndex previous = -1;
    for (int64_t entry = begin; entry < end; ++entry) {
      const FeatureIndex feature = table.entry_features[entry];
      if (feature <= previous || feature >= table.features) {
        refuse("the sparse matrix has a bad column index in row ", row);
      }
      previous = feature;
    }
  }
}

OwnedTable sparse_table(const Array<int64_t>& row_starts, const Array<FeatureIndex>& entry_features,
                        const py::array& values, FeatureIndex features, double absent) {
  if (row_starts.size() == 0 || values.ndim() != 1 || !(values.flags() & py::array::c_style) ||
      values.size() != entry_features.size()) {
    refuse("the arrays of the sparse matrix do not fit each other");
  }
  const Table table{.rows = static_cast<size_t>(row_starts.size() - 1),
                    .features = features,
                    .values = values_of(values),
                    .row_starts = row_starts.data(),
                    .entry_features = entry_features.data(),
                    .absent = absent};
  check_sparse(table, values.size());
  return {table, py::make_tuple(row_starts, entry_features, values)};
}

py::array copied_by_column(const py::array& values, Context& context) {
  const Table table = dense_table(values).table;
  const py::ssize_t size = values.itemsize();
  py::array copy(values.dtype(), {values.shape(0), values.shape(1)},
                 {size, size * values.shape(0)});
  void* columns = copy.mutable_data();
  {
    const ReleasedGil released;
    copy_by_column(table, columns, context.pool);
  }
  return copy;
}

std::shared_ptr<TableCopy> make_copy(const py::array& values, Context& context) {
  const Table table = dense_table(values).table;
  const ReleasedGil released;
  return std::make_shared<TableCopy>(table, context.pool);
}

py::list expand_copy(TableCopy& copy, Context& context) {
  using Floats = TableCopy::Floats;
  std::vector<Floats> columns;
  {
    const ReleasedGil released;
    columns = copy.expand(context.pool);
  }
  py::list arrays;
  for (const Floats& floats : columns) {
    const py::capsule owner(new Floats(floats),
                            [](void* own) { delete static_cast<Floats*>(own); });
    arrays.append(Array<float>(floats->size(), floats->data(), owner));
  }
  return arrays;
}

}  // namespace

void bind_table(py::module_& module) {
  module.def("copied_by_column", &copied_by_column);
  py::class_<TableCopy, std::shared_ptr<TableCopy>>(module, "TableCopy")
      .def(py::init(&make_copy), py::arg("values"), py::arg("context"))
      .def_property_readonly("shrunk_columns", &TableCopy::shrunk_columns)
      .def("expand", &expand_copy, py::arg("context"));
  py::class_<OwnedTable>(module, "Table")
      .def_static("dense", &dense_table, py::arg("values"))
      .def_static("of_columns", &table_of_columns, py::arg("columns"))
      .def_static("sparse", &sparse_table, py::arg("row_starts"), py::arg("entry_features"),
                  py::arg("values"), py::arg("features"), py::arg("absent"))
      .def_property_readonly("rows", [](const OwnedTable& owned) { return owned.table.rows; })
      .def_property_readonly("features",
                             [](const OwnedTable& owned) { return owned.table.features; });
}

}  // namespace exactgbm::bindings
