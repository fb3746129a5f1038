#include "bindings/bindings.h"
#include "grow/trainer.h"
#include "objective/given_gradients.h"
#include "runtime/errors.h"

namespace exactgbm::bindings {
namespace {

// Binds an enum member as one of two names.
template <class Enum>
void def_choice(py::class_<TreeParams>& bound, const char* name, Enum TreeParams::* member,
                std::array<std::string, 2> names) {
  bound.def_property(
      name, [=](const TreeParams& params) { return names[static_cast<int>(params.*member)]; },
      [=](TreeParams& params, const std::string& value) {
        if (value != names[0] && value != names[1]) refuse(name, " cannot be '", value, "'");
        params.*member = static_cast<Enum>(value == names[1]);
      });
}

void bind_params(py::module_& module) {
  py::class_<TreeParams> params(module, "TreeParams");
  params.def(py::init())
      .def_readwrite("eta", &TreeParams::eta)
      .def_readwrite("gamma", &TreeParams::gamma)
      .def_readwrite("reg_lambda", &TreeParams::lambda)
      .def_readwrite("alpha", &TreeParams::alpha)
      .def_readwrite("max_delta_step", &TreeParams::max_delta_step)
      .def_readwrite("min_child_weight", &TreeParams::min_child_weight)
      .def_readwrite("min_child_rows", &TreeParams::min_child_rows)
      .def_readwrite("min_category_rows", &TreeParams::min_category_rows)
      .def_readwrite("max_depth", &TreeParams::max_depth)
      .def_readwrite("max_leaves", &TreeParams::max_leaves)
      .def_readwrite("num_parallel_tree", &TreeParams::num_parallel_tree)
      .def_readwrite("post_prune", &TreeParams::post_prune)
      .def_readwrite("subsample", &TreeParams::subsample)
      .def_readwrite("colsample_bytree", &TreeParams::colsample_bytree)
      .def_readwrite("colsample_bylevel", &TreeParams::colsample_bylevel)
      .def_readwrite("colsample_bynode", &TreeParams::colsample_bynode)
      .def_readwrite("feature_weights", &TreeParams::feature_weights)
      .def_readwrite("seed", &TreeParams::seed)
      .def_readwrite("monotone_constraints", &TreeParams::monotone_constraints)
      .def_readwrite("interaction_constraints", &TreeParams::interaction_constraints);
  def_choice(params, "grow_policy", &TreeParams::grow_policy, {"depthwise", "lossguide"});
  def_choice(params, "sampling_method", &TreeParams::sampling_method,
             {"uniform", "gradient_based"});
  def_choice(params, "split_search", &TreeParams::split_search, {"bounded", "enumerate"});
}

std::unique_ptr<Trainer> make_trainer(
    Columns& columns, Context& context,
    const std::vector<std::pair<uint64_t, uint64_t>>& row_ranges) {
  std::vector<RowRange> ranges;
  for (const auto& [first, count] : row_ranges) ranges.push_back({first, count});
  const ReleasedGil released;
  return std::make_unique<Trainer>(columns, context.pool, *context.peers, std::move(ranges));
}

std::span<double> margins_of(Array<double>& margins, size_t rows) {
  if (margins.ndim() != 2 || static_cast<size_t>(margins.shape(1)) != rows) {
    refuse("margins must have the shape (outputs, ", rows, ")");
  }
  return {margins.mutable_data(), static_cast<size_t>(margins.size())};
}

std::vector<Tree> boost(Trainer& trainer, const TreeParams& params, int round,
                        Array<double>& margins, Objective& objective) {
  const std::span<double> values = margins_of(margins, trainer.rows());
  const size_t outputs = margins.shape(0);
  const ReleasedGil released;
  return trainer.boost(params, round, values, outputs, objective);
}

std::vector<Tree> boost_custom(Trainer& trainer, const TreeParams& params, int round,
                               Array<double>& margins, const Array<double>& g,
                               const Array<double>& h) {
  GivenGradients given(view(g), view(h));
  return boost(trainer, params, round, margins, given);
}

// `allocate` takes a number of bytes and returns an array of them, which it keeps alive.
Storage storage_from(const py::object& allocate) {
  if (allocate.is_none()) return {};
  return Storage([allocate = py::handle(allocate)](size_t bytes) -> void* {
    const RetakenGil gil;
    auto array = call_python(py::reinterpret_borrow<py::object>(allocate), py::int_(bytes))
                     .cast<py::array>();
    if (static_cast<size_t>(array.nbytes()) < bytes) refuse("too few bytes were allocated");
    return array.mutable_data();
  });
}

py::dict stats(const Trainer& trainer) {
  using namespace py::literals;
  const SearchStats counts = trainer.stats();
  return py::dict("bins_pruned"_a = counts.bins_pruned, "bins_refined"_a = counts.bins_refined,
                  "rows_refined"_a = counts.rows_refined, "refills"_a = counts.refills);
}

}  // namespace

void bind_training(py::module_& module) {
  bind_params(module);
  const auto make_columns = [](const OwnedTable& owned, const std::vector<Category>& levels,
                               Context& context, const py::object& allocate) {
    Storage storage = storage_from(allocate);
    const ReleasedGil released;
    return std::make_unique<Columns>(owned.table, levels, context.pool, std::move(storage),
                                     context.peers.get());
  };
  const auto of_copy = [](std::shared_ptr<TableCopy> copy, const std::vector<Category>& levels,
                          Context& context) {
    const ReleasedGil released;
    return std::make_unique<Columns>(std::move(copy), levels, context.pool);
  };
  py::class_<Columns>(module, "Columns")
      .def_static("of_copy", of_copy, py::arg("copy").none(false), py::arg("levels"),
                  py::arg("context"))
      .def(py::init(make_columns), py::arg("table"), py::arg("levels"), py::arg("context"),
           py::arg("allocate") = py::none(), py::keep_alive<1, 2>(), py::keep_alive<1, 5>());
  py::class_<Trainer>(module, "Trainer")
      .def(py::init(&make_trainer), py::arg("columns"), py::arg("context"),
           py::arg("row_ranges") = py::tuple(), py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def("boost", &boost, py::arg("params"), py::arg("round"), py::arg("margins").noconvert(),
           py::arg("objective"))
      .def("boost_custom", &boost_custom, py::arg("params"), py::arg("round"),
           py::arg("margins").noconvert(), py::arg("g"), py::arg("h"))
      .def("stats", &stats);
}

}  // namespace exactgbm::bindings
