// The vector loops fetch a tile's values with plain loads, which beat gather instructions on AMD,
// and then compare and compress a step of rows at a time. x86 without AVX2 has scalar loops.
#include "partition/partition_kernels.h"

#include "partition/row_steps.h"
#include "runtime/lanes.h"
#include "runtime/prefetch.h"
#include "tuning/constants.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

constexpr double kInfinity = __builtin_inf();

#ifdef EXACTGBM_HAS_STEPS
constexpr size_t kTile = tuning::kDividedTileRows;

using Floats = float __attribute__((vector_size(4 * kStep)));

#ifdef __AVX512F__
unsigned at_most(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
unsigned at_most(Doubles a, Doubles b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
#elif defined(__AVX2__)
unsigned at_most(Floats a, Floats b) { return _mm256_movemask_ps(Floats(a <= b)); }
unsigned at_most(Doubles a, Doubles b) { return _mm256_movemask_pd(Doubles(a <= b)); }
#else
unsigned at_most(Floats a, Floats b) { return negative(Rows(a <= b)); }
unsigned at_most(Doubles a, Doubles b) {
  return vaddvq_s64(int64x2_t(Int64s(a <= b) & Int64s{1, 2}));
}
#endif

Floats splat(float value) { return value - Floats{}; }
Doubles splat(double value) { return broadcast(value); }
[[maybe_unused]] uint32_t word_for(float) { return 0; }
[[maybe_unused]] uint64_t word_for(double) { return 0; }

template <class Value>
EXACTGBM_INLINE void gather_step(Seated<Value> values, const RowIndex* rows, Value* to) {
#pragma GCC unroll 16
  for (size_t i = 0; i < kStep; ++i) {
    auto bits = load<decltype(word_for(Value{}))>(&values[rows[i]]);
    asm("" : "+r"(bits));  // or the compiler builds vectors lane by lane, which is slower
    store(to + i, bits);
  }
}

// Returns the values of whole steps of rows: in their column if the rows follow each other, as a
// root's do, or else copied to `tile`.
template <class Value>
EXACTGBM_INLINE const Value* fetch(Seated<Value> values, const RowIndex* rows, size_t count,
                                   Value* tile) {
  const auto gather = [&](Seated<Value> from) __attribute__((always_inline)) {
    for (size_t step = 0; step < count; step += kStep) gather_step(from, rows + step, tile + step);
    return tile;
  };
  // Each case gets a loop of its own, without the steps that it does not need.
  if (values.stride != 1) return gather(values);
  if (values.seats.moves) return gather({values.first, 1, values.seats});
  if (rows[count - 1] - rows[0] == count - 1) return values.first + rows[0];
  return gather({values.first, 1});
}

struct WholeStep {
  operator unsigned() const { return kWholeStep; }
};

// Only a whole step has room for a whole vector.
EXACTGBM_INLINE size_t append(RowIndex* to, Rows rows, unsigned kept, WholeStep) {
  return EXACTGBM_TARGET::append(to, rows, kept);
}
EXACTGBM_INLINE size_t append(RowIndex* to, Rows rows, unsigned kept, unsigned) {
  store_some(to, compress(rows, kept), count_lanes(kept));
  return count_lanes(kept);
}

// For each step of rows, which ascend, calls test(values) -> bits on its vectors and then
// take(rows, bits, used), where `used` has a bit for each lane that holds a row.
template <class Value, class Test, class Take>
EXACTGBM_INLINE void for_each_step(Seated<Value> values, const RowIndex* rows, size_t count,
                                   Test test, Take take) {
  using Vector = decltype(splat(Value{}));
  const auto test_step = [&](const Value* step) __attribute__((always_inline)) {
    unsigned bits = 0;
    for (size_t i = 0; i < kStep; i += sizeof(Vector) / sizeof(Value)) {
      bits |= test(load<Vector>(step + i)) << i;
    }
    return bits;
  };
  const size_t rest = count % kStep, whole = count - rest;
  // The last step repeats a row. It is fetched first, so that it is ready when it is needed.
  alignas(64) Value room[kTile], last_values[kStep];
  alignas(64) RowIndex last_rows[kStep] = {};
  if (rest > 0) {
    store(last_rows, load_some(rows + whole, rest));
    gather_step(values, last_rows, last_values);
  }
  for (size_t first = 0; first < whole; first += kTile) {
    const size_t size = whole - first < kTile ? whole - first : kTile;
    const Value* tile = fetch(values, rows + first, size, room);
    for (size_t step = 0; step < size; step += kStep) {
      take(load<Rows>(rows + first + step), test_step(tile + step), WholeStep());
    }
  }
  if (rest > 0) {
    const unsigned used = (1u << rest) - 1;
    take(load<Rows>(last_rows), test_step(last_values) & used, used);
  }
}
#endif

template <class Value>
Division divide_by(Seated<Value> values, Value cut, bool missing_left, RowIndex* rows, size_t count,
                   RowIndex* spare) {
  constexpr Value kLowest = -kInfinity, kHighest = kInfinity;
  Value highest_left = kLowest, lowest_right = kHighest;
  size_t left = 0, right = 0;
#ifdef EXACTGBM_HAS_STEPS
  const auto cuts = splat(cut);
  auto highest = splat(kLowest), lowest = splat(kHighest);
  constexpr size_t kWidth = sizeof cuts / sizeof cut;
  const unsigned missing_mask = missing_left ? (1u << kWidth) - 1 : 0;
  const auto test = [&](auto x) {
    const auto below = x <= cuts ? x : highest, above = x > cuts ? x : lowest;
    highest = below > highest ? below : highest;
    lowest = above < lowest ? above : lowest;
    return at_most(x, cuts) | (~at_most(x, x) & missing_mask);
  };
  // A whole vector is stored, but never past the rows that have been read.
  for_each_step(values, rows, count, test, [&](Rows step, unsigned goes_left, auto used) {
    left += append(rows + left, step, goes_left, used);
    right += append(spare + right, step, goes_left ^ used, used);
  });
  for (size_t lane = 0; lane < kWidth; ++lane) {
    highest_left = highest[lane] > highest_left ? highest[lane] : highest_left;
    lowest_right = lowest[lane] < lowest_right ? lowest[lane] : lowest_right;
  }
#else
  for (size_t i = 0; i < count; ++i) {
    const RowIndex row = rows[i];
    const Value x = values[row];
    const bool goes_left = (x <= cut) | ((x != x) & missing_left);
    // Choosing by index keeps the compiler from branching on the side.
    const Value below[] = {kLowest, x}, above[] = {kHighest, x};
    highest_left = below[x <= cut] > highest_left ? below[x <= cut] : highest_left;
    lowest_right = above[x > cut] < lowest_right ? above[x > cut] : lowest_right;
    rows[left] = spare[right] = row;
    left += goes_left;
    right += !goes_left;
  }
#endif
  if (right > 0) __builtin_memcpy(rows + left, spare, right * sizeof(RowIndex));
  return {left, highest_left, lowest_right};
}

template <class Value>
size_t pick_by(Seated<Value> values, const Value (&low)[2], const Value (&high)[2],
               const RowIndex* rows, size_t count, RowIndex* picked) {
  size_t taken = 0;
#ifdef EXACTGBM_HAS_STEPS
  const auto low0 = splat(low[0]), high0 = splat(high[0]);
  const auto low1 = splat(low[1]), high1 = splat(high[1]);
  const auto test = [&](auto x) {
    return (at_most(low0, x) & at_most(x, high0)) | (at_most(low1, x) & at_most(x, high1));
  };
  for_each_step(values, rows, count, test, [&](Rows step, unsigned inside, auto used) {
    taken += append(picked + taken, step, inside, used);
  });
#else
  for (size_t i = 0; i < count; ++i) {
    const Value x = values[rows[i]];
    picked[taken] = rows[i];
    taken += ((low[0] <= x) & (x <= high[0])) | ((low[1] <= x) & (x <= high[1]));
  }
#endif
  return taken;
}

using EightCodes = uint16_t __attribute__((vector_size(16)));
using SixteenCodes = uint16_t __attribute__((vector_size(32)));
using ThirtyTwoCodes = uint16_t __attribute__((vector_size(64)));

// A bit for each lane in which a < a_end or b < b_end.
EXACTGBM_INLINE uint32_t either_below(EightCodes a, EightCodes a_end, EightCodes b,
                                      EightCodes b_end) {
#if defined(__AVX512F__)
  return _kor_mask8(_mm_cmplt_epu16_mask(__m128i(a), __m128i(a_end)),
                    _mm_cmplt_epu16_mask(__m128i(b), __m128i(b_end)));
#elif defined(__AVX2__)
  return _mm_movemask_epi8(_mm_packs_epi16(__m128i((a < a_end) | (b < b_end)), __m128i{}));
#elif defined(__aarch64__)
  const auto below = EightCodes((a < a_end) | (b < b_end));
  return vaddvq_u16(uint16x8_t(below & EightCodes{1, 2, 4, 8, 16, 32, 64, 128}));
#else
  const auto below = EightCodes((a < a_end) | (b < b_end));
  // Each lane keeps a bit of its own, and a multiplication adds four lanes up in the highest.
  using Halves = uint64_t __attribute__((vector_size(16)));
  const auto bits = Halves(below & EightCodes{1, 2, 4, 8, 16, 32, 64, 128});
  return (bits[0] | bits[1]) * 0x0001000100010001 >> 48;
#endif
}

#ifdef __AVX2__
EXACTGBM_INLINE uint32_t either_below(SixteenCodes a, SixteenCodes a_end, SixteenCodes b,
                                      SixteenCodes b_end) {
#ifdef __AVX512F__
  return _kor_mask16(_mm256_cmplt_epu16_mask(__m256i(a), __m256i(a_end)),
                     _mm256_cmplt_epu16_mask(__m256i(b), __m256i(b_end)));
#else
  const auto below = __m256i((a < a_end) | (b < b_end));
  return _mm_movemask_epi8(
      _mm_packs_epi16(_mm256_castsi256_si128(below), _mm256_extracti128_si256(below, 1)));
#endif
}
#endif

#ifdef __AVX512F__
EXACTGBM_INLINE uint32_t either_below(ThirtyTwoCodes a, ThirtyTwoCodes a_end, ThirtyTwoCodes b,
                                      ThirtyTwoCodes b_end) {
  return _mm512_cmplt_epu16_mask(__m512i(a), __m512i(a_end)) |
         _mm512_cmplt_epu16_mask(__m512i(b), __m512i(b_end));
}
#endif

// Moves the hits that are not 0 to the front, and lists their rows.
size_t keep_hits(const RowIndex* rows, size_t count, RowIndex* picked, uint32_t* hits) {
  size_t taken = 0, done = 0;
#ifdef EXACTGBM_HAS_STEPS
  for (; done + kStep <= count; done += kStep) {
    const Rows step = load<Rows>(hits + done);
    const unsigned any = negative(step | -step);
    store(picked + taken, compress(load<Rows>(rows + done), any));
    store(hits + taken, compress(step, any));
    taken += count_lanes(any);
  }
#endif
  for (; done < count; ++done) {
    picked[taken] = rows[done];
    hits[taken] = hits[done];
    taken += hits[done] != 0;
  }
  return taken;
}

// Tests a row's codes in kTests vectors.
template <class Codes, size_t kTests>
size_t pick_by_lanes(const PanelRanges& ranges, const RowIndex* rows, size_t count,
                     RowIndex* picked, uint32_t* hits) {
  constexpr size_t kAtOnce = sizeof(Codes) / 2;
  Codes first[2][kTests], width[2][kTests];
  for (size_t i = 0; i < 2 * kTests; ++i) {
    first[i % 2][i / 2] = load<Codes>(ranges.first[i % 2] + i / 2 * kAtOnce);
    width[i % 2][i / 2] = load<Codes>(ranges.width[i % 2] + i / 2 * kAtOnce);
  }
  const uint16_t* codes = ranges.codes;
  const size_t stride = ranges.stride;
  const auto hits_of = [&](RowIndex row) __attribute__((always_inline)) {
    uint32_t lanes = 0;
    for (size_t i = 0; i < kTests; ++i) {
      const Codes own = load<Codes>(codes + row * stride + i * kAtOnce);
      lanes |= either_below(own - first[0][i], width[0][i], own - first[1][i], width[1][i])
               << i * kAtOnce;
    }
    return lanes;
  };
  size_t i = 0;
  if constexpr (kAtOnce * kTests > 16) {
#pragma GCC unroll 4
    for (; i + tuning::kPickedRowsAhead < count; ++i) {
      const uint16_t* coming = codes + rows[i + tuning::kPickedRowsAhead] * stride;
      prefetch_far(coming);
      prefetch_far(coming + kAtOnce * kTests - 1);  // the row may straddle two cache lines
      hits[i] = hits_of(rows[i]);
    }
  }
#pragma GCC unroll 4
  for (; i < count; ++i) hits[i] = hits_of(rows[i]);
  return keep_hits(rows, count, picked, hits);
}

size_t pick_by_codes(const PanelRanges& ranges, const RowIndex* rows, size_t count,
                     RowIndex* picked, uint32_t* hits) {
#if defined(__AVX512F__)
  constexpr auto kMedium = pick_by_lanes<SixteenCodes, 1>, kWide = pick_by_lanes<ThirtyTwoCodes, 1>;
#elif defined(__AVX2__)
  constexpr auto kMedium = pick_by_lanes<SixteenCodes, 1>, kWide = pick_by_lanes<SixteenCodes, 2>;
#else
  constexpr auto kMedium = pick_by_lanes<EightCodes, 2>, kWide = pick_by_lanes<EightCodes, 4>;
#endif
  const auto kernel = ranges.lanes <= 8    ? pick_by_lanes<EightCodes, 1>
                      : ranges.lanes <= 16 ? kMedium
                                           : kWide;
  return kernel(ranges, rows, count, picked, hits);
}

size_t pick_lane(size_t lane, const uint32_t* hits, const RowIndex* rows, size_t count,
                 RowIndex* picked) {
  size_t taken = 0, done = 0;
#ifdef EXACTGBM_HAS_STEPS
  for (; done + kStep <= count; done += kStep) {
    const unsigned hit = negative(load<Rows>(hits + done) << (31 - lane));
    store(picked + taken, compress(load<Rows>(rows + done), hit));
    taken += count_lanes(hit);
  }
#endif
  for (; done < count; ++done) {
    picked[taken] = rows[done];
    taken += hits[done] >> lane & 1;
  }
  return taken;
}

// The largest float that is not above `value`. Rounding to the nearest could let a float across a
// limit that came from another shard's doubles.
float round_down(double value) {
  const auto nearest = static_cast<float>(value);
  return nearest > value ? __builtin_nextafterf(nearest, -__builtin_inff()) : nearest;
}

template <class Value>
Seated<Value> typed(SeatedValues values) {
  return {static_cast<const Value*>(values.by_row.first.data), values.by_row.stride, values.seats};
}

Division divide(SeatedValues values, double cut, bool missing_left, RowIndex* rows, size_t count,
                RowIndex* spare) {
  if (values.by_row.first.is_double) {
    return divide_by(typed<double>(values), cut, missing_left, rows, count, spare);
  }
  return divide_by(typed<float>(values), round_down(cut), missing_left, rows, count, spare);
}

size_t pick(SeatedValues values, ValueRange first, ValueRange second, const RowIndex* rows,
            size_t count, RowIndex* picked) {
  if (values.by_row.first.is_double) {
    return pick_by(typed<double>(values), {first.low, second.low}, {first.high, second.high}, rows,
                   count, picked);
  }
  return pick_by(typed<float>(values), {-round_down(-first.low), -round_down(-second.low)},
                 {round_down(first.high), round_down(second.high)}, rows, count, picked);
}

}  // namespace

const PartitionKernels kPartitionKernels = {divide, pick, pick_by_codes, pick_lane};

}  // namespace exactgbm::EXACTGBM_TARGET
