#include "bindings/bindings.h"
#include "grow/refresh.h"
#include "grow/replay.h"
#include "objective/given_gradients.h"

namespace exactgbm::bindings {
namespace {

// A tree, its place in the model, and its output's gradients before its round.
struct ReplayRequest {
  Tree tree;
  TreeParams params;
  TreeDraws draws;
  std::vector<GradientPair> gradients;

  ReplayedTree for_rows(size_t rows) {
    if (gradients.size() != rows) refuse("expected ", rows, " gradients, got ", gradients.size());
    return {tree, params, draws, gradients};
  }
};

ReplayRequest make_request(const Tree& tree, const TreeParams& params, int round, int parallel_tree,
                           const Array<double>& g, const Array<double>& h) {
  ReplayRequest request{tree,
                        params,
                        {params.seed, round, tree.output, parallel_tree},
                        std::vector<GradientPair>(g.size())};
  GivenGradients(view(g), view(h)).copy_to(request.gradients);
  return request;
}

template <class Work>
auto without_gil(const Work& work) {
  const ReleasedGil released;
  return work();
}

// NumPy's own copying would let go of the GIL; see gil.h.
Array<double> array_of(const std::vector<double>& values) {
  Array<double> array(values.size());
  std::ranges::copy(values, array.mutable_data());
  return array;
}

py::tuple arrays(const std::vector<double>& first, const std::vector<double>& second) {
  return py::make_tuple(array_of(first), array_of(second));
}

}  // namespace

void bind_replay(py::module_& module) {
  py::class_<ReplayRequest>(module, "ReplayRequest")
      .def(py::init(&make_request), py::arg("tree"), py::arg("params"), py::arg("round"),
           py::arg("parallel_tree"), py::arg("g"), py::arg("h"));
  const auto make = [](Columns& columns, Context& context) {
    return without_gil([&] { return std::make_unique<Replayer>(columns, context.pool); });
  };
  const auto root = [](Replayer& replayer, ReplayRequest request) {
    const RootSummary found =
        without_gil([&] { return replayer.root(request.for_rows(replayer.rows())); });
    return py::make_tuple(found.cover, found.weight, found.gain);
  };
  const auto audit = [](Replayer& replayer, ReplayRequest request) {
    const NodeGains gains =
        without_gil([&] { return replayer.audit(request.for_rows(replayer.rows())); });
    return arrays(gains.own, gains.best);
  };
  const auto gain_curve = [](Replayer& replayer, ReplayRequest request, NodeIndex node,
                             FeatureIndex feature) {
    const GainCurve curve = without_gil(
        [&] { return replayer.gain_curve(request.for_rows(replayer.rows()), node, feature); });
    return arrays(curve.thresholds, curve.gains);
  };
  py::class_<Replayer>(module, "Replayer")
      .def(py::init(make), py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def("root", root)
      .def("audit", audit)
      .def("gain_curve", gain_curve);
  const auto refresh = [](Tree tree, const Array<NodeIndex>& leaves, const Array<double>& g,
                          const Array<double>& h, const TreeParams& params, bool changes_values) {
    return without_gil(
        [&] { return refreshed(tree, view(leaves), view(g), view(h), params, changes_values); });
  };
  module.def("refreshed", refresh);
  module.def("pruned", &pruned);
}

}  // namespace exactgbm::bindings
