// Each test turns the 64 keys of a mask into 64 bits. x86 without AVX2 has scalar loops.
#include "partition/mask_kernels.h"

#include "partition/row_steps.h"
#include "tuning/constants.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

#ifdef EXACTGBM_HAS_STEPS
constexpr bool kHasSteps = true;
using Keys = uint8_t __attribute__((vector_size(4 * kStep)));
#else
constexpr bool kHasSteps = false;
#endif

// bits_within   tests the keys of a mask for key - first <= width, in bytes that wrap round;
// SetTest       tests them for being in a set. A key's five high bits choose a byte of the set, and
//               the others a bit.
#if defined(__AVX512F__)
EXACTGBM_INLINE uint64_t bits_within(const uint8_t* keys, uint8_t first, uint8_t width) {
  return _mm512_cmple_epu8_mask(__m512i(load<Keys>(keys) - first), _mm512_set1_epi8(width));
}

class SetTest {
 public:
  explicit SetTest(const KeySet& set) : lower_(half_of(set, 0)), upper_(half_of(set, 4)) {}

  EXACTGBM_INLINE uint64_t operator()(const uint8_t* keys) const {
    const auto key = load<__m512i>(keys), byte = __m512i(Keys(_mm512_srli_epi16(key, 3)) & 15);
    const __m512i bits = _mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(lower_, byte),
                                                  _mm512_movepi8_mask(key), upper_, byte);
    const __m512i powers = _mm512_set1_epi64(0x8040201008040201);
    return _mm512_test_epi8_mask(bits, _mm512_shuffle_epi8(powers, __m512i(Keys(key) & 7)));
  }

 private:
  static __m512i half_of(const KeySet& set, size_t word) {
    return _mm512_maskz_broadcast_i32x4(kWholeStep, load<__m128i>(set.words + word));
  }

  __m512i lower_, upper_;
};
#elif defined(__AVX2__)
template <class Test>
EXACTGBM_INLINE uint64_t bits_of(const uint8_t* keys, const Test& test) {
  const uint64_t low = uint32_t(_mm256_movemask_epi8(__m256i(test(load<Keys>(keys)))));
  const uint64_t high = uint32_t(_mm256_movemask_epi8(__m256i(test(load<Keys>(keys + 32)))));
  return low | high << 32;
}

class SetTest {
 public:
  explicit SetTest(const KeySet& set)
      : lower_(_mm256_broadcastsi128_si256(load<__m128i>(set.words))),
        upper_(_mm256_broadcastsi128_si256(load<__m128i>(set.words + 4))) {}

  EXACTGBM_INLINE uint64_t operator()(const uint8_t* keys) const {
    return ~bits_of(keys, [&](Keys key) __attribute__((always_inline)) {
      const auto byte = __m256i(Keys(_mm256_srli_epi16(__m256i(key), 3)) & 15);
      const __m256i bits = _mm256_blendv_epi8(_mm256_shuffle_epi8(lower_, byte),
                                              _mm256_shuffle_epi8(upper_, byte), __m256i(key));
      const __m256i powers = _mm256_set1_epi64x(0x8040201008040201);
      return Keys(bits & _mm256_shuffle_epi8(powers, __m256i(key & 7))) == 0;
    });
  }

 private:
  __m256i lower_, upper_;
};
#elif defined(__aarch64__)
// Each byte keeps a bit of its own, and neighbours are added up until eight share a byte.
template <class Test>
EXACTGBM_INLINE uint64_t bits_of(const uint8_t* keys, const Test& test) {
  const auto part = [&](size_t first) __attribute__((always_inline)) {
    return uint8x16_t(test(load<Keys>(keys + first))) & uint8x16_t(vdupq_n_u64(0x8040201008040201));
  };
  const uint8x16_t fours = vpaddq_u8(vpaddq_u8(part(0), part(16)), vpaddq_u8(part(32), part(48)));
  return vgetq_lane_u64(uint64x2_t(vpaddq_u8(fours, fours)), 0);
}

class SetTest {
 public:
  explicit SetTest(const KeySet& set)
      : bytes_{{load<uint8x16_t>(set.words), load<uint8x16_t>(set.words + 4)}} {}

  EXACTGBM_INLINE uint64_t operator()(const uint8_t* keys) const {
    return bits_of(keys, [&](Keys key) __attribute__((always_inline)) {
      return vtstq_u8(vqtbl2q_u8(bytes_, uint8x16_t(key >> 3)), vdupq_n_u8(1)
                                                                    << uint8x16_t(key & 7));
    });
  }

 private:
  uint8x16x2_t bytes_;
};
#else
template <class Test>
EXACTGBM_INLINE uint64_t bits_of(const uint8_t* keys, const Test& test) {
  uint64_t bits = 0;
  for (size_t i = 0; i < kMaskBits; ++i) bits |= uint64_t{test(keys[i])} << i;
  return bits;
}

struct SetTest {
  const KeySet& set;

  EXACTGBM_INLINE uint64_t operator()(const uint8_t* keys) const {
    return bits_of(keys, [&](uint8_t key) -> bool { return set.words[key / 32] >> key % 32 & 1; });
  }
};
#endif

#ifndef __AVX512F__
EXACTGBM_INLINE uint64_t bits_within(const uint8_t* keys, uint8_t first, uint8_t width) {
  return bits_of(keys, [=](auto key) __attribute__((always_inline)) {
    return decltype(key)(key - first) <= width;
  });
}
#endif

EXACTGBM_INLINE void fetch_ahead(const uint8_t* keys, const RowMask* masks, size_t index,
                                 size_t count) {
  const size_t ahead = index + tuning::kMasksAhead;
  __builtin_prefetch(keys + masks[ahead < count ? ahead : index].first);
}

