#pragma once

#include "runtime/simd.h"

namespace exactgbm {

// Starts to load scattered data that may be as far away as main memory. It stops at the
// second-level cache, which can wait for more lines at once than the first: on Zen 4, filling a
// histogram from every eighth row of 3M took 26 ns a row this way, and 40 ns through the first
// level.
EXACTGBM_INLINE void prefetch_far(const void* address) { __builtin_prefetch(address, 0, 2); }

}  // namespace exactgbm
