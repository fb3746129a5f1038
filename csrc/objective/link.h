// From margins to predictions.
#pragma once

#include <cstddef>
#include <string>

#include "objective/elementary.h"

namespace exactgbm {

// Under kAscending the first margin is a prediction, and each other sets the gap to the next.
enum class Link { kIdentity, kSigmoid, kExp, kStep, kSoftmax, kAscending };

inline constexpr double kLeastAscent = 1e-6;  // as in XGBoost

template <class Real>
EXACTGBM_INLINE Real ascended(Real previous, Real margin) {
  return previous + (math::softplus(margin) + kLeastAscent);
}

// Refuses an unknown objective.
Link link_of(const std::string& objective);

// Turns one row's margins into its predictions, with the bits that a batch gets.
inline void apply_link(Link link, double* margins, size_t outputs) {
  if (link == Link::kSoftmax) {
    double top = -math::kInfinity, total = 0;
    for (size_t k = 0; k < outputs; ++k) top = math::max(top, margins[k]);
    for (size_t k = 0; k < outputs; ++k) total += margins[k] = math::exp(margins[k] - top);
    for (size_t k = 0; k < outputs; ++k) margins[k] /= total;
    return;
  }
  for (size_t k = 0; k < outputs; ++k) {
    if (link == Link::kSigmoid) margins[k] = math::sigmoid(margins[k]).yes;
    if (link == Link::kExp) margins[k] = math::exp(margins[k]);
    if (link == Link::kStep) margins[k] = margins[k] > 0;
    if (link == Link::kAscending && k > 0) margins[k] = ascended(margins[k - 1], margins[k]);
  }
}

}  // namespace exactgbm