size_t make(const RowIndex* rows, size_t count, RowMask* masks) {
  if (count == 0) return 0;
  size_t made = 0;
  uint64_t bits = 0;
  RowIndex before = rows[0] & -kMaskBits;
  for (size_t i = 0; i < count; ++i) {
    const RowIndex first = rows[i] & -kMaskBits;
    const uint64_t is_new = first != before;
    made += is_new;
    bits = (bits & (is_new - 1)) | uint64_t{1} << rows[i] % kMaskBits;
    masks[made] = {bits, before = first};
  }
  return made + 1;
}

MaskCount skip(const RowMask* masks, size_t count, size_t wanted) {
  uint32_t taken = 0, rows = 0;
  while (taken < count && rows < wanted) rows += __builtin_popcountll(masks[taken++].bits);
  return {taken, rows};
}

EXACTGBM_INLINE void list_rows(RowMask mask, size_t count, RowIndex* rows) {
  constexpr size_t kFew = 4;
  if (count <= kFew) {
    for (size_t i = 0; i < kFew; ++i, mask.bits &= mask.bits - 1) {
      RowIndex row = mask.first + __builtin_ctzll(mask.bits | uint64_t{1} << 63);
      asm("" : "+r"(row));  // or the compiler builds a vector lane by lane, which is slower
      rows[i] = row;
    }
    return;
  }
#ifdef EXACTGBM_HAS_STEPS
  Rows numbers;
  for (size_t lane = 0; lane < kStep; ++lane) numbers[lane] = lane;
  numbers += mask.first;
#pragma GCC unroll 16
  for (size_t bit = 0; bit < kMaskBits; bit += kStep, numbers += uint32_t{kStep})
    rows += append(rows, numbers, mask.bits >> bit & kWholeStep);
#else
  for (; mask.bits; mask.bits &= mask.bits - 1) *rows++ = mask.first + __builtin_ctzll(mask.bits);
#endif
}

MaskCount list(const RowMask* masks, size_t count, size_t wanted, RowIndex* rows) {
  uint32_t taken = 0, listed = 0;
  while (taken < count && listed < wanted) {
    const RowMask mask = masks[taken++];
    const size_t own = __builtin_popcountll(mask.bits);
    list_rows(mask, own, rows + listed);
    listed += own;
  }
  return {taken, listed};
}

// Each pass takes one hit from every mask that has any left, so no branch depends on a key.
size_t comb(const uint8_t* keys, const KeySet& set, const RowMask* masks, size_t count,
            RowIndex* picked) {
  constexpr size_t kAtOnce = 128;
  const SetTest in_set{set};
  uint64_t hits[kAtOnce];
  RowIndex starts[kAtOnce];
  size_t taken = 0;
  for (size_t done = 0; done < count;) {
    size_t held = 0;
    for (const size_t end = done + kAtOnce < count ? done + kAtOnce : count; done < end; ++done) {
      fetch_ahead(keys, masks, done, count);
      const RowMask mask = masks[done];
      const uint64_t own = hits[held] = mask.bits & in_set(keys + mask.first);
      starts[held] = mask.first;
      held += own != 0;
    }
    for (size_t left; held > 0; held = left) {
      left = 0;
      for (size_t i = 0; i < held; ++i) {
        const uint64_t own = hits[i];
        const RowIndex start = starts[left] = starts[i];
        picked[taken++] = start + __builtin_ctzll(own);
        const uint64_t rest = hits[left] = own & (own - 1);
        left += rest != 0;
      }
    }
  }
  return taken;
}

// Each key that it finds shortens the interval, and usually an early one leaves nothing of it.
int outermost(const uint8_t* keys, Interval within, bool highest, const RowMask* masks,
              size_t count) {
  int found = -1, first = within.first, last = within.last;
  for (size_t i = 0; i < count && first <= last;) {
    const uint8_t* own = keys + masks[i].first;
    if (const uint64_t hits = masks[i].bits & bits_within(own, first, last - first)) {
      found = own[__builtin_ctzll(hits)];
      highest ? first = found + 1 : last = found - 1;
    } else {
      ++i;
    }
  }
  return found;
}

MaskSides divide(const uint8_t* keys, uint8_t first_right, bool missing_left, uint64_t* barred,
                 const RowMask* masks, size_t count, RowMask* left, RowMask* right) {
  // The missing key is the highest, so on either side of the cut the keys follow each other.
  const uint8_t width = UINT8_MAX - missing_left - first_right;
  const RowIndex start = count > 0 ? masks[0].first : 0;
  size_t left_masks = 0, right_masks = 0, left_rows = 0, right_rows = 0;
  for (size_t i = 0; i < count; ++i) {
    fetch_ahead(keys, masks, i, count);
    const RowMask mask = masks[i];
    uint64_t& own_barred = barred[(mask.first - start) / kMaskBits];
    const uint64_t rights =
        mask.bits & (bits_within(keys + mask.first, first_right, width) | own_barred);
    const uint64_t lefts = mask.bits ^ rights;
    own_barred = 0;
    left[left_masks] = {lefts, mask.first};
    right[right_masks] = {rights, mask.first};
    left_masks += lefts != 0;
    right_masks += rights != 0;
    left_rows += __builtin_popcountll(lefts);
    right_rows += __builtin_popcountll(rights);
  }
  return {{uint32_t(left_masks), uint32_t(left_rows)},
          {uint32_t(right_masks), uint32_t(right_rows)}};
}

}  // namespace

const MaskKernels kMaskKernels = {make, skip, list, comb, outermost, divide, kHasSteps};

}  // namespace exactgbm::EXACTGBM_TARGET
