// The equations of a node: its weight (10), its part of the structure score (11), and the gain
// (12).
//
// Splits are compared by a *score* that rises with (12) and leaves out what is constant in the
// node. The templates take a double or a vector of them, and give the same bits for both.
#pragma once

#include "data/types.h"
#include "runtime/select.h"

namespace exactgbm {

// What decides between the splits of one node, in the scale of the gradient grid.
struct NodeRule {
  GradientPair total;
  double lambda, alpha;
  double least_h;  // for each child: min_child_weight, and at least one unit
  // Unless these are 0, H holds a count of rows, and each child needs this; see row_counts.h.
  double count_modulus, least_count;
  double lowest_weight, highest_weight;
  // Neither alpha, counts nor limits on the weights apply, so the score is the one that cancels
  // least.
  bool ridge_only;
  double break_even;  // the score at which (12) is zero
  double floor;       // a split must score above this: break_even, and more than rounding can give
  double slack;  // unless ridge-only: how far rounding can lift a score, beyond its relative error
};

template <class T>
EXACTGBM_INLINE T spread(double value) {
  return value - T{};
}

// (10): w = -G / (H + lambda), with G shrunk by alpha and w held within its limits.
template <class T>
EXACTGBM_INLINE T weight_of(const NodeRule& rule, T g, T h) {
  const T shrunk = larger(g - rule.alpha, smaller(g + rule.alpha, T{}));
  const T free = (T{} - shrunk) / (h + rule.lambda);
  return smaller(larger(free, spread<T>(rule.lowest_weight)), spread<T>(rule.highest_weight));
}

// Minus twice a leaf's term of (9) at the weight w. At the w of (10) that is G^2 / (H + lambda),
// its term of (11). As a maximum over w of functions linear in G and H, it is convex in them.
template <class T>
EXACTGBM_INLINE T leaf_score(const NodeRule& rule, T g, T h, T w) {
  const T shrunk = w > 0 ? g + rule.alpha : g - rule.alpha;
  return T{} - w * (2 * shrunk + (h + rule.lambda) * w);
}

// With a = H_L + lambda, b = H_R + lambda and D = G_L b - G_R a, (12) is
//   1/2 [D^2 / (a b (a + b)) - lambda G^2 / ((H + lambda) (H + 2 lambda))] - gamma.
// The ridge-only score is D^2 / (a b).
template <class T>
struct Contrast {
  T a, b, d;
};

template <class T>
EXACTGBM_INLINE Contrast<T> contrast_of(const NodeRule& rule, T left_g, T left_h) {
  const T a = left_h + rule.lambda, b = (rule.total.h - left_h) + rule.lambda;
  return {a, b, left_g * b - (rule.total.g - left_g) * a};
}

template <class T>
struct Children {
  T left_weight, right_weight, score;
};

template <class T>
EXACTGBM_INLINE Children<T> children_of(const NodeRule& rule, T left_g, T left_h) {
  const T right_g = rule.total.g - left_g, right_h = rule.total.h - left_h;
  const T left = weight_of(rule, left_g, left_h), right = weight_of(rule, right_g, right_h);
  return {left, right,
          leaf_score(rule, left_g, left_h, left) + leaf_score(rule, right_g, right_h, right)};
}

// The count of rows in an H above 0.
template <class T>
EXACTGBM_INLINE T count_in(const NodeRule& rule, T h) {
  const double shifter = 0x1.8p52 * rule.count_modulus;  // adding it rounds to a multiple
  return h - (((h - rule.count_modulus / 2) + shifter) - shifter);
}

inline constexpr double kNoScore = -__builtin_inf();
// More than the relative error of any score, which takes under ten roundings.
inline constexpr double kScoreError = 0x1p-46;

// The score of the split with these sums on its left, or kNoScore if it breaks a constraint.
// `direction` is the feature's monotone constraint; there is none in a ridge-only node.
template <class T>
EXACTGBM_INLINE T score_of(const NodeRule& rule, T left_g, T left_h, int direction) {
  T score;
  if (rule.ridge_only) {
    const Contrast<T> c = contrast_of(rule, left_g, left_h);
    score = c.d * c.d / (c.a * c.b);
  } else {
    const Children<T> c = children_of(rule, left_g, left_h);
    const T rise = (c.right_weight - c.left_weight) * static_cast<double>(direction);
    score = rise < 0 ? spread<T>(kNoScore) : c.score;
    if (rule.least_count > 0) {
      const T fewer = smaller(count_in(rule, left_h), count_in(rule, rule.total.h - left_h));
      score = fewer >= rule.least_count ? score : spread<T>(kNoScore);
    }
  }
  return smaller(left_h, rule.total.h - left_h) >= rule.least_h ? score : spread<T>(kNoScore);
}

// A score to reach, in the form that spares most candidates the division.
struct Bar {
  double height;
};

EXACTGBM_INLINE Bar bar_at(const NodeRule& rule, double score) {
  return {rule.ridge_only ? score * (1 - kScoreError) : 0};
}

// False only if the split scores below the bar.
EXACTGBM_INLINE bool may_reach(const NodeRule& rule, GradientPair left, Bar bar) {
  const Contrast<double> c = contrast_of(rule, left.g, left.h);
  return c.d * c.d >= bar.height * (c.a * c.b);
}

// (12), from a score.
EXACTGBM_INLINE double gain_of(const NodeRule& rule, double score) {
  return (score - rule.break_even) / (rule.ridge_only ? 2 * (rule.total.h + 2 * rule.lambda) : 2);
}

}  // namespace exactgbm
