// Each call takes its slice of the forest while it holds the GIL, so others may append meanwhile.
#include "bindings/bindings.h"
#include "bindings/row_entry.h"
#include "model/background_shap.h"
#include "model/plain_predict.h"
#include "model/predictor.h"
#include "model/shap.h"
#include "objective/link.h"
#include "runtime/errors.h"

namespace exactgbm::bindings {
namespace {

// Keeps the predictor of the trees last asked for. The GIL guards it.
class CachingForest : public Forest {
 public:
  using Forest::Forest;

  std::shared_ptr<const Predictor> predictor(int64_t begin, int64_t end) {
    const Key key{begin, end, all().round_to_float32};
    if (!predictor_ || key != key_) {
      predictor_ = std::make_shared<const Predictor>(slice(begin, end));
      key_ = key;
    }
    return predictor_;
  }

 private:
  using Key = std::tuple<int64_t, int64_t, bool>;

  Key key_;
  std::shared_ptr<const Predictor> predictor_;
};

std::vector<Tree> copy_trees(const CachingForest& forest) {
  std::vector<Tree> trees;
  for (const auto& tree : forest.all().trees) trees.push_back(*tree);
  return trees;
}

PredictMethod parse_method(const std::string& name) {
  if (name == "fastest") return PredictMethod::kFastest;
  if (name == "plain") return PredictMethod::kPlain;
  if (name == "walk") return PredictMethod::kWalk;
  if (name == "codes") return PredictMethod::kCodes;
  refuse("unknown prediction method '", name, "'");
}

void add_margins(CachingForest& forest, const OwnedTable& data, Array<double> margins,
                 int64_t begin, int64_t end, Context& context, const std::string& method) {
  const int outputs = forest.all().outputs;
  if (margins.ndim() != 2 || margins.shape(0) != outputs ||
      static_cast<size_t>(margins.shape(1)) != data.table.rows) {
    refuse("the margins must have the shape (", outputs, ", ", data.table.rows, ")");
  }
  double* sums = margins.mutable_data();
  const std::shared_ptr<const Predictor> predictor = forest.predictor(begin, end);
  const ReleasedGil released;
  predictor->add_margins(data.table, sums, context.pool, parse_method(method));
}

Array<NodeIndex> leaves(const CachingForest& forest, const OwnedTable& data, int64_t begin,
                        int64_t end, Context& context) {
  const Ensemble ensemble = forest.slice(begin, end);
  Array<NodeIndex> result({data.table.rows, ensemble.trees.size()});
  NodeIndex* written = result.mutable_data();
  {
    const ReleasedGil released;
    find_leaves(ensemble, data.table, written, context.pool);
  }
  return result;
}

template <ShapOrder kOrder>
Array<double> shapley_values(const CachingForest& forest, const OwnedTable& data, int64_t begin,
                             int64_t end, Context& context) {
  const Ensemble ensemble = forest.slice(begin, end);
  std::vector<size_t> shape{data.table.rows, static_cast<size_t>(ensemble.outputs)};
  shape.resize(kOrder == ShapOrder::kPairs ? 4 : 3, static_cast<size_t>(ensemble.features) + 1);
  Array<double> result = call_python(py::module_::import("numpy").attr("zeros"), py::cast(shape));
  double* written = result.mutable_data();
  {
    const ReleasedGil released;
    explain(ensemble, data.table, kOrder, written, context.pool);
  }
  return result;
}

// A table, its margins and its predictions.
using RowsWithOutputs = std::tuple<const OwnedTable*, Array<double>, Array<double>>;

Array<double> values_against(const CachingForest& forest, const RowsWithOutputs& rows,
                             const RowsWithOutputs& background, bool rescales, bool is_softmax,
                             int64_t begin, int64_t end, Context& context) {
  const Ensemble ensemble = forest.slice(begin, end);
  const auto checked = [&](const RowsWithOutputs& given) -> ExplainedRows {
    const auto& [owned, margins, predictions] = given;
    const size_t size = owned ? ensemble.outputs * owned->table.rows : 0;
    if (!owned || view(margins).size() != size || view(predictions).size() != size) {
      refuse("expected a table, with a margin and a prediction for each row and output");
    }
    return {owned->table, margins.data(), predictions.data()};
  };
  const ExplainedRows own = checked(rows), others = checked(background);
  const py::tuple shape = py::make_tuple(own.table.rows, ensemble.outputs, ensemble.features);
  Array<double> result = call_python(py::module_::import("numpy").attr("zeros"), shape);
  double* written = result.mutable_data();
  const Rescaling link = is_softmax ? Rescaling::kSoftmax : Rescaling::kSigmoid;
  {
    const ReleasedGil released;
    explain_against(ensemble, own, others, rescales ? link : Rescaling::kNone, written,
                    context.pool);
  }
  return result;
}

struct RowModel : RowEntry {
  std::shared_ptr<const Predictor> predictor;
  std::vector<double> intercepts;
  Link link;
  std::vector<size_t> ascending;  // outputs whose predictions are to be sorted into this order
};

void predict_row(const RowEntry* entry, const double* row, double* predictions) {
  const auto& model = *static_cast<const RowModel*>(entry);
  std::copy(model.intercepts.begin(), model.intercepts.end(), predictions);
  model.predictor->walker().add_row(row, predictions);
  apply_link(model.link, predictions, model.intercepts.size());
  const std::vector<size_t>& order = model.ascending;
  for (size_t next = 1; next < order.size(); ++next) {
    for (size_t i = next; i > 0 && predictions[order[i]] < predictions[order[i - 1]]; --i) {
      std::swap(predictions[order[i]], predictions[order[i - 1]]);
    }
  }
}

py::capsule row_entry(CachingForest& forest, int64_t begin, int64_t end,
                      std::vector<double> intercepts, const std::optional<std::string>& objective,
                      std::vector<size_t> ascending) {
  for (const size_t output : ascending) {
    if (output >= intercepts.size()) refuse("there is no output ", output);
  }
  if (std::ssize(intercepts) != forest.all().outputs) {
    refuse("a model of ", forest.all().outputs, " outputs cannot have ", intercepts.size(),
           " intercepts");
  }
  const Link link = objective ? link_of(*objective) : Link::kIdentity;
  RowEntry* entry = new RowModel{{predict_row},
                                 forest.predictor(begin, end),
                                 std::move(intercepts),
                                 link,
                                 std::move(ascending)};
  return {entry, EXACTGBM_ROW_ENTRY_CAPSULE,
          [](void* owned) { delete static_cast<RowModel*>(static_cast<RowEntry*>(owned)); }};
}

}  // namespace

void bind_model(py::module_& module) {
  using py::arg;
  using Self = const CachingForest&;
  py::class_<CachingForest>(module, "Forest")
      .def(py::init<int64_t, int64_t>(), arg("features"), arg("outputs"))
      .def_property_readonly("features", [](Self forest) { return forest.all().features; })
      .def_property_readonly("outputs", [](Self forest) { return forest.all().outputs; })
      .def_property(
          "round_to_float32", [](Self forest) { return forest.all().round_to_float32; },
          &CachingForest::set_round_to_float32)
      .def("__len__", [](Self forest) { return forest.all().trees.size(); })
      .def("append", &CachingForest::append, arg("trees"))
      .def("trees", &copy_trees)
      .def("add_margins", &add_margins, arg("table"), arg("margins").noconvert(), arg("begin"),
           arg("end"), arg("context"), arg("method") = "fastest")
      .def("leaves", &leaves, arg("table"), arg("begin"), arg("end"), arg("context"))
      .def("contributions", &shapley_values<ShapOrder::kFeatures>, arg("table"), arg("begin"),
           arg("end"), arg("context"))
      .def("interactions", &shapley_values<ShapOrder::kPairs>, arg("table"), arg("begin"),
           arg("end"), arg("context"))
      .def("contributions_against", &values_against, arg("rows"), arg("background"),
           arg("rescales"), arg("is_softmax"), arg("begin"), arg("end"), arg("context"))
      .def("row_entry", &row_entry, arg("begin"), arg("end"), arg("intercepts"), arg("objective"),
           arg("ascending") = py::tuple());
}

}  // namespace exactgbm::bindings
