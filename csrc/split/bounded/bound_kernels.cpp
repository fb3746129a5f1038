// Bounds the score of every threshold inside a bin, a vector of bins at a time. Pruning intervals
// by a bound goes back to the tree learners CLOUDS, BOAT and SPIES.
//
// Let (G0, H0) sum the bins before, and U+ and U- the positive and negative u = g - centre * h of
// the bin's rows. Whichever of those rows go left, (G_L, H_L) lies in the sheared box
//
//   H0 <= H_L <= H0 + H(bin),    U- <= G_L - G0 - centre * (H_L - H0) <= U+,
//
// of which only the part that leaves each child least_h counts. The score is convex in (G_L, H_L),
// so it is highest at one of the four corners.
//
// Why rounding cannot discard the best split: the sums are exact and sum |g| < 1, as is |centre| H.
// So the errors in u's sign, in the corners and in a candidate's own D each act like moving G_L by
// a few 2^-53, and the box is wider than all of them together. What remains is relative to the
// score, or within the rule's slack. Bins that can only tie are kept.
#include "split/bounded/bound_kernels.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "runtime/lanes.h"
#include "tuning/constants.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

constexpr double kBoxMargin = 0x1p-48;
constexpr int kGroup = tuning::kBinGroup;

#if defined(__AVX512F__)
Doubles evens(Doubles a, Doubles b) {
  return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
}
Doubles odds(Doubles a, Doubles b) {
  return __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15);
}
Doubles running_sums(Doubles x) {
  x += __builtin_shufflevector(Doubles{}, x, 7, 8, 9, 10, 11, 12, 13, 14);
  x += __builtin_shufflevector(Doubles{}, x, 6, 7, 8, 9, 10, 11, 12, 13);
  return x + __builtin_shufflevector(Doubles{}, x, 4, 5, 6, 7, 8, 9, 10, 11);
}
unsigned at_least(Doubles a, Doubles b) { return _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ); }
#elif defined(__AVX2__)
Doubles evens(Doubles a, Doubles b) { return __builtin_shufflevector(a, b, 0, 2, 4, 6); }
Doubles odds(Doubles a, Doubles b) { return __builtin_shufflevector(a, b, 1, 3, 5, 7); }
Doubles running_sums(Doubles x) {
  x += __builtin_shufflevector(Doubles{}, x, 0, 4, 2, 6);
  return x + __builtin_shufflevector(Doubles{}, x, 0, 1, 5, 5);
}
unsigned at_least(Doubles a, Doubles b) { return _mm256_movemask_pd(Doubles(a >= b)); }
#else
Doubles evens(Doubles a, Doubles b) { return Doubles{a[0], b[0]}; }
Doubles odds(Doubles a, Doubles b) { return Doubles{a[1], b[1]}; }
Doubles running_sums(Doubles x) { return x + Doubles{0, x[0]}; }
unsigned at_least(Doubles a, Doubles b) { return (a[0] >= b[0]) | (a[1] >= b[1]) << 1; }
#endif

struct Hands {
  Doubles first, second, third, fourth;
};

// Deals the lanes of four vectors out to four others, in turn.
EXACTGBM_INLINE Hands deal(Doubles a, Doubles b, Doubles c, Doubles d) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  // Half as many shuffles cross the halves of a register this way, and those are the slow ones.
  const Doubles ac = _mm256_permute2f128_pd(a, c, 0x20), bd = _mm256_permute2f128_pd(b, d, 0x20);
  const Doubles ca = _mm256_permute2f128_pd(a, c, 0x31), db = _mm256_permute2f128_pd(b, d, 0x31);
  return {_mm256_unpacklo_pd(ac, bd), _mm256_unpackhi_pd(ac, bd), _mm256_unpacklo_pd(ca, db),
          _mm256_unpackhi_pd(ca, db)};
#else
  return {evens(evens(a, b), evens(c, d)), evens(odds(a, b), odds(c, d)),
          odds(evens(a, b), evens(c, d)), odds(odds(a, b), odds(c, d))};
#endif
}

Doubles magnitude(Doubles x) { return Doubles(Int64s(x) & INT64_MAX); }

