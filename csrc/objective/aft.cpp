#include "objective/aft.h"

#include "tuning/constants.h"

namespace exactgbm {
namespace {

// Both are XGBoost's: a limit on |g| and h, and the metric's floor.
constexpr double kLargestDerivative = 15, kLeastLikelihood = 1e-12;
// Newton's method needs about five. Times that are all censored have no best intercept.
constexpr int kInterceptSteps = 8;

Targets weighed_by_row(Targets targets) {
  targets.weigh_rows();
  return targets;
}

}  // namespace

AftLoss::AftLoss(std::string name, Targets targets, const LossParams& params)
    : Loss(std::move(name), weighed_by_row(std::move(targets))),
      likelihood_(name_, targets_, params) {}

template <class Adjust>
GradientPair AftLoss::weighted_derivatives(size_t row, double margin, const Adjust& adjust) const {
  const double weight = targets_.weight_of(row);
  if (weight == 0) return {};
  const auto [g, h] = likelihood_.derivatives(row, margin);
  const GradientPair adjusted = adjust(g, h);
  return {weight * adjusted.g, weight * math::max(adjusted.h, kLeastCurvature)};
}

void AftLoss::differentiate(const double* margins, GradientPair* pairs, ThreadPool& pool) const {
  const auto cap = [](double g, double h) {
    return GradientPair{math::clamp(g, -kLargestDerivative, kLargestDerivative),
                        math::min(h, kLargestDerivative)};
  };
  pool.run_ranges(rows(), tuning::kAftGrain, [&](size_t begin, size_t end, int) {
    for (size_t row = begin; row < end; ++row)
      pairs[row] = weighted_derivatives(row, margins[row], cap);
  });
}

// In a linear tail l'' vanishes and Newton's step is endless; in an exponential one the step is σ,
// however far the label. So h is held where a row's own step goes at least half the way to its
// interval, and at most 2σ beyond. The normal distribution's l'' is there already.
std::vector<double> AftLoss::steady(const double* margins, GradientPair* pairs, Workers workers) {
  const double factor = lift(likelihood_.central_curvature(), workers);
  const double workable = workable_curvature(workers);
  workers.pool.run_ranges(rows(), tuning::kAftGrain, [&](size_t begin, size_t end, int) {
    for (size_t row = begin; row < end; ++row) {
      pairs[row] = weighted_derivatives(row, margins[row], [&](double g, double h) {
        const double distance = likelihood_.distance(row, margins[row]), pull = math::abs(g);
        const double scale = likelihood_.scale();
        if (distance > scale) h = math::min(h, 2 * pull / distance);
        h = factor * math::max(h, pull / (distance + 2 * scale));
        // Rows that are far off can form a leaf, however small their h has become.
        return GradientPair{factor * g, math::max(h, workable * math::min(pull * scale, 1.0))};
      });
    }
  });
  return {factor};
}

// Newton's method from the mean log time, in steps of at most σ. From a fixed start, times in days
// lie far out in a tail, where h is tiny and the first trees overshoot.
std::vector<double> AftLoss::intercepts(Workers workers) const {
  const auto log_time = [&](size_t row) { return likelihood_.log_time(row); };
  double margin = weighted_sum(rows(), weights_from(targets_), workers, log_time).mean(name_);
  const auto as_they_are = [](double g, double h) { return GradientPair{g, h}; };
  const auto add = [&](size_t begin, size_t end, ExactSum* sums) {
    for (size_t row = begin; row < end; ++row) {
      const GradientPair pair = weighted_derivatives(row, margin, as_they_are);
      sums[0].add(pair.g);
      sums[1].add(pair.h);
    }
  };
  for (int step = 0; step < kInterceptSteps; ++step) {
    const std::vector<double> sums = sum_ranges(2, rows(), tuning::kAftGrain, workers, add);
    margin -= math::clamp(sums[0] / sums[1], -likelihood_.scale(), likelihood_.scale());
  }
  return {margin};
}

double AftLoss::total(std::span<const double> margins, Workers workers) const {
  const auto term = [&](size_t row) { return likelihood_.value(row, margins[row]); };
  return weighted_sum(rows(), weights_from(targets_), workers, term).sum;
}

AftMetric::AftMetric(const Spec& spec, Targets targets)
    : Metric(spec, weighed_by_row(std::move(targets))), likelihood_(name_, targets_, spec.params) {}

double AftMetric::evaluate(RowBlock margins, Workers workers) const {
  require_outputs(margins, 1);
  const double worst = -math::log(kLeastLikelihood);
  const auto term = [&](size_t row) {
    return math::min(likelihood_.value(row, margins.margins[row]), worst);
  };
  return weighted_sum(rows(), weights_from(targets_), workers, term).mean(name_);
}

}  // namespace exactgbm
