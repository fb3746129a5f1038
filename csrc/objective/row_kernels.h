// The loops over rows that objectives and metrics run every round.
#pragma once

#include <cstddef>

#include "data/types.h"
#include "objective/link.h"
#include "objective/steady_formulas.h"

namespace exactgbm {

// What a metric averages over rows, given a prediction and a label.
enum class Term {
  kSquared,
  kSquaredLog,
  kAbsolute,
  kRelative,
  kPseudoHuber,
  kPinball,
  kLogLoss,
  kError,
  kPoisson,
  kGammaDeviance,
  kGamma,
  kTweedie,
};

// Some consecutive rows of an array that lies output by output, `stride` apart.
struct RowBlock {
  const double* margins;
  size_t rows, outputs, stride;
};

// Each piece takes over 40 of the 2098 binary places that doubles span.
inline constexpr size_t kCondensedTerms = 256, kMostPieces = 53;

// A null `weights` stands for ones.
struct RowKernels {
  void (*gradients)(Formula formula, double parameter, const double* margins, const double* labels,
                    const double* weights, size_t rows, GradientPair* pairs);
  void (*steady_gradients)(Formula formula, Steadying by, const double* margins,
                           const double* labels, const double* weights, size_t rows,
                           GradientPair* pairs);
  // `pairs` has the stride of the block.
  void (*softmax_gradients)(RowBlock block, const double* labels, const double* weights,
                            GradientPair* pairs);
  void (*predictions)(Link link, RowBlock block, double* predictions, size_t stride);
  // Replaces each prediction by its term.
  void (*terms)(Term term, double parameter, const double* labels, size_t rows, double* values);
  // Writes a few pieces with exactly the sum of at most kCondensedTerms terms, and returns how
  // many. The terms are used up, unless they are too large for this: then it returns 0.
  size_t (*condense)(double* terms, size_t count, double* pieces);
};

EXACTGBM_DECLARE_KERNELS(RowKernels, row_kernels)

}  // namespace exactgbm
