// The losses that depend on one margin m and one label y, before weighting.
//
// Each has its `value` l, and `derivatives`, the g and h of (6), for a double or a vector of them.
#pragma once

#include "objective/elementary.h"

namespace exactgbm {

enum class Formula {
  kSquared,
  kSquaredLog,
  kLogistic,
  kHinge,
  kPseudoHuber,
  kAbsolute,
  kPinball,
  kGamma,
  kTweedie,
  kPoisson,
};

template <class Real>
struct Derivatives {
  Real g, h;
};

// XGBoost's floor for a curvature that vanishes in the tails.
inline constexpr double kLeastCurvature = 1e-16;

namespace formulas {

// Terms that grow exponentially stop here, so that weighted sums and their squares stay finite.
inline constexpr double kLargestTerm = 1e100;

// factor * e^x, but at most kLargestTerm.
template <class Real>
EXACTGBM_INLINE Real capped_exp(Real x, Real factor = Real{} + 1.0) {
  return math::min(factor * math::exp(math::min(x, 709.0)), kLargestTerm);
}

struct Squared {
  double value(double m, double y) const { return 0.5 * (m - y) * (m - y); }
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    return {m - y, Real{} + 1.0};
  }
};

struct SquaredLog {
  // Both floors are XGBoost's: the logarithm needs m > -1, and l'' turns negative for large m.
  static constexpr double kLeastMargin = -1 + 1e-6, kFloor = 1e-6;

  double value(double m, double y) const {
    return Squared{}.value(math::log1p(math::max(m, kLeastMargin)), math::log1p(y));
  }
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    m = math::max(m, kLeastMargin);
    const Real gap = math::log1p(m) - math::log1p(y), slope = 1.0 / (m + 1.0);
    return {gap * slope, math::max((1.0 - gap) * slope * slope, kFloor)};
  }
};

struct Logistic {
  double value(double m, double y) const {
    return y * math::softplus(-m) + (1 - y) * math::softplus(m);
  }
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    const math::Odds<Real> p = math::sigmoid(m);
    // This is p - y, but does not cancel as p nears 1.
    return {(1.0 - y) * p.yes - y * p.no, math::max(p.yes * p.no, kLeastCurvature)};
  }
};

struct Hinge {
  double value(double m, double y) const { return math::max(1 - (2 * y - 1) * m, 0.0); }
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    const Real sign = 2.0 * y - 1.0, active = math::indicator<Real>(sign * m < 1.0);
    return {-sign * active, active};
  }
};

struct PseudoHuber {
  double slope;

  template <class Real>
  EXACTGBM_INLINE Real value(Real m, Real y) const {
    // slope² (√u - 1), in a form that does not cancel for small residuals.
    const Real z = scaled(m - y);
    return slope * (m - y) * (z / (math::sqrt(1.0 + z * z) + 1.0));
  }
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    const Real z = scaled(m - y), damping = 1.0 / math::sqrt(1.0 + z * z);
    return {slope * (z * damping), damping * damping * damping};
  }
  template <class Real>
  EXACTGBM_INLINE Real scaled(Real residual) const {
    return math::clamp(residual / slope, -kLargestTerm, kLargestTerm);
  }
};

// This and the pinball loss have no curvature, so their leaves are refitted.
struct Absolute {
  double width;

  double value(double m, double y) const { return math::abs(m - y); }
  // As in XGBoost 3.4, those of a parabola that touches a pseudo-Huber loss from above. Splits on
  // the bare sign of the residual left held-out errors on three real tables 2 to 7% higher.
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    const Real z = PseudoHuber{width}.scaled(m - y), damping = 1.0 / math::sqrt(1.0 + z * z);
    return {width * (z * damping), damping};
  }
};

struct Pinball {
  double alpha;

  template <class Real>
  EXACTGBM_INLINE Real value(Real m, Real y) const {
    return derivatives(m, y).g * (m - y);
  }
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    return {math::indicator<Real>(m >= y) - alpha, Real{} + 1.0};
  }
};

struct Gamma {
  double value(double m, double y) const { return y * math::exp(-m) + m; }
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    const Real ratio = capped_exp(-m, y);
    return {1.0 - ratio, ratio};
  }
};

struct Tweedie {
  double power;

  template <class Real>
  EXACTGBM_INLINE Real value(Real m, Real y) const {
    // At power 1 the label's term is Poisson's, less an infinite constant.
    const Real falling = power == 1 ? -m : math::exp((1 - power) * m) / (power - 1);
    return math::exp((2 - power) * m) / (2 - power) + (y == 0.0 ? y : y * falling);
  }
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    const Real rising = capped_exp((2 - power) * m), falling = capped_exp((1 - power) * m, y);
    return {rising - falling, (2 - power) * rising + (power - 1) * falling};
  }
};

struct Poisson {
  // e^max_delta_step: h is l'' as it will be after the longest step allowed.
  double growth;

  double value(double m, double y) const { return math::exp(m) - y * m; }
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    const Real mean = capped_exp(m);
    return {mean - y, math::min(mean * growth, kLargestTerm)};
  }
};

}  // namespace formulas

// Calls `use` with the formula's struct. No formula has more than one parameter.
template <class Use>
EXACTGBM_INLINE void with_formula(Formula formula, double parameter, const Use& use) {
  using namespace formulas;
  // clang-format off
  switch (formula) {
    case Formula::kSquared: return use(Squared{});
    case Formula::kSquaredLog: return use(SquaredLog{});
    case Formula::kLogistic: return use(Logistic{});
    case Formula::kHinge: return use(Hinge{});
    case Formula::kPseudoHuber: return use(PseudoHuber{parameter});
    case Formula::kAbsolute: return use(Absolute{parameter});
    case Formula::kPinball: return use(Pinball{parameter});
    case Formula::kGamma: return use(Gamma{});
    case Formula::kTweedie: return use(Tweedie{parameter});
    case Formula::kPoisson: return use(Poisson{parameter});
  }
  // clang-format on
}

}  // namespace exactgbm