double highest_of(Doubles x) {
  double highest = x[0];
  for (int lane = 1; lane < kLanes; ++lane) highest = larger(x[lane], highest);
  return highest;
}

struct Bins {
  Doubles g, h;
  Doubles u_middle, u_radius;  // of [U-, U+], widened by the margin
};

template <bool kManyValued>
EXACTGBM_INLINE Bins load_bins(const GradientPair* pairs, uint32_t bin, double centre) {
  const GradientPair* pair = pairs + (kManyValued ? 2 * bin : bin);
  const Doubles a = load(pair), b = load(pair + kLanes / 2);
  if (!kManyValued) return {evens(a, b), odds(a, b), Doubles{}, Doubles{}};
  const Doubles c = load(pair + kLanes), d = load(pair + 3 * kLanes / 2);
  const auto [up_g, up_h, down_g, down_h] = deal(a, b, c, d);
  const Doubles up = up_g - centre * up_h, down = down_g - centre * down_h;
  return {up_g + down_g, up_h + down_h, 0.5 * (up + down), 0.5 * (up - down) + kBoxMargin};
}

// One of the box's two sides of constant H_L: G_L lies within `radius` of g.
struct Side {
  Doubles g, h, radius;
};

// The ridge-only score's numerator and denominator at the side's better corner.
struct Fraction {
  Doubles over, under;
};

EXACTGBM_INLINE Fraction ridge_bound(const NodeRule& rule, Side side) {
  const Contrast<Doubles> c = contrast_of(rule, side.g, side.h);
  const Doubles d = magnitude(c.d) + side.radius * (rule.total.h + 2 * rule.lambda);
  return {d * d, c.a * c.b};
}

// Each child's weight is also highest and lowest at a corner. If even those cannot meet a monotone
// constraint, nothing in the box does.
EXACTGBM_INLINE Doubles general_bound(const NodeRule& rule, Side low, Side high, double direction) {
  Doubles score = broadcast(kNoScore), most_right = score, least_left = -score;
  const Side sides[] = {low, high};
  for (int corner = 0; corner < 4; ++corner) {
    const Side& side = sides[corner / 2];
    const Doubles g = corner % 2 ? side.g + side.radius : side.g - side.radius;
    const Children<Doubles> c = children_of(rule, g, side.h);
    score = larger(c.score, score);
    most_right = larger(c.right_weight * direction, most_right);
    least_left = smaller(c.left_weight * direction, least_left);
  }
  score += magnitude(score) * kScoreError + rule.slack;
  return most_right < least_left ? broadcast(kNoScore) : score;
}

// The sums before a vector of bins and at each of their upper edges, and their boxes.
struct Boxes {
  Doubles g_before, h_before, g, h;
  Side low, high;
};

// Places one vector of bins after another.
struct Cursor {
  Doubles g, h;  // the sums so far, in every lane

  EXACTGBM_INLINE Boxes advance(const NodeRule& rule, double centre, const Bins& bins) {
    const Doubles sums_g = running_sums(bins.g), sums_h = running_sums(bins.h);
    const Doubles edge_g = g + sums_g, edge_h = h + sums_h;
    const Doubles g_before = edge_g - bins.g, h_before = edge_h - bins.h;
    g += broadcast(sums_g[kLanes - 1]);
    h += broadcast(sums_h[kLanes - 1]);
    const auto side_at = [&](Doubles left_h) -> Side {
      return {g_before + bins.u_middle + centre * (left_h - h_before), left_h, bins.u_radius};
    };
    return {g_before,
            h_before,
            edge_g,
            edge_h,
            side_at(larger(h_before, broadcast(rule.least_h))),
            side_at(smaller(edge_h, broadcast(rule.total.h - rule.least_h)))};
  }
};

EXACTGBM_INLINE bool any_reaches(Fraction a, Fraction b, Doubles best) {
  const Doubles wanted = best * (1 - 2 * kScoreError);
  return at_least(a.over, wanted * a.under) | at_least(b.over, wanted * b.under);
}

