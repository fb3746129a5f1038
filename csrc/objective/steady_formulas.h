// The g and h that trees are fitted to, for the formulas whose own derivatives would mislead them.
//
// Where l'' vanishes, (10) overshoots, and min_child_weight forbids the very split that would set
// the worst rows apart. So these curvatures keep a row's own step -g/h within reach of its label.
#pragma once

#include "objective/formulas.h"

namespace exactgbm {

// What a round's residuals decide for one output.
struct Steadying {
  double parameter;    // the formula's own
  double width = 1;    // of the residuals that a kink is smoothed over
  double scale = 1;    // multiplies g and h
  double least_h = 0;  // after that
};

namespace steady {

// With this share of |g| as its least h, a row's step on a logarithmic scale is at most 4.
inline constexpr double kLeastShare = 0.25;
// However far it is from its label, a row of a refitted loss weighs this much in min_child_weight.
inline constexpr double kLeastRowCurvature = 0.125;
// The pinball loss is smoothed over this share of a typical residual, as in XGBoost 3.4.
inline constexpr double kPinballWidth = 0.04;
// Keeps the square of 1 + m finite.
inline constexpr double kLargestMargin = 1e75;

struct SquaredLog {
  // Gauss and Newton's curvature, raised above the label so that no step reaches m = -1. A margin
  // that other rows have pushed there is pulled back as by a squared error.
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    const auto inside = m > formulas::SquaredLog::kLeastMargin;
    const Real home = math::min(y, 0.0), held = math::clamp(m, -kLargestMargin, kLargestMargin);
    const Real at = inside ? held : home, slope = 1.0 / (at + 1.0);
    const Real gap = inside ? math::log1p(at) - math::log1p(y) : (held - home) * slope;
    return {gap * slope, (1.0 + math::max(gap, 0.0)) * slope * slope};
  }
};

struct PseudoHuber {
  double slope, width;

  // With width = slope, h belongs to the parabola that touches the loss from above. A wider one
  // keeps the few rows that happen to be fitted from holding back their leaf.
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    return {formulas::PseudoHuber{slope}.derivatives(m, y).g,
            slope / width * formulas::Absolute{width}.derivatives(m, y).h};
  }
};

struct Absolute {
  double width;

  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    const Derivatives<Real> smooth = formulas::Absolute{width}.derivatives(m, y);
    return {smooth.g, math::max(smooth.h, kLeastRowCurvature)};
  }
};

struct Pinball {
  double alpha, typical_residual;

  // The step in g becomes a sigmoid, so a row at its label differs from the rows on either side. h
  // belongs to a parabola that touches that loss from above. Both are times the typical residual.
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    const Real z = formulas::PseudoHuber{kPinballWidth * typical_residual}.scaled(m - y);
    const Real damping = 1.0 / math::sqrt(1.0 + z * z);
    return {typical_residual * (math::sigmoid(2.0 * z).yes - alpha),
            math::max(damping / (2 * kPinballWidth), kLeastRowCurvature)};
  }
};

// l'' is a mixture of the two terms of g. Here neither gets less than kLeastShare.
template <class Real>
EXACTGBM_INLINE Derivatives<Real> mixture(Real rising, Real falling, double power) {
  const double share = math::clamp(power - 1, kLeastShare, 1 - kLeastShare);
  return {rising - falling, (1 - share) * rising + share * falling};
}

struct Gamma {
  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    return mixture(Real{} + 1.0, formulas::capped_exp(-m, y), 2);
  }
};

struct Tweedie {
  double power;

  template <class Real>
  EXACTGBM_INLINE Derivatives<Real> derivatives(Real m, Real y) const {
    return mixture(formulas::capped_exp((2 - power) * m), formulas::capped_exp((1 - power) * m, y),
                   power);
  }
};

}  // namespace steady

// Calls `use` with a struct that has the `derivatives` for training, before they are scaled.
template <class Use>
EXACTGBM_INLINE void with_steady_formula(Formula formula, Steadying by, const Use& use) {
  // clang-format off
  switch (formula) {
    case Formula::kSquaredLog: return use(steady::SquaredLog{});
    case Formula::kPseudoHuber: return use(steady::PseudoHuber{by.parameter, by.width});
    case Formula::kAbsolute: return use(steady::Absolute{by.width});
    case Formula::kPinball: return use(steady::Pinball{by.parameter, by.width});
    case Formula::kGamma: return use(steady::Gamma{});
    case Formula::kTweedie: return use(steady::Tweedie{by.parameter});
    default: return with_formula(formula, by.parameter, use);
  }
  // clang-format on
}

}  // namespace exactgbm
