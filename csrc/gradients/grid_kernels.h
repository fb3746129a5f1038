#pragma once

#include <cstddef>

#include "data/types.h"

namespace exactgbm {

struct Magnitudes {
  GradientPair sum;  // of |g| and of |h|, rounded in any order
  bool any_h_not_one;
};

struct RoundedPairs {
  GradientPair sum;
  bool any_negative_h;
};

struct GridKernels {
  Magnitudes (*sum_magnitudes)(const GradientPair* pairs, size_t count);
  // Multiplies by `scale` and rounds to multiples of `unit`. `rounded` may be `pairs`.
  RoundedPairs (*round_to_units)(const GradientPair* pairs, size_t count, GradientPair scale,
                                 GradientPair unit, GradientPair* rounded);
};

EXACTGBM_DECLARE_KERNELS(GridKernels, grid_kernels)

}  // namespace exactgbm
