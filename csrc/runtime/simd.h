// Chooses among kernels that were compiled for several instruction sets.
//
// Every *_kernels.cpp is compiled once for each set, with EXACTGBM_TARGET naming its namespace, and
// defines one table of function pointers. Everything else in such a file has internal linkage, and
// it calls no standard template: the linker keeps one copy of those, which could be the AVX-512
// one.
#pragma once

#include <string>
#include <vector>

#include "runtime/system/processor.h"

// For small functions that kernels share with ordinary code: no copy is left for the linker.
#define EXACTGBM_INLINE inline __attribute__((always_inline))

namespace exactgbm {

// The best set of this processor, unless EXACTGBM_SIMD or force_simd names another.
Simd active_simd();
void force_simd(const std::string& name);
std::string simd_name(Simd simd);
std::vector<std::string> supported_simd();

}  // namespace exactgbm

#define EXACTGBM_DECLARE_TABLE(target, Table) \
  namespace target {                          \
  extern const Table k##Table;                \
  }

// Declares each target's `const Table kTable`, and `getter()`, which returns the active one.
#ifdef __x86_64__
#define EXACTGBM_DECLARE_KERNELS(Table, getter)                       \
  EXACTGBM_DECLARE_TABLE(baseline, Table)                             \
  EXACTGBM_DECLARE_TABLE(avx2, Table)                                 \
  EXACTGBM_DECLARE_TABLE(avx512, Table)                               \
  inline const Table& getter() {                                      \
    const Simd simd = active_simd();                                  \
    if (simd == Simd::kAvx512) return avx512::k##Table;               \
    return simd == Simd::kAvx2 ? avx2::k##Table : baseline::k##Table; \
  }
#else
#define EXACTGBM_DECLARE_KERNELS(Table, getter) \
  EXACTGBM_DECLARE_TABLE(baseline, Table)       \
  inline const Table& getter() { return baseline::k##Table; }
#endif
