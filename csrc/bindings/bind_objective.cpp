#include <cstring>
#include <optional>

#include "bindings/bindings.h"
#include "objective/catalog.h"
#include "objective/expectile.h"
#include "objective/lambdamart.h"
#include "objective/metric.h"
#include "objective/quantile.h"
#include "runtime/errors.h"

namespace exactgbm::bindings {
namespace {

using Doubles = std::optional<Array<double>>;
using Indices = std::optional<Array<int64_t>>;

template <class T>
void read(const py::dict& params, const char* name, T& value) {
  if (!params.contains(name) || params[name].is_none()) return;
  try {
    value = params[name].cast<T>();
  } catch (const py::cast_error&) {
    throw py::type_error(std::string(name) + " cannot be " + std::string(py::repr(params[name])));
  }
}

LossParams loss_params(const py::dict& params) {
  LossParams result;
  read(params, "num_class", result.num_class);
  read(params, "scale_pos_weight", result.scale_pos_weight);
  read(params, "huber_slope", result.huber_slope);
  read(params, "quantile_alpha", result.quantile_alpha);
  read(params, "tweedie_variance_power", result.tweedie_variance_power);
  read(params, "max_delta_step", result.max_delta_step);
  read(params, "aft_loss_distribution", result.aft_loss_distribution);
  read(params, "aft_loss_distribution_scale", result.aft_loss_distribution_scale);
  read(params, "lambdarank_num_pair_per_sample", result.lambdarank_num_pair_per_sample);
  read(params, "lambdarank_pair_method", result.lambdarank_pair_method);
  read(params, "lambdarank_normalization", result.lambdarank_normalization);
  read(params, "lambdarank_score_normalization", result.lambdarank_score_normalization);
  read(params, "lambdarank_unbiased", result.lambdarank_unbiased);
  read(params, "lambdarank_bias_norm", result.lambdarank_bias_norm);
  read(params, "ndcg_exp_gain", result.ndcg_exp_gain);
  read(params, "expectile_alpha", result.expectile_alpha);
  read(params, "seed", result.seed);
  return result;
}

template <class T>
std::vector<T> copy_of(const std::optional<Array<T>>& array) {
  std::vector<T> copy(array ? array->size() : 0);
  if (!copy.empty()) std::memcpy(copy.data(), array->py::array::data(), array->nbytes());
  return copy;
}

// The last copy of the result must go while the GIL is held.
SharedNumbers shared(const Doubles& array) {
  if (!array || !array->attr("flags").attr("aligned").cast<bool>()) return copy_of(array);
  return {view(*array), std::make_shared<py::object>(*array)};
}

Labels shared_labels(const std::optional<py::array>& given) {
  if (!given) return {};
  const bool is_narrow = py::isinstance<Array<float>>(*given);
  const py::array array = is_narrow ? *given : Array<double>(*given);
  if (!array.attr("flags").attr("aligned").cast<bool>()) return copy_of(Doubles(*given));
  return {{array.data(), !is_narrow},
          static_cast<size_t>(array.size()),
          std::make_shared<py::object>(array)};
}

// Binds make(leading..., params, targets) as a constructor that takes the targets' arrays.
template <class... Leading, class Class, class Make, class... Names>
void def_constructor(Class& bound, Make make, Names... names) {
  const auto construct = [make](Leading... leading, const py::dict& params, size_t rows,
                                const std::optional<py::array>& label, const Doubles& weight,
                                const Doubles& lower, const Doubles& upper,
                                const Indices& group_starts, const Indices& kept) {
    if (label && label->ndim() != 2) refuse("labels must have the shape (columns, rows)");
    const LossParams settings = loss_params(params);
    Targets targets{.rows = rows,
                    .columns = label ? static_cast<size_t>(label->shape(0)) : 0,
                    .label = shared_labels(label),
                    .weight = shared(weight),
                    .lower = shared(lower),
                    .upper = shared(upper),
                    .group_starts = copy_of(group_starts),
                    .row_names = copy_of(kept)};
    const std::tuple outlive_release{targets.label, targets.weight, targets.lower, targets.upper};
    const ReleasedGil released;
    // As a task, whose sorts Ctrl-C can stop.
    decltype(make(leading..., settings, Targets{})) made;
    Context(1, std::make_shared<Peers>()).pool.run(1, [&](size_t, int) {
      made = make(leading..., settings, std::move(targets));
    });
    return made;
  };
  bound.def(py::init(construct), names..., py::arg("params"), py::arg("rows"),
            py::arg("label") = py::none(), py::arg("weight") = py::none(),
            py::arg("lower") = py::none(), py::arg("upper") = py::none(),
            py::arg("group_starts") = py::none(), py::arg("kept") = py::none());
}

RowBlock block_of(const Array<double>& margins) {
  if (margins.ndim() != 2) refuse("margins must have the shape (outputs, rows)");
  const size_t rows = margins.shape(1);
  return {margins.data(), rows, static_cast<size_t>(margins.shape(0)), rows};
}

void check_margins(const Array<double>& margins, const Loss& loss) {
  const RowBlock block = block_of(margins);
  if (block.outputs == loss.outputs() && block.rows == loss.rows()) return;
  refuse(loss.name(), " expected margins of shape (", loss.outputs(), ", ", loss.rows(), "), got (",
         block.outputs, ", ", block.rows, ")");
}

Workers joined(Loss& loss, Context& context) {
  loss.join(*context.peers);
  return {context.pool, *context.peers};
}

std::vector<double> intercepts(Loss& loss, Context& context) {
  const ReleasedGil released;
  return loss.intercepts(joined(loss, context));
}

// The g and h that fill(pairs, workers) works out.
template <class Fill>
auto filled(Loss& loss, const Array<double>& margins, Context& context, const Fill& fill) {
  check_margins(margins, loss);
  Array<double> g({loss.outputs(), loss.rows()}), h({loss.outputs(), loss.rows()});
  double *to_g = g.mutable_data(), *to_h = h.mutable_data();
  {
    const ReleasedGil released;
    std::vector<GradientPair> pairs(margins.size());
    fill(pairs, joined(loss, context));
    for (const GradientPair& pair : pairs) *to_g++ = pair.g, *to_h++ = pair.h;
  }
  return std::pair(g, h);
}

auto gradients(Loss& loss, const Array<double>& margins, Context& context) {
  return filled(loss, margins, context, [&](std::span<GradientPair> pairs, Workers workers) {
    loss.gradients(view(margins), pairs, workers.pool);
  });
}

py::tuple steady_gradients(Loss& loss, const Array<double>& margins, Context& context) {
  std::vector<double> factors;
  const auto [g, h] =
      filled(loss, margins, context, [&](std::span<GradientPair> pairs, Workers workers) {
        factors = loss.steady_gradients(view(margins), pairs, workers.pool, workers.peers);
      });
  return py::make_tuple(g, h, factors);
}

double total_loss(Loss& loss, const Array<double>& margins, Context& context) {
  check_margins(margins, loss);
  const ReleasedGil released;
  return loss.total(view(margins), joined(loss, context));
}

double refit(const Loss& loss, size_t output, const Array<RowIndex>& rows,
             const Array<double>& margins) {
  check_margins(margins, loss);
  const auto* quantiles = dynamic_cast<const QuantileLoss*>(&loss);
  if (!quantiles) refuse(loss.name(), " does not refit its leaves");
  if (output >= loss.outputs()) refuse("there is no output ", output);
  for (const RowIndex row : view(rows)) {
    if (row >= loss.rows()) refuse("there is no row ", row);
  }
  const ReleasedGil released;
  return quantiles->best_step(output, view(rows),
                              view(margins).subspan(output * loss.rows(), loss.rows()));
}

std::vector<double> learn_position_bias(Loss& loss, const Array<double>& margins,
                                        Context& context) {
  check_margins(margins, loss);
  auto* ranking = dynamic_cast<LambdaMartLoss*>(&loss);
  if (!ranking) refuse(loss.name(), " has no position bias");
  const ReleasedGil released;
  return ranking->learn_position_bias(view(margins), joined(loss, context));
}

double evaluate(const Metric& metric, const Array<double>& margins, Context& context) {
  const RowBlock block = block_of(margins);
  if (block.rows != metric.rows()) refuse("expected ", metric.rows(), " rows, got ", block.rows);
  const ReleasedGil released;
  return metric.evaluate(block, {context.pool, *context.peers});
}

Array<double> transform(const std::string& name, const Array<double>& margins) {
  const Link link = link_of(name);
  const RowBlock block = block_of(margins);
  Array<double> predictions({block.outputs, block.rows});
  double* to = predictions.mutable_data();
  {
    const ReleasedGil released;
    row_kernels().predictions(link, block, to, block.rows);
  }
  return predictions;
}

const char* name_of(Purpose purpose) {
  switch (purpose) {
    case Purpose::kRegression:
      return "regression";
    case Purpose::kBinary:
      return "binary";
    case Purpose::kMulticlass:
      return "multiclass";
    case Purpose::kSurvival:
      return "survival";
    case Purpose::kRanking:
      return "ranking";
  }
  refuse("a purpose has no name");
}

const char* name_of(Link link) {
  switch (link) {
    case Link::kIdentity:
      return "identity";
    case Link::kSigmoid:
      return "sigmoid";
    case Link::kExp:
      return "exp";
    case Link::kStep:
      return "step";
    case Link::kSoftmax:
      return "softmax";
    case Link::kAscending:
      return "ascending";
  }
  refuse("a link has no name");
}

py::dict objective_traits(const std::string& name) {
  const ObjectiveTraits& traits = traits_of(name);
  py::list parameters;
  for (const char* parameter : traits.parameters) {
    if (parameter) parameters.append(parameter);
  }
  return py::dict(
      py::arg("purpose") = name_of(traits.purpose), py::arg("link") = name_of(traits.link),
      py::arg("parameters") = py::tuple(parameters), py::arg("outputs_from") = traits.outputs_from,
      py::arg("predicts_class") = traits.predicts_class,
      py::arg("max_delta_step") = traits.max_delta_step);
}

}  // namespace

void bind_objective(py::module_& module) {
  py::class_<Objective>(module, "_ObjectiveBase");
  py::class_<Loss, Objective> loss(module, "Objective");
  def_constructor<const std::string&>(loss, &make_loss, py::arg("name"));
  loss.def_property_readonly("outputs", &Loss::outputs)
      .def_property_readonly("refits_leaves", &Loss::refits_leaves)
      .def("intercepts", &intercepts, py::arg("context"))
      .def("gradients", &gradients, py::arg("margins"), py::arg("context"))
      .def("steady_gradients", &steady_gradients, py::arg("margins"), py::arg("context"))
      .def("loss", &total_loss, py::arg("margins"), py::arg("context"))
      .def("learn_position_bias", &learn_position_bias, py::arg("margins"), py::arg("context"))
      .def("refit", &refit, py::arg("output"), py::arg("rows"), py::arg("margins"));

  py::class_<Metric> metric(module, "Metric");
  def_constructor<const std::string&, const std::optional<std::string>&>(
      metric, &make_metric, py::arg("name"), py::arg("objective_name"));
  metric.def("evaluate", &evaluate, py::arg("margins"), py::arg("context"));

  module.def("objective_names", &objective_names);
  module.def("objective_traits", &objective_traits, py::arg("name"));
  module.def("metric_names", &metric_names);
  module.def(
      "default_metric",
      [](const std::string& name, const py::dict& params) {
        return default_metric(name, loss_params(params));
      },
      py::arg("name"), py::arg("params"));
  module.def("link", &margin_of, py::arg("name"), py::arg("base_score"));
  module.def("ascending_margins", &ascending_margins, py::arg("predictions"));
  module.def("transform", &transform, py::arg("name"), py::arg("margins"));
}

}  // namespace exactgbm::bindings
