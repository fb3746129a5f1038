// What the core must know of the processor, apart from the kernels' own instructions.
#pragma once

#include <cstddef>

namespace exactgbm {

// Data of different threads lies this far apart. Apple's chips have the longer lines, also where
// they run Linux.
#ifdef __aarch64__
inline constexpr size_t kCacheLine = 128;
#else
inline constexpr size_t kCacheLine = 64;
#endif

enum class Simd { kBaseline, kAvx2, kAvx512 };

// The widest instruction set that both the processor and the system support.
Simd best_simd();

// Waits a moment, and now and then lets another thread have the core.
void relax(unsigned attempt);

}  // namespace exactgbm
