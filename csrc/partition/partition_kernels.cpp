// The vector loops fetch a tile's values with plain loads, which beat gather instructions on AMD,
// and then compare and compress a step of rows at a time. The scalar loops finish the job, and are
// all that the baseline has.
#include "partition/partition_kernels.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "runtime/lanes.h"
#include "tuning/constants.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

constexpr double kInfinity = __builtin_inf();

#ifdef __AVX2__
constexpr size_t kStep = 2 * kLanes, kTile = tuning::kDividedTileRows;

using Floats = float __attribute__((vector_size(8 * kLanes)));
using Rows = RowIndex __attribute__((vector_size(8 * kLanes)));

#ifdef __AVX512F__
unsigned at_most(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
unsigned at_most(Doubles a, Doubles b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
Rows compress(Rows rows, unsigned kept) {
  return Rows(_mm512_mask_compress_epi32(__m512i(rows), kept, __m512i(rows)));
}
#else
unsigned at_most(Floats a, Floats b) { return _mm256_movemask_ps(Floats(a <= b)); }
unsigned at_most(Doubles a, Doubles b) { return _mm256_movemask_pd(Doubles(a <= b)); }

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
constexpr SetBits kSetBits;

Rows compress(Rows rows, unsigned kept) {
  const __m256i places = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(kSetBits.of[kept]));
  return Rows(_mm256_permutevar8x32_epi32(__m256i(rows), places));
}
#endif

Floats splat(float value) { return value - Floats{}; }
Doubles splat(double value) { return broadcast(value); }

// For each whole step of rows, calls test(values) -> bits on its vectors and then take(rows, bits).
// Returns how many rows that covered.
template <class Value, class Test, class Take>
size_t for_each_step(const Value* values, const RowIndex* rows, size_t count, Test test,
                     Take take) {
  using Vector = decltype(splat(Value{}));
  count -= count % kStep;
  alignas(64) Value tile[kTile];
  for (size_t first = 0; first < count; first += kTile) {
    const size_t size = count - first < kTile ? count - first : kTile;
    for (size_t step = 0; step < size; step += kStep) {
#pragma GCC unroll 16
      for (size_t i = 0; i < kStep; ++i) {
        Value value = values[rows[first + step + i]];
        asm("" : "+x"(value));  // or the compiler builds vectors lane by lane, which is slower
        tile[step + i] = value;
      }
    }
    for (size_t step = 0; step < size; step += kStep) {
      unsigned bits = 0;
      for (size_t i = 0; i < kStep; i += sizeof(Vector) / sizeof(Value)) {
        bits |= test(load<Vector>(tile + step + i)) << i;
      }
      take(load<Rows>(rows + first + step), bits);
    }
  }
  return count;
}
#endif

template <class Value>
Division divide_by(const Value* values, Value cut, bool missing_left, RowIndex* rows, size_t count,
                   RowIndex* spare) {
  constexpr Value kLowest = -kInfinity, kHighest = kInfinity;
  Value highest_left = kLowest, lowest_right = kHighest;
  size_t left = 0, right = 0, done = 0;
#ifdef __AVX2__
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
  done = for_each_step(values, rows, count, test, [&](Rows step, unsigned goes_left) {
    store(rows + left, compress(step, goes_left));
    store(spare + right, compress(step, goes_left ^ ((1u << kStep) - 1)));
    left += __builtin_popcount(goes_left);
    right += kStep - __builtin_popcount(goes_left);
  });
  for (size_t lane = 0; lane < kWidth; ++lane) {
    highest_left = highest[lane] > highest_left ? highest[lane] : highest_left;
    lowest_right = lowest[lane] < lowest_right ? lowest[lane] : lowest_right;
  }
#endif
  for (; done < count; ++done) {
    const RowIndex row = rows[done];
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
  if (right > 0) __builtin_memcpy(rows + left, spare, right * sizeof(RowIndex));
  return {left, highest_left, lowest_right};
}

template <class Value>
size_t pick_by(const Value* values, Value low, Value high, const RowIndex* rows, size_t count,
               RowIndex* picked) {
  size_t taken = 0, done = 0;
#ifdef __AVX2__
  const auto test = [&](auto x) { return at_most(splat(low), x) & at_most(x, splat(high)); };
  done = for_each_step(values, rows, count, test, [&](Rows step, unsigned inside) {
    store(picked + taken, compress(step, inside));
    taken += __builtin_popcount(inside);
  });
#endif
  for (; done < count; ++done) {
    const Value x = values[rows[done]];
    picked[taken] = rows[done];
    taken += (low <= x) & (x <= high);
  }
  return taken;
}

// The largest float that is not above `value`. Rounding to the nearest could let a float across a
// limit that came from another shard's doubles.
float round_down(double value) {
  const auto nearest = static_cast<float>(value);
  return nearest > value ? __builtin_nextafterf(nearest, -__builtin_inff()) : nearest;
}

Division divide(Values values, double cut, bool missing_left, RowIndex* rows, size_t count,
                RowIndex* spare) {
  if (values.is_double) {
    return divide_by(static_cast<const double*>(values.data), cut, missing_left, rows, count,
                     spare);
  }
  return divide_by(static_cast<const float*>(values.data), round_down(cut), missing_left, rows,
                   count, spare);
}

size_t pick(Values values, double low, double high, const RowIndex* rows, size_t count,
            RowIndex* picked) {
  if (values.is_double) {
    return pick_by(static_cast<const double*>(values.data), low, high, rows, count, picked);
  }
  return pick_by(static_cast<const float*>(values.data), -round_down(-low), round_down(high), rows,
                 count, picked);
}

}  // namespace

const PartitionKernels kPartitionKernels = {divide, pick};

}  // namespace exactgbm::EXACTGBM_TARGET
