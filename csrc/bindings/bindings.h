// What the files of the extension module share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <span>

#include "bindings/gil.h"
#include "data/table.h"
#include "runtime/peers.h"
#include "runtime/thread_pool.h"

namespace exactgbm::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

template <class T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

// A table, with the arrays that it looks into.
struct OwnedTable {
  Table table;
  py::tuple arrays;
  std::shared_ptr<const std::vector<ColumnValues>> columns{};
};

// The threads and the fellow shards of one training or one call; Ctrl-C stops its loops. One thread
// uses it at a time.
struct Context {
  Context(int threads, std::shared_ptr<Peers> fellows);

  ThreadPool pool;
  std::shared_ptr<Peers> peers;
};

void bind_runtime(py::module_& module);
void bind_table(py::module_& module);
void bind_tree(py::module_& module);
void bind_model(py::module_& module);
void bind_objective(py::module_& module);
void bind_training(py::module_& module);
void bind_replay(py::module_& module);

}  // namespace exactgbm::bindings
