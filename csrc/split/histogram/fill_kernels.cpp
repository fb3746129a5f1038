// A panel is filled in one pass over the rows, even where its pairs overflow the second-level
// cache: passes over a few columns each took 27% longer on a million rows. Vectors first turn a
// row's codes into byte offsets, and then a column costs three steps: load the offset, add, store.
#include "split/histogram/fill_kernels.h"

#include <type_traits>

#include "runtime/lanes.h"
#include "runtime/prefetch.h"
#include "tuning/constants.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

using FourOffsets = uint32_t __attribute__((vector_size(16)));
using EightOffsets = uint32_t __attribute__((vector_size(32)));
using SixteenOffsets = uint32_t __attribute__((vector_size(64)));

constexpr size_t kRowsAhead = tuning::kFilledRowsAhead;

#ifdef __AVX2__
EXACTGBM_INLINE void widen(const uint16_t* codes, EightOffsets& wide) {
  wide = EightOffsets(_mm256_cvtepu16_epi32(load<__m128i>(codes)));
}
#elif defined(__aarch64__)
EXACTGBM_INLINE void widen(const uint16_t* codes, FourOffsets& wide) {
  wide = FourOffsets(vmovl_u16(vld1_u16(codes)));
}
#else
EXACTGBM_INLINE void widen(const uint16_t* codes, FourOffsets& wide) {
  wide = FourOffsets{codes[0], codes[1], codes[2], codes[3]};
}
#endif

#if defined(__AVX512F__)
EXACTGBM_INLINE void widen(const uint16_t* codes, SixteenOffsets& wide) {
  wide = SixteenOffsets(_mm512_maskz_cvtepu16_epi32(0xffff, load<__m256i>(codes)));
}
using NarrowOffsets = EightOffsets;
using WideOffsets = SixteenOffsets;
#elif defined(__AVX2__)
using NarrowOffsets = EightOffsets;
using WideOffsets = EightOffsets;
#else
using NarrowOffsets = FourOffsets;
using WideOffsets = FourOffsets;
#endif

// Adds to the pair at a byte offset. With two copies of the pointer, which it takes to differ, the
// compiler folds the offset into the load and the store, and saves a quarter of the instructions.
class Adder {
 public:
  explicit Adder(GradientPair* pairs) : from_(reinterpret_cast<char*>(pairs)), to_(from_) {
    asm("" : "+r"(to_));
  }
  EXACTGBM_INLINE void operator()(size_t offset, Pair pair) const {
    *reinterpret_cast<Pair*>(to_ + offset) = *reinterpret_cast<Pair*>(from_ + offset) + pair;
  }

 private:
  char *from_, *to_;
};

// Adds `more` if a < b. No offset overflows, so two of them can be added as one word.
template <class Offsets>
EXACTGBM_INLINE Offsets add_if_below(double a, double b, Offsets offsets, Offsets more) {
  typedef double Copies __attribute__((vector_size(sizeof(Offsets))));
  typedef int64_t Words __attribute__((vector_size(sizeof(Offsets))));
  return Offsets(a - Copies{} < b - Copies{} ? Words(offsets) + Words(more) : Words(offsets));
}

// Calls add(offsets, pair) for each row, with the offsets of kVectors vectors of lanes.
template <class Offsets, size_t kVectors, bool kCodesWidths, class Add>
EXACTGBM_INLINE void for_each_row(const PanelFill& fill, const GradientPair* gradients,
                                  double factor, const RowIndex* rows, size_t count, Add add) {
  constexpr size_t kAtOnce = sizeof(Offsets) / sizeof(uint32_t), kPadded = kVectors * kAtOnce;
  constexpr size_t kRing = tuning::kOffsetsAhead * (kPadded <= 16 ? 2 : 1);
  Offsets first[kVectors], shift[kVectors], last[kVectors], bits[kVectors], start[kVectors],
      sign[kVectors];
  for (size_t v = 0; v < kVectors; ++v) {
    const size_t lane = v * kAtOnce;
    first[v] = load<Offsets>(fill.first + lane);
    shift[v] = load<Offsets>(fill.shift + lane);
    last[v] = load<Offsets>(fill.last_bin + lane);
    bits[v] = load<Offsets>(fill.bin_bits + lane);
    start[v] = load<Offsets>(fill.offset + lane);
    sign[v] = load<Offsets>(fill.sign + lane);
  }
  const uint16_t* codes = fill.codes;
  const size_t stride = fill.stride;
  const double centre = fill.centre;
  const WidthCode widths = fill.widths;
  struct alignas(64) Prepared {
    uint32_t offsets[kPadded];
  } ring[kRing];
  Pair pairs[kRing];
  const auto prefetch = [&](size_t row) __attribute__((always_inline)) {
    prefetch_far(codes + row * stride);
    // Without padding a row may straddle two cache lines. Asking whether it does costs more.
    if constexpr (kPadded > 16) prefetch_far(codes + row * stride + kPadded - 1);
    prefetch_far(gradients + row);
  };
  const auto prepare = [&](size_t row, size_t slot) __attribute__((always_inline)) {
    const double g = gradients[row].g, middle = centre * gradients[row].h;
    pairs[slot] =
        factor * (kCodesWidths ? Pair{g, widths.encode(g - middle)} : load<Pair>(gradients + row));
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) {
      Offsets code;
      widen(codes + row * stride + v * kAtOnce, code);
      const Offsets bin = (code - first[v]) >> shift[v];
      const Offsets upper = ((bin < last[v] ? bin : last[v]) << bits[v]) + start[v];
      store(ring[slot].offsets + v * kAtOnce,
            kCodesWidths ? upper : add_if_below(g, middle, upper, sign[v]));
    }
  };
  const size_t fetching = fill.fetches_ahead && count > kRowsAhead ? count - kRowsAhead : 0;
  const size_t preparing = count > kRing ? count - kRing : 0;
  for (size_t i = 0; fill.fetches_ahead && i < kRowsAhead && i < count; ++i) prefetch(rows[i]);
  for (size_t i = 0; i < kRing && i < count; ++i) prepare(rows[i], i);
  for (size_t i = 0; i < count; ++i) {
    if (i < fetching) prefetch(rows[i + kRowsAhead]);
    add(ring[i % kRing].offsets, pairs[i % kRing]);
    if (i < preparing) [[likely]]
      prepare(rows[i + kRing], i % kRing);
  }
}

