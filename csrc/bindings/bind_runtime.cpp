#include "bindings/bindings.h"
#include "runtime/simd.h"
#include "runtime/simulation.h"
#include "tuning/cost_model.h"

namespace exactgbm::bindings {
namespace {

void raise_pending_signal() {
  const RetakenGil gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// Shards that a Python object connects. It has `rank`, `size`, `sum(array)` and `gather(array)`.
// The arrays are lent for the call only.
class PythonPeers : public Peers {
 public:
  explicit PythonPeers(py::object link)
      : link_(std::move(link)),
        rank_(link_.attr("rank").cast<int>()),
        size_(link_.attr("size").cast<int>()) {}

  int own_index() const override { return rank_; }
  int shards() const override { return size_; }

  void sum(std::span<double> values) override {
    if (values.empty()) return;
    const RetakenGil gil;
    call_python(link_.attr("sum"),
                Array<double>(values.size(), values.data(), /*base=*/py::none()));
  }

  void gather(std::string_view message, const Reader& read) override {
    const RetakenGil gil;
    const Array<uint8_t> own(message.size(), reinterpret_cast<const uint8_t*>(message.data()),
                             /*base=*/py::none());
    for (const py::handle each : call_python(link_.attr("gather"), own)) {
      const py::buffer_info bytes = py::reinterpret_borrow<py::buffer>(each).request();
      read({static_cast<const char*>(bytes.ptr), static_cast<size_t>(bytes.size * bytes.itemsize)});
    }
  }

 private:
  py::object link_;
  int rank_, size_;
};

}  // namespace

Context::Context(int threads, std::shared_ptr<Peers> fellows)
    : pool(threads, raise_pending_signal), peers(std::move(fellows)) {}

void bind_runtime(py::module_& module) {
  // pybind11 looks NumPy up on first use, without the GIL and under a lock. Later, an exit or a
  // fork could meet another thread there.
  py::dtype::of<double>();
  py::class_<Context>(module, "Context")
      .def(py::init([](int threads, const py::object& link) {
             return std::make_unique<Context>(threads, link.is_none()
                                                           ? std::make_shared<Peers>()
                                                           : std::make_shared<PythonPeers>(link));
           }),
           py::arg("threads"), py::arg("peers") = py::none())
      .def_property_readonly("shared_seconds",
                             [](const Context& context) { return context.pool.shared_seconds(); });
  module.def("count_teams", [](int threads, size_t trainings, size_t cells) {
    return CostModel(threads, 1).teams(trainings, cells);
  });
  module.def("simulate_threads", &simulate_threads);
  module.def("simulated_seconds", [] {
    return std::chrono::duration<double>(simulated_now().time_since_epoch()).count();
  });
  module.def("active_simd", [] { return simd_name(active_simd()); });
  module.def("force_simd", &force_simd);
  module.def("supported_simd", &supported_simd);
}

}  // namespace exactgbm::bindings
