// A *step* is as many rows as fit in a vector. For *_kernels.cpp only.
#pragma once

#include "data/types.h"
#include "runtime/lanes.h"

#if defined(__AVX2__) || defined(__aarch64__)
#define EXACTGBM_HAS_STEPS

namespace exactgbm::EXACTGBM_TARGET {

inline constexpr size_t kStep = 2 * kLanes;
inline constexpr unsigned kWholeStep = (1u << kStep) - 1;

using Rows = RowIndex __attribute__((vector_size(4 * kStep)));

// negative    has a bit for each lane whose highest bit is set;
// compress    moves the lanes whose bits are set to the front;
// load_some   repeats the first row in the lanes from `count` on.
#ifdef __AVX512F__
EXACTGBM_INLINE unsigned negative(Rows words) { return _mm512_movepi32_mask(__m512i(words)); }
EXACTGBM_INLINE Rows compress(Rows rows, unsigned kept) {
  return Rows(_mm512_mask_compress_epi32(__m512i(rows), kept, __m512i(rows)));
}
EXACTGBM_INLINE Rows permute(Rows words, Rows places) {
  return Rows(_mm512_maskz_permutexvar_epi32(kWholeStep, __m512i(places), __m512i(words)));
}
EXACTGBM_INLINE Rows load_words(const uint8_t* bytes) {
  return Rows(_mm512_maskz_cvtepu8_epi32(kWholeStep, load<__m128i>(bytes)));
}
EXACTGBM_INLINE Rows load_some(const RowIndex* rows, size_t count) {
  return Rows(_mm512_mask_loadu_epi32(_mm512_set1_epi32(*rows), (1u << count) - 1, rows));
}
EXACTGBM_INLINE void store_some(RowIndex* to, Rows rows, size_t count) {
  _mm512_mask_storeu_epi32(to, (1u << count) - 1, __m512i(rows));
}
#elif defined(__AVX2__)
// For each mask of eight bits, the places of its set bits, a byte each.
struct SetBits {
  uint64_t of[256] = {};
  constexpr SetBits() {
    for (unsigned mask = 0; mask < 256; ++mask) {
      for (int bit = 7; bit >= 0; --bit)
        of[mask] = mask >> bit & 1 ? of[mask] << 8 | bit : of[mask];
    }
  }
};
inline constexpr SetBits kSetBits;

EXACTGBM_INLINE unsigned negative(Rows words) { return _mm256_movemask_ps(__m256(words)); }
EXACTGBM_INLINE Rows load_words(const uint8_t* bytes) {
  return Rows(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load<int64_t>(bytes))));
}
EXACTGBM_INLINE Rows permute(Rows words, Rows places) {
  return Rows(_mm256_permutevar8x32_epi32(__m256i(words), __m256i(places)));
}
EXACTGBM_INLINE Rows compress(Rows rows, unsigned kept) {
  return permute(rows, load_words(reinterpret_cast<const uint8_t*>(&kSetBits.of[kept])));
}
EXACTGBM_INLINE __m256i first_lanes(size_t count) {
  return __m256i(Rows{0, 1, 2, 3, 4, 5, 6, 7} < RowIndex(count));
}
EXACTGBM_INLINE Rows load_some(const RowIndex* rows, size_t count) {
  const __m256i some =
      _mm256_maskload_epi32(reinterpret_cast<const int*>(rows), first_lanes(count));
  return Rows(some) | (*rows & ~Rows(first_lanes(count)));
}
EXACTGBM_INLINE void store_some(RowIndex* to, Rows rows, size_t count) {
  _mm256_maskstore_epi32(reinterpret_cast<int*>(to), first_lanes(count), __m256i(rows));
}
#else
// For each mask of four bits, the places of the bytes of the lanes whose bits are set.
struct KeptBytes {
  uint8_t of[16][16] = {};
  constexpr KeptBytes() {
    for (unsigned mask = 0; mask < 16; ++mask) {
      for (unsigned byte = 0, kept = 0; byte < 16; ++byte) {
        if (mask >> byte / 4 & 1) of[mask][kept++] = byte;
      }
    }
  }
};
inline constexpr KeptBytes kKeptBytes;

EXACTGBM_INLINE unsigned negative(Rows words) {
  return vaddvq_u32(uint32x4_t(words >> 31 << Rows{0, 1, 2, 3}));
}
EXACTGBM_INLINE Rows load_words(const uint8_t* bytes) {
  const auto four = uint8x8_t(vdup_n_u32(load<uint32_t>(bytes)));
  return Rows(vmovl_u16(vget_low_u16(vmovl_u8(four))));
}
EXACTGBM_INLINE Rows compress(Rows rows, unsigned kept) {
  return Rows(vqtbl1q_u8(uint8x16_t(rows), vld1q_u8(kKeptBytes.of[kept])));
}
EXACTGBM_INLINE Rows load_some(const RowIndex* rows, size_t count) {
  return Rows{rows[0], rows[count > 1], rows[count > 2 ? 2 : 0], rows[count > 3 ? 3 : 0]};
}
EXACTGBM_INLINE void store_some(RowIndex* to, Rows rows, size_t count) {
  for (size_t lane = 0; lane < count; ++lane) to[lane] = rows[lane];
}
#endif

// Arm counts bits only in vector registers, so there a word holds the counts of all sixteen masks.
EXACTGBM_INLINE size_t count_lanes(unsigned bits) {
  return kStep == 4 ? 0x4332322132212110 >> 4 * bits & 7 : __builtin_popcount(bits);
}

EXACTGBM_INLINE Rows load_words(const uint32_t* words) { return load<Rows>(words); }

// Stores the rows whose bits are set, and counts them. It writes a whole vector.
EXACTGBM_INLINE size_t append(RowIndex* to, Rows rows, unsigned kept) {
  store(to, compress(rows, kept));
  return count_lanes(kept);
}

}  // namespace exactgbm::EXACTGBM_TARGET

#endif
