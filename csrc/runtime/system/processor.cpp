#include "runtime/system/processor.h"

#include <cstdint>
#include <thread>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace exactgbm {

// `__builtin_cpu_supports` needs a library that clang-cl does not link.
Simd best_simd() {
#ifdef __x86_64__
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX | bit_POPCNT) ||
      !__get_cpuid_count(7, 0, &a, &b, &c, &d)) {
    return Simd::kBaseline;
  }
  // These say which registers the system saves when it changes threads.
  constexpr unsigned kAvxRegisters = 0x06, kAvx512Registers = 0xe6;
  unsigned saved = 0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!has(saved, kAvxRegisters) || !has(b, bit_AVX2 | bit_BMI | bit_BMI2)) return Simd::kBaseline;
  const bool avx512 = has(saved, kAvx512Registers) &&
                      has(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
  return avx512 ? Simd::kAvx512 : Simd::kAvx2;
#else
  return Simd::kBaseline;
#endif
}

void relax(unsigned attempt) {
  if (attempt % 256 == 255) return std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");  // `yield` does nothing on most cores
#endif
}

}  // namespace exactgbm
