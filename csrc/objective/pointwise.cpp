#include "objective/pointwise.h"

#include <cmath>

#include "objective/row_kernels.h"
#include "runtime/errors.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// Labels that are all 0, or all 1, have their best margin at infinity. Start this far short of it.
constexpr double kLeastMean = 1e-6;
// Each step shrinks the loss, and trees correct what is left.
constexpr int kHuberSteps = 10;
// A row that is fitted already may overshoot by this share of a typical residual.
constexpr double kHuberWidth = 0.25;

std::vector<double> parameters_of(Formula formula, const LossParams& params) {
  if (formula == Formula::kPinball) return params.quantile_alpha;
  if (formula == Formula::kAbsolute) return {0.5};  // the quantile that refits its leaves
  if (formula == Formula::kPseudoHuber) return {params.huber_slope};
  if (formula == Formula::kTweedie) return {params.tweedie_variance_power};
  if (formula == Formula::kPoisson) return {formulas::capped_exp(params.max_delta_step)};
  return {0};
}

}  // namespace

PointwiseLoss::PointwiseLoss(std::string name, Targets targets, const LossParams& params,
                             Formula formula, Domain domain)
    : Loss(std::move(name), std::move(targets)), formula_(formula) {
  targets_.weigh_rows();
  targets_.check_labels(domain, name_);
  const std::vector<double> parameters = parameters_of(formula, params);
  if (parameters.empty()) refuse(name_, " needs quantile_alpha");
  if (parameters.size() > 1) targets_.require_one_column(name_ + " with several quantiles");
  for (size_t column = 0; column < targets_.columns; ++column) {
    for (const double parameter : parameters) {
      outputs_.push_back({targets_.column(column), weights_from(targets_), parameter});
    }
  }
  const bool has_positives =
      formula == Formula::kLogistic || formula == Formula::kSquared || formula == Formula::kGamma;
  if (has_positives && params.scale_pos_weight != 1)
    scale_positive_weights(params.scale_pos_weight);
}

void PointwiseLoss::scale_positive_weights(double factor) {
  positives_scaled_ = true;
  scaled_weights_.resize(outputs() * rows());
  for (size_t k = 0; k < outputs(); ++k) {
    double* weights = scaled_weights_.data() + k * rows();
    for (size_t row = 0; row < rows(); ++row) {
      weights[row] = targets_.weight_of(row) * (outputs_[k].labels[row] == 1 ? factor : 1);
    }
    outputs_[k].weights = weights;
  }
}

// The squared mean of the residuals' roots, which outliers hardly move.
double PointwiseLoss::typical_residual(const Output& output, const double* margins,
                                       Workers workers) const {
  const auto root = [&](size_t row) {
    return math::sqrt(math::abs(margins[row] - output.labels[row]));
  };
  const double mean = weighted_sum(rows(), output.weights, workers, root).mean(name_);
  return math::max(mean * mean, 0x1p-1022);
}

// For counts, a small H means few events, and min_child_weight is right to object. Labels that all
// lie below 1 are no counts, and their h is small only because of their unit.
double PointwiseLoss::lift_of_rates(const Output& output, Workers workers) {
  const auto counts = [&](size_t row) -> double { return output.labels[row] >= 1; };
  if (weighted_sum(rows(), output.weights, workers, counts).sum > 0) return 1;
  const double mean = mean_label(output, workers);
  const double power = formula_ == Formula::kTweedie ? output.parameter : 1;
  return mean > 0 ? lift(math::exp((2 - power) * math::log(mean)), workers) : 1;
}

Steadying PointwiseLoss::steadying(Output& output, const double* margins, Workers workers) {
  Steadying by{output.parameter};
  const auto moment = [&](int power, const auto& term) {
    const auto raised = [&](size_t row) {
      const double size = math::min(math::abs(term(row)), steady::kLargestMargin);
      return power == 1 ? size : size * size * (power == 2 ? 1 : size);
    };
    return weighted_sum(rows(), output.weights, workers, raised).mean(name_);
  };
  if (refits_leaves()) {
    by.width = typical_residual(output, margins, workers);
  } else if (formula_ == Formula::kSquaredLog) {
    // The rows with the largest margins have the least h, so they count most.
    const auto size = [&](size_t row) { return math::max(margins[row] + 1, 1.0); };
    by.scale = lift(moment(1, size) / moment(3, size), workers);
    by.least_h = workable_curvature(workers);
  } else if (formula_ == Formula::kPseudoHuber) {
    const double slope = output.parameter;
    const auto residual = [&](size_t row) { return (margins[row] - output.labels[row]) / slope; };
    by.width = math::max(kHuberWidth * typical_residual(output, margins, workers), slope);
    by.scale = lift(1 / math::sqrt(moment(2, residual)), workers);
    by.least_h = workable_curvature(workers);
  } else if (formula_ == Formula::kPoisson || formula_ == Formula::kTweedie) {
    if (!output.lift_of_rates) output.lift_of_rates = lift_of_rates(output, workers);
    by.scale = *output.lift_of_rates;
  }
  return by;
}

