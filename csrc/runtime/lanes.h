// The widest vector of doubles that the current target has. For *_kernels.cpp only.
#pragma once

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <cstdint>

#include "runtime/simd.h"

namespace exactgbm::EXACTGBM_TARGET {

#if defined(__AVX512F__)
inline constexpr int kLanes = 8;
#elif defined(__AVX2__)
inline constexpr int kLanes = 4;
#else
inline constexpr int kLanes = 2;
#endif

using Doubles = double __attribute__((vector_size(8 * kLanes)));
using Int64s = int64_t __attribute__((vector_size(8 * kLanes)));
using Pair = double __attribute__((vector_size(16), may_alias));  // a g and an h

template <class Vector = Doubles>
EXACTGBM_INLINE Vector load(const void* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
EXACTGBM_INLINE void store(void* to, Vector vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

EXACTGBM_INLINE Doubles broadcast(double value) { return value - Doubles{}; }

}  // namespace exactgbm::EXACTGBM_TARGET
