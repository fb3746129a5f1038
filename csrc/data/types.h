#pragma once

#include <cstdint>

#include "runtime/simd.h"

namespace exactgbm {

using RowIndex = uint32_t;
using FeatureIndex = int32_t;
using NodeIndex = int32_t;
using Category = int32_t;
using Code = uint16_t;  // see codes.h

// A row's first and second derivative of the loss, or the sums G and H of several rows.
struct alignas(16) GradientPair {
  double g, h;
};

EXACTGBM_INLINE GradientPair operator+(GradientPair a, GradientPair b) {
  return {a.g + b.g, a.h + b.h};
}
EXACTGBM_INLINE GradientPair operator-(GradientPair a, GradientPair b) {
  return {a.g - b.g, a.h - b.h};
}
EXACTGBM_INLINE bool operator==(GradientPair a, GradientPair b) { return a.g == b.g && a.h == b.h; }
EXACTGBM_INLINE void operator+=(GradientPair& a, GradientPair b) { a = a + b; }

}  // namespace exactgbm
