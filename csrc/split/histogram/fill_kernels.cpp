// A panel is filled in one pass over the rows, even where its pairs overflow the second-level
// cache: passes over a few columns each took 27% longer on a million rows. Vectors first turn a
// row's codes into byte offsets, and then a column costs three steps: load the offset, add, store.
#include "split/histogram/fill_kernels.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "runtime/lanes.h"
#include "runtime/prefetch.h"
#include "tuning/constants.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

using Pair = double __attribute__((vector_size(16), may_alias));
using Offsets = uint32_t __attribute__((vector_size(8 * kLanes)));

constexpr size_t kOffsetLanes = 2 * kLanes;
constexpr size_t kRowsAhead = tuning::kFilledRowsAhead, kRing = tuning::kOffsetsAhead;

EXACTGBM_INLINE Offsets widen(const uint16_t* codes) {
#if defined(__AVX512F__)
  return Offsets(_mm512_maskz_cvtepu16_epi32(0xffff, load<__m256i>(codes)));
#elif defined(__AVX2__)
  return Offsets(_mm256_cvtepu16_epi32(load<__m128i>(codes)));
#else
  return Offsets{codes[0], codes[1], codes[2], codes[3]};
#endif
}

EXACTGBM_INLINE Pair& pair_at(GradientPair* pairs, uint32_t byte_offset) {
  return *reinterpret_cast<Pair*>(reinterpret_cast<char*>(pairs) + byte_offset);
}

// Calls add(offsets, pair) for each row, with the offsets of kVectors vectors of lanes.
template <size_t kVectors, class Add>
EXACTGBM_INLINE void for_each_row(const PanelFill& fill, const GradientPair* gradients,
                                  double factor, const RowIndex* rows, size_t count, Add add) {
  Offsets first[kVectors], shift[kVectors], last[kVectors], bits[kVectors], start[2][kVectors];
  for (size_t v = 0; v < kVectors; ++v) {
    const size_t lane = v * kOffsetLanes;
    first[v] = load<Offsets>(fill.first + lane);
    shift[v] = load<Offsets>(fill.shift + lane);
    last[v] = load<Offsets>(fill.last_bin + lane);
    bits[v] = load<Offsets>(fill.bin_bits + lane);
    start[0][v] = load<Offsets>(fill.offset + lane);
    start[1][v] = start[0][v] + load<Offsets>(fill.sign + lane);
  }
  const uint16_t* codes = fill.codes;
  const size_t stride = fill.stride;
  const double centre = fill.centre;
  alignas(64) uint32_t ring[kRing][kVectors * kOffsetLanes];
  const auto prefetch = [&](size_t row) __attribute__((always_inline)) {
    prefetch_far(codes + row * stride);
    prefetch_far(gradients + row);
  };
  const auto prepare = [&](size_t row, uint32_t* offsets) __attribute__((always_inline)) {
    const Offsets* base = start[gradients[row].g < centre * gradients[row].h];
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) {
      const Offsets bin = (widen(codes + row * stride + v * kOffsetLanes) - first[v]) >> shift[v];
      store(offsets + v * kOffsetLanes, ((bin < last[v] ? bin : last[v]) << bits[v]) + base[v]);
    }
  };
  for (size_t i = 0; i < kRowsAhead && i < count; ++i) prefetch(rows[i]);
  for (size_t i = 0; i < kRing && i < count; ++i) prepare(rows[i], ring[i]);
  for (size_t i = 0; i < count; ++i) {
    if (i + kRowsAhead < count) prefetch(rows[i + kRowsAhead]);
    add(ring[i % kRing], factor * load<Pair>(gradients + rows[i]));
    if (i + kRing < count) prepare(rows[i + kRing], ring[i % kRing]);
  }
}

// Compiled for each number of lanes, so that the loop over them unrolls.
template <size_t kWidth>
void fill_panel(const PanelFill& fill, const GradientPair* gradients, double factor,
                const RowIndex* rows, size_t count) {
  if constexpr (kWidth > 1) {
    if (fill.lanes < kWidth) return fill_panel<kWidth - 1>(fill, gradients, factor, rows, count);
  }
  constexpr size_t kVectors = (kWidth + kOffsetLanes - 1) / kOffsetLanes;
  GradientPair* pairs = fill.pairs;
  const size_t wanted = fill.wanted_lanes;
  if (fill.skips_lanes) {
    return for_each_row<kVectors>(fill, gradients, factor, rows, count,
                                  [&](const uint32_t* at, Pair pair) {
#pragma GCC unroll 4
                                    for (size_t i = 0; i < wanted; ++i)
                                      pair_at(pairs, at[fill.wanted[i]]) += pair;
                                  });
  }
  for_each_row<kVectors>(fill, gradients, factor, rows, count,
                         [pairs](const uint32_t* at, Pair pair) {
#pragma GCC unroll 32
                           for (size_t lane = 0; lane < kWidth; ++lane)
                             pair_at(pairs, at[lane]) += pair;
                         });
}

void fill_thin(const size_t* row_starts, const uint32_t* row_pairs, GradientPair* pairs,
               const GradientPair* gradients, double factor, const RowIndex* rows, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (i + 2 * kRowsAhead < count) {
      prefetch_far(row_starts + rows[i + 2 * kRowsAhead]);
      prefetch_far(row_pairs + row_starts[rows[i + kRowsAhead]]);
      prefetch_far(gradients + rows[i + kRowsAhead]);
    }
    const Pair added = factor * load<Pair>(gradients + rows[i]);
    for (size_t entry = row_starts[rows[i]], end = row_starts[rows[i] + 1]; entry < end; ++entry) {
      reinterpret_cast<Pair*>(pairs)[row_pairs[entry]] += added;
    }
  }
}

void add(GradientPair* pairs, const GradientPair* more, size_t count) {
  size_t i = 0;
  for (; i + kLanes / 2 <= count; i += kLanes / 2)
    store(pairs + i, load(pairs + i) + load(more + i));
  for (; i < count; ++i) pairs[i] += more[i];
}

// A bin is written only after it has been read, since bins move down or stay.
template <size_t kPairs>
void subtract_bins(const Subtraction job) {
  GradientPair missing[kPairs];
  for (size_t c = 0; c < kPairs; ++c) missing[c] = job.pairs[job.old_missing * kPairs + c];
  size_t from = job.begin * kPairs, to = 0;
  const size_t end = job.end * kPairs;
  if (job.group == 1) {
    for (; from + kLanes / 2 <= end; from += kLanes / 2, to += kLanes / 2) {
      store(job.pairs + to, load(job.pairs + from) - load(job.smaller + to));
    }
  }
  for (; to < job.new_missing * kPairs; to += kPairs) {
    Pair sum[kPairs] = {};
    for (uint32_t i = 0; i < job.group && from < end; ++i, from += kPairs) {
      for (size_t c = 0; c < kPairs; ++c) sum[c] += load<Pair>(job.pairs + from + c);
    }
    for (size_t c = 0; c < kPairs; ++c) {
      store(job.pairs + to + c, sum[c] - load<Pair>(job.smaller + to + c));
    }
  }
  for (size_t c = 0; c < kPairs; ++c) job.pairs[to + c] = missing[c] - job.smaller[to + c];
}

void subtract(const Subtraction& job) {
  job.many_valued ? subtract_bins<2>(job) : subtract_bins<1>(job);
}

}  // namespace

const FillKernels kFillKernels = {fill_panel<PanelFill::kMostLanes>, fill_thin, add, subtract};

}  // namespace exactgbm::EXACTGBM_TARGET
