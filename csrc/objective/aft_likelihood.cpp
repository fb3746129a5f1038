#include "objective/aft_likelihood.h"

#include "objective/pacer.h"
#include "runtime/errors.h"

namespace exactgbm {
namespace {

using Distribution = AftLikelihood::Distribution;
using math::kInfinity;

// At this width in z, the midpoint rule and a difference both err by about 1e-11.
constexpr double kNarrowest = 1e-5;
// Further out, h would drown in the cancellation of its terms, so derivatives are taken here. The
// extreme-value distribution's upper tail falls doubly exponentially, and gets there sooner.
constexpr double kFarthest = 200, kFarthestExtreme = 10;

// log f(z), and its first two derivatives.
struct LogDensity {
  double value, slope, curvature;
};

LogDensity log_density(Distribution distribution, double z) {
  if (distribution == Distribution::kNormal) return {-0.5 * z * z - math::kLogSqrt2Pi, -z, -1};
  if (distribution == Distribution::kLogistic) {
    const math::Odds<double> p = math::sigmoid(z);
    return {z - 2 * math::softplus(z), p.no - p.yes, -2 * p.yes * p.no};
  }
  const double hazard = formulas::capped_exp(z);
  return {z - hazard, 1 - hazard, -hazard};
}

// log P(Z > z) for a normal Z, by Abramowitz and Stegun's series 26.2.11 and fraction 26.2.14.
double log_normal_tail(double z) {
  const double density = log_density(Distribution::kNormal, z).value, distance = math::abs(z);
  if (distance < 3) {
    double sum = z, term = z;
    for (double n = 3; math::abs(term) > 0x1p-55 * math::abs(sum); n += 2) sum += term *= z * z / n;
    return math::log(0.5 - math::exp(density) * sum);
  }
  double fraction = distance;
  const int terms = distance < 5 ? 60 : 30;  // enough for every bit, at 3 and at 5
  for (double n = terms; n > 0; --n) fraction = distance + n / fraction;
  return z > 0 ? density - math::log(fraction) : math::log1p(-math::exp(density) / fraction);
}

// log(1 - e^-x). The series avoids cancellation, and its next term is below 1e-17.
double log_complement(double x) {
  if (x > 0.01) return math::log1p(-math::exp(-x));
  return math::log(x) + x * (-0.5 + x * (1. / 24 - x * x / 2880));
}

double log_above(Distribution distribution, double z) {
  if (distribution == Distribution::kNormal) return log_normal_tail(z);
  return distribution == Distribution::kLogistic ? -math::softplus(z) : -math::exp(z);
}

double log_below(Distribution distribution, double z) {
  if (distribution != Distribution::kExtreme) return log_above(distribution, -z);
  return z < -40 ? z : log_complement(math::exp(z));
}

// log P(low < Z < high), from the tail that does not cancel.
double log_between(Distribution distribution, double low, double high) {
  if (high == kInfinity) return low == -kInfinity ? 0 : log_above(distribution, low);
  if (low == -kInfinity) return log_below(distribution, high);
  const double wide = low > 0 ? log_above(distribution, low) : log_below(distribution, high);
  const double narrow = low > 0 ? log_above(distribution, high) : log_below(distribution, low);
  return wide > narrow ? wide + log_complement(wide - narrow) : wide;
}

Distribution distribution_of(const std::string& name) {
  if (name == "normal") return Distribution::kNormal;
  if (name == "logistic") return Distribution::kLogistic;
  if (name == "extreme") return Distribution::kExtreme;
  refuse("aft_loss_distribution must be normal, logistic or extreme, got '", name, "'");
}

}  // namespace

AftLikelihood::AftLikelihood(const std::string& user, const Targets& targets,
                             const LossParams& params)
    : distribution_(distribution_of(params.aft_loss_distribution)),
      scale_(params.aft_loss_distribution_scale) {
  targets.check_intervals(user);
  Pacer pacer;
  for (size_t row = 0; row < targets.rows; ++row) {
    pacer.step();
    log_times_.push_back(
        {math::log(math::max(targets.lower[row], 0.0)), math::log(targets.upper[row])});
  }
}

bool AftLikelihood::is_point(size_t row) const {
  return log_times_[row].high - log_times_[row].low < kNarrowest * scale_;
}

double AftLikelihood::log_time(size_t row) const {
  const auto [low, high] = log_times_[row];
  if (high < kInfinity) return high;
  return low > -kInfinity ? low : 0;
}

double AftLikelihood::distance(size_t row, double margin) const {
  return math::abs(margin - math::clamp(margin, log_times_[row].low, log_times_[row].high));
}

double AftLikelihood::central_curvature() const {
  return (distribution_ == Distribution::kLogistic ? 0.5 : 1) / scale_ / scale_;
}

double AftLikelihood::value(size_t row, double margin) const {
  const auto [low, high] = log_times_[row];
  if (!is_point(row)) {
    return -log_between(distribution_, (low - margin) / scale_, (high - margin) / scale_);
  }
  const double density = log_density(distribution_, ((low + high) / 2 - margin) / scale_).value;
  // An exact time has the density f(z) / (σ time); a narrow interval has f(z) times its width.
  return -density + math::log(scale_) + (low == high ? low : -math::log(high - low));
}

Derivatives<double> AftLikelihood::derivatives(size_t row, double margin) const {
  const auto [low, high] = log_times_[row];
  const double farthest = distribution_ == Distribution::kExtreme ? kFarthestExtreme : kFarthest;
  margin = math::clamp(margin, low - farthest * scale_, high + kFarthest * scale_);
  if (is_point(row)) {
    const LogDensity f = log_density(distribution_, ((low + high) / 2 - margin) / scale_);
    return {f.slope / scale_, -f.curvature / scale_ / scale_};
  }
  const Interval z{(low - margin) / scale_, (high - margin) / scale_};
  const double log_mass = log_between(distribution_, z.low, z.high);
  // f / P and f' / P at one end of the interval.
  const auto edge = [&](double at) -> Derivatives<double> {
    if (math::abs(at) > formulas::kLargestTerm) return {0, 0};
    const LogDensity f = log_density(distribution_, at);
    const double ratio = math::exp(f.value - log_mass);
    return {ratio, ratio * f.slope};
  };
  const Derivatives<double> upper = edge(z.high), lower = edge(z.low);
  const double g = upper.g - lower.g;
  return {g / scale_, (g * g - (upper.h - lower.h)) / scale_ / scale_};
}

}  // namespace exactgbm