template <size_t kWidth, class Add>
EXACTGBM_INLINE void for_each_row(const PanelFill& fill, const GradientPair* gradients,
                                  double factor, const RowIndex* rows, size_t count, Add add) {
  constexpr size_t kNarrow = sizeof(NarrowOffsets) / 4, kWide = sizeof(WideOffsets) / 4;
  constexpr size_t kNarrowVectors = (kWidth + kNarrow - 1) / kNarrow;
  constexpr bool kIsNarrow = kNarrowVectors % (kWide / kNarrow) > 0;
  constexpr size_t kVectors = kIsNarrow ? kNarrowVectors : (kWidth + kWide - 1) / kWide;
  using Offsets = std::conditional_t<kIsNarrow, NarrowOffsets, WideOffsets>;
  fill.widths ? for_each_row<Offsets, kVectors, true>(fill, gradients, factor, rows, count, add)
              : for_each_row<Offsets, kVectors, false>(fill, gradients, factor, rows, count, add);
}

template <size_t kWidth>
EXACTGBM_INLINE void add_to_all(const Adder& add, const uint32_t* offsets, Pair pair) {
  constexpr size_t kCoupled = kWidth <= tuning::kMostCoupledLanes ? kWidth / 2 * 2 : 0;
#pragma GCC unroll 16
  for (size_t lane = 0; lane != kCoupled; lane += 2) {
    const auto both = load<uint64_t>(offsets + lane);
    add(static_cast<uint32_t>(both), pair);
    add(both >> 32, pair);
  }
#pragma GCC unroll 32
  for (size_t lane = kCoupled; lane < kWidth; ++lane) add(offsets[lane], pair);
}

// Compiled for each number of lanes, so that the loop over them unrolls.
template <size_t kWidth>
__attribute__((noinline)) void fill_all_lanes(const PanelFill& fill, const GradientPair* gradients,
                                              double factor, const RowIndex* rows, size_t count) {
  for_each_row<kWidth>(fill, gradients, factor, rows, count,
                       [add = Adder(fill.pairs)](const uint32_t* at, Pair pair)
                           __attribute__((always_inline)) { add_to_all<kWidth>(add, at, pair); });
}

template <size_t kWidth>
__attribute__((noinline)) void fill_wanted_lanes(const PanelFill& fill,
                                                 const GradientPair* gradients, double factor,
                                                 const RowIndex* rows, size_t count) {
  const size_t wanted = fill.wanted_lanes;
  for_each_row<kWidth>(fill, gradients, factor, rows, count,
                       [&, add = Adder(fill.pairs)](const uint32_t* at, Pair pair)
                           __attribute__((always_inline)) {
#pragma GCC unroll 4
                             for (size_t i = 0; i < wanted; ++i) add(at[fill.wanted[i]], pair);
                           });
}

template <size_t kWidth>
void fill_panel(const PanelFill& fill, const GradientPair* gradients, double factor,
                const RowIndex* rows, size_t count) {
  if constexpr (kWidth > 1) {
    if (fill.lanes < kWidth) return fill_panel<kWidth - 1>(fill, gradients, factor, rows, count);
  }
  const auto kernel =
      fill.skips_lanes ? fill_wanted_lanes<(kWidth + 7) / 8 * 8> : fill_all_lanes<kWidth>;
  kernel(fill, gradients, factor, rows, count);
}

// The missing code is the highest, and wraps round to 0 as an end.
void widen_ranges(const uint16_t* codes, size_t stride, const RowIndex* rows, size_t count,
                  LaneRanges& ranges) {
  using Codes = uint16_t __attribute__((vector_size(sizeof(NarrowOffsets))));
  constexpr size_t kAtOnce = sizeof(Codes) / sizeof(uint16_t);
  for (size_t lane = 0; lane < stride; lane += kAtOnce) {
    Codes first = load<Codes>(ranges.first + lane), end = load<Codes>(ranges.end + lane);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const Codes own = load<Codes>(codes + rows[i] * stride + lane), next = own + 1;
      first = own < first ? own : first;
      end = next > end ? next : end;
    }
    store(ranges.first + lane, first);
    store(ranges.end + lane, end);
  }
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

GradientPair sum(const GradientPair* pairs, size_t count) {
  Doubles sums{};
  size_t i = 0;
  for (; i + kLanes / 2 <= count; i += kLanes / 2) sums += load(pairs + i);
  GradientPair all{};
  for (; i < count; ++i) all += pairs[i];
  for (int lane = 0; lane < kLanes; lane += 2) all += {sums[lane], sums[lane + 1]};
  return all;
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
  job.two_pairs ? subtract_bins<2>(job) : subtract_bins<1>(job);
}

}  // namespace

const FillKernels kFillKernels = {
    widen_ranges, fill_panel<PanelFill::kMostLanes>, fill_thin, sum, add, subtract};

}  // namespace exactgbm::EXACTGBM_TARGET
