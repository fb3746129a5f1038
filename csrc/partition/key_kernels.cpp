#include "partition/key_kernels.h"

#include "partition/row_steps.h"
#include "tuning/constants.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

// The highest bit is set if the item lies in either interval.
template <class Words>
EXACTGBM_INLINE Words inside(Words item, Interval a, Interval b) {
  return ~(((item - a.first) | (a.last - item)) & ((item - b.first) | (b.last - item)));
}

EXACTGBM_INLINE void gather_singly(const uint8_t* by_row, const RowIndex* rows, size_t count,
                                   uint8_t* keys) {
#pragma GCC unroll 16
  for (size_t i = 0; i < count; ++i) {
    unsigned key = by_row[rows[i]];
    asm("" : "+r"(key));  // or the compiler builds vectors lane by lane, which is slower
    keys[i] = key;
  }
}

// Where a step's rows lie within a *window* of keys, their keys are shuffled out of that.
#if defined(__AVX512F__)
constexpr uint32_t kWindow = 256;

EXACTGBM_INLINE void gather_near(const uint8_t* window, Rows places, uint8_t* keys) {
  const auto words = __m512i(places >> 2);
  const auto half = [&](const uint8_t* from) {
    return Rows(_mm512_permutex2var_epi32(load<__m512i>(from), words, load<__m512i>(from + 64)));
  };
  const Rows found = (places < 128 ? half(window) : half(window + 128)) >> (places << 3 & 24);
  store(keys, _mm512_maskz_cvtepi32_epi8(kWholeStep, __m512i(found)));
}
#elif defined(__AVX2__)
constexpr uint32_t kWindow = 64;

EXACTGBM_INLINE void gather_near(const uint8_t* window, Rows places, uint8_t* keys) {
  const auto half = [&](const uint8_t* from) {
    return __m256(_mm256_permutevar8x32_epi32(load<__m256i>(from), __m256i(places >> 2)));
  };
  const Rows words = Rows(_mm256_blendv_ps(half(window), half(window + 32), __m256(places << 26)));
  const auto found = __m256i(words >> (places << 3 & 24) & 255);
  const __m128i packed =
      _mm_packus_epi32(_mm256_castsi256_si128(found), _mm256_extracti128_si256(found, 1));
  store(keys, _mm_cvtsi128_si64(_mm_packus_epi16(packed, packed)));
}
#endif

void gather(const uint8_t* by_row, const RowIndex* rows, size_t count, uint8_t* keys) {
  if (count == 0) return;
  const size_t span = rows[count - 1] - rows[0] + 1;
  if (span == count) return static_cast<void>(__builtin_memcpy(keys, by_row + rows[0], count));
  size_t done = 0;
#ifdef __AVX2__
  for (; done + kStep <= count; done += kStep) {
    const RowIndex first = rows[done] & -(kWindow / 4);  // so that fewer loads straddle cache lines
    const size_t ahead = done + tuning::kGatheredRowsAhead;
    __builtin_prefetch(by_row + rows[ahead < count ? ahead : done]);
    if (rows[done + kStep - 1] - first < kWindow) [[likely]] {
      gather_near(by_row + first, load<Rows>(rows + done) - first, keys + done);
    } else {
      gather_singly(by_row, rows + done, kStep, keys + done);
    }
  }
#endif
  gather_singly(by_row, rows + done, count - done, keys + done);
}

size_t pick(const uint8_t* keys, const KeySet& set, const RowIndex* rows, size_t count,
            RowIndex* picked) {
  size_t taken = 0, done = 0;
#ifdef __AVX2__
  Rows words{};
  __builtin_memcpy(&words, set.words, sizeof set.words);
  for (; done + kStep <= count; done += kStep) {
    const Rows key = load_words(keys + done);
    const unsigned in_set = negative(permute(words, key >> 5) << (~key & 31));
    taken += append(picked + taken, load<Rows>(rows + done), in_set);
  }
#elif defined(__aarch64__)
  const uint8x16x2_t bytes{{load<uint8x16_t>(set.words), load<uint8x16_t>(set.words + 4)}};
  for (; done + kStep <= count; done += kStep) {
    const Rows key = load_words(keys + done);
    const unsigned in_set =
        negative(Rows(vqtbl2q_u8(bytes, uint8x16_t(key >> 3))) << (31 - (key & 7)));
    taken += append(picked + taken, load<Rows>(rows + done), in_set);
  }
#endif
  for (; done < count; ++done) {
    picked[taken] = rows[done];
    taken += set.words[keys[done] / 32] >> keys[done] % 32 & 1;
  }
  return taken;
}

template <class Item>
size_t find(const Item* items, size_t count, Interval a, Interval b, uint32_t* places) {
  size_t found = 0, done = 0;
#ifdef EXACTGBM_HAS_STEPS
  Rows numbers;
  for (size_t lane = 0; lane < kStep; ++lane) numbers[lane] = lane;
  for (; done + kStep <= count; done += kStep, numbers += uint32_t{kStep}) {
    found += append(places + found, numbers, negative(inside(load_words(items + done), a, b)));
  }
#endif
  for (; done < count; ++done) {
    places[found] = done;
    found += inside<uint32_t>(items[done], a, b) >> 31;
  }
  return found;
}

// Flipping its bits makes the highest key the lowest. In bytes, keys outside the interval then wrap
// round to beyond its width.
int outermost(const uint8_t* keys, size_t count, Interval within, bool highest) {
  const uint8_t flip = highest ? 255 : 0, start = (highest ? within.last : within.first) ^ flip;
  uint8_t least = 255;
  for (size_t i = 0; i < count; ++i) {
    const uint8_t distance = (keys[i] ^ flip) - start;
    least = distance < least ? distance : least;
  }
  return least > within.last - within.first ? -1 : (start + least) ^ flip;
}

size_t divide(const uint8_t* keys, Interval a, Interval b, RowIndex* rows, size_t count,
              RowIndex* spare) {
  size_t left = 0, right = 0, done = 0;
#ifdef EXACTGBM_HAS_STEPS
  // A whole vector is stored, but never past the rows that have been read.
  for (; done + kStep <= count; done += kStep) {
    const Rows step = load<Rows>(rows + done);
    const unsigned goes_left = negative(inside(load_words(keys + done), a, b));
    left += append(rows + left, step, goes_left);
    right += append(spare + right, step, goes_left ^ kWholeStep);
  }
#endif
  for (; done < count; ++done) {
    const size_t goes_left = inside<uint32_t>(keys[done], a, b) >> 31;
    rows[left] = spare[right] = rows[done];
    left += goes_left;
    right += 1 - goes_left;
  }
  if (right > 0) __builtin_memcpy(rows + left, spare, right * sizeof(RowIndex));
  return left;
}

}  // namespace

const KeyKernels kKeyKernels = {gather, pick, find<uint8_t>, find<uint32_t>, outermost, divide};

}  // namespace exactgbm::EXACTGBM_TARGET