// Steps over kGroup vectors of many-valued bins if, even as one vector of wider bins, they fall
// short.
EXACTGBM_INLINE bool skip_group(const NodeRule& rule, const BinScan& job, uint32_t bin,
                                Doubles best, Cursor& cursor) {
  // In a `using`, Clang would ignore the lower alignment.
  typedef double Bin __attribute__((vector_size(32), may_alias, aligned(16)));
  const Bin* narrow = reinterpret_cast<const Bin*>(job.pairs) + bin;
  alignas(64) GradientPair wide[2 * kLanes];
#pragma GCC unroll 8
  for (int lane = 0; lane < kLanes; ++lane, narrow += kGroup) {
    Bin sum = narrow[0];
    for (int i = 1; i < kGroup; ++i) sum += narrow[i];
    reinterpret_cast<Bin*>(wide)[lane] = sum;
  }
  Cursor after = cursor;
  const Boxes boxes = after.advance(rule, job.centre, load_bins<true>(wide, 0, job.centre));
  if (any_reaches(ridge_bound(rule, boxes.low), ridge_bound(rule, boxes.high), best)) return false;
  cursor = after;
  return true;
}

template <bool kManyValued, bool kRidgeOnly>
ScanResult scan_bins(const BinScan& given, double cutoff, LiveBin* live) {
  const BinScan job = given;
  NodeRule rule = *job.rule;
  rule.ridge_only = kRidgeOnly;  // known while compiling
  const double end_h = job.start.h + job.present_h;
  const Doubles none = broadcast(kNoScore);
  Cursor cursor{broadcast(job.start.g), broadcast(job.start.h)};
  Doubles best = broadcast(cutoff), highest = none;
  size_t live_bins = 0;
  for (uint32_t bin = job.begin / kLanes * kLanes, group_end = 0; bin < job.end; bin += kLanes) {
    if (kManyValued && kRidgeOnly && bin >= group_end && bin + (kGroup - 1) * kLanes < job.end) {
      group_end = bin + kGroup * kLanes;
      if (skip_group(rule, job, bin, best, cursor)) {
        bin = group_end - kLanes;
        continue;
      }
    }
    const Bins bins = load_bins<kManyValued>(job.pairs, bin, job.centre);
    const auto [g_before, h_before, g, h, low, high] = cursor.advance(rule, job.centre, bins);
    Doubles bound = none;
    if (kManyValued && kRidgeOnly) {
      const Fraction a = ridge_bound(rule, low), b = ridge_bound(rule, high);
      if (!any_reaches(a, b, best)) continue;
      bound = larger(a.over / a.under, b.over / b.under) * (1 + kScoreError);
    } else if (kManyValued) {
      bound = general_bound(rule, low, high, job.direction);
    } else if (kRidgeOnly) {
      const Contrast<Doubles> c = contrast_of(rule, g, h);
      if (!at_least(c.d * c.d, best * (1 - 2 * kScoreError) * (c.a * c.b))) continue;
    }

    // An edge with every present value on one side is no threshold.
    Doubles edge = h < end_h ? score_of(rule, g, h, job.direction) : none;
    edge = bins.h > 0 ? edge : none;
    bound = low.h <= high.h ? bound : none;
    bound = bins.h > 0 ? larger(bound, edge) : none;
    if (at_least(edge, best)) best = broadcast(highest_of(edge));
    highest = larger(bound, highest);
    for (unsigned lanes = live ? at_least(bound, best) : 0; lanes; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      const GradientPair before{g_before[lane], h_before[lane]};
      live[live_bins++] = {bin + lane, before - job.start};
    }
  }
  return {best[0], highest_of(highest), live_bins};
}

ScanResult scan(const BinScan& job, double cutoff, LiveBin* live) {
  if (job.rule->ridge_only) {
    return (job.many_valued ? scan_bins<true, true> : scan_bins<false, true>)(job, cutoff, live);
  }
  return (job.many_valued ? scan_bins<true, false> : scan_bins<false, false>)(job, cutoff, live);
}

}  // namespace

const BoundKernels kBoundKernels = {scan};

}  // namespace exactgbm::EXACTGBM_TARGET