template <class Kernel, class Settings>
void PointwiseLoss::run_kernel(Kernel kernel, Settings settings, size_t index,
                               const double* margins, GradientPair* pairs, ThreadPool& pool) const {
  const Output& output = outputs_[index];
  pool.run_ranges(rows(), tuning::kGradientGrain, [&](size_t begin, size_t end, int) {
    as_doubles(output.labels, begin, end, [&](size_t row, size_t count, const double* labels) {
      const size_t first = index * rows() + row;
      kernel(formula_, settings, margins + first, labels,
             output.weights ? output.weights + row : nullptr, count, pairs + first);
    });
  });
}

void PointwiseLoss::differentiate(const double* margins, GradientPair* pairs,
                                  ThreadPool& pool) const {
  Peers alone;  // shards train on `steady`, and never come here
  for (size_t k = 0; k < outputs(); ++k) {
    const double parameter =
        formula_ == Formula::kAbsolute
            ? typical_residual(outputs_[k], margins + k * rows(), {pool, alone})
            : outputs_[k].parameter;
    run_kernel(row_kernels().gradients, parameter, k, margins, pairs, pool);
  }
}

std::vector<double> PointwiseLoss::steady(const double* margins, GradientPair* pairs,
                                          Workers workers) {
  std::vector<double> factors;
  for (size_t k = 0; k < outputs(); ++k) {
    const Steadying by = steadying(outputs_[k], margins + k * rows(), workers);
    run_kernel(row_kernels().steady_gradients, by, k, margins, pairs, workers.pool);
    factors.push_back(refits_leaves() ? by.width : by.scale);
  }
  return factors;
}

double PointwiseLoss::total(std::span<const double> margins, Workers workers) const {
  double sum = 0;
  for (size_t k = 0; k < outputs(); ++k) {
    const Output& output = outputs_[k];
    const double* own = margins.data() + k * rows();
    with_formula(formula_, output.parameter, [&](const auto loss) {
      const auto term = [&](size_t row) { return loss.value(own[row], output.labels[row]); };
      sum += weighted_sum(rows(), output.weights, workers, term).sum;
    });
  }
  return sum;
}

std::vector<double> PointwiseLoss::intercepts(Workers workers) const {
  std::vector<double> margins;
  for (size_t k = 0; k < outputs(); ++k) {
    margins.push_back(intercept(k, workers));
    if (!std::isfinite(margins.back())) {
      refuse(name_, " cannot add up these labels and weights: they are too large");
    }
  }
  return margins;
}

double PointwiseLoss::intercept(size_t index, Workers workers) const {
  const Output& output = outputs_[index];
  switch (formula_) {
    case Formula::kLogistic: {
      if (positives_scaled_) return newton_step(output, workers);
      const double p = math::clamp(mean_label(output, workers), kLeastMean, 1 - kLeastMean);
      return math::log(p / (1 - p));
    }
    case Formula::kGamma:
    case Formula::kTweedie:
    case Formula::kPoisson: {
      const double mean = mean_label(output, workers);
      return math::log(mean > 0 ? mean : kLeastMean);
    }
    case Formula::kSquaredLog: {
      const auto logarithm = [&](size_t row) { return math::log1p(output.labels[row]); };
      return math::exp(weighted_sum(rows(), output.weights, workers, logarithm).mean(name_)) - 1;
    }
    case Formula::kHinge:
      return newton_step(output, workers) > 0;
    case Formula::kPseudoHuber:
      return huber_centre(output, workers);
    default:
      return mean_label(output, workers);
  }
}

double PointwiseLoss::mean_label(const Output& output, Workers workers) const {
  const auto label = [&](size_t row) { return output.labels[row]; };
  return weighted_sum(rows(), output.weights, workers, label).mean(name_);
}

// (10) for one leaf of all rows, from margin 0 and with λ = 0.
double PointwiseLoss::newton_step(const Output& output, Workers workers) const {
  double step = 0;
  with_formula(formula_, output.parameter, [&](const auto loss) {
    const auto g = [&](size_t row) { return loss.derivatives(0.0, output.labels[row]).g; };
    const auto h = [&](size_t row) { return loss.derivatives(0.0, output.labels[row]).h; };
    step -= weighted_sum(rows(), output.weights, workers, g).mean(name_);
    step /= weighted_sum(rows(), output.weights, workers, h).mean(name_);
  });
  return step;
}

// Iteratively reweighted means. A Newton step from 0 would land near the cube of a large label,
// where the loss has no curvature and no tree can return from.
double PointwiseLoss::huber_centre(const Output& output, Workers workers) const {
  const formulas::PseudoHuber loss{output.parameter};
  double centre = mean_label(output, workers);
  const auto add = [&](size_t begin, size_t end, ExactSum* sums) {
    for (size_t row = begin; row < end; ++row) {
      if (targets_.weight_of(row) == 0) continue;
      const double residual = output.labels[row] - centre, z = loss.scaled(residual);
      const double weight = targets_.weight_of(row) / math::sqrt(1 + z * z);
      sums[0].add(weight * residual);
      sums[1].add(weight);
    }
  };
  for (int step = 0; step < kHuberSteps; ++step) {
    const std::vector<double> sums = sum_ranges(2, rows(), tuning::kRowGrain, workers, add);
    centre += sums[0] / sums[1];
  }
  return centre;
}

}  // namespace exactgbm
