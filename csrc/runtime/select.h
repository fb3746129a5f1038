// Choices without a branch, for a double or a vector of them.
#pragma once

#include "runtime/simd.h"

namespace exactgbm {

template <class T>
EXACTGBM_INLINE T larger(T a, T b) {
  return a > b ? a : b;
}

template <class T>
EXACTGBM_INLINE T smaller(T a, T b) {
  return a < b ? a : b;
}

}  // namespace exactgbm
