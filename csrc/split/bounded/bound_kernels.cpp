// Bounds the score of every threshold inside a bin, a vector of bins at a time. Pruning intervals
// by a bound goes back to the tree learners CLOUDS, BOAT and SPIES.
//
// Let (G0, H0) sum the bins before, and U+ and U- the positive and negative u = g - centre * h of
// the bin's rows. Whichever of those rows go left, (G_L, H_L) lies in the sheared box
//
//   H0 <= H_L <= H0 + H(bin),    U- <= G_L - G0 - centre * (H_L - H0) <= U+,
//
// which a width that is too large (width_code.h) only widens. Of it only the part that leaves each
// child least_h counts. The score is convex in (G_L, H_L), so it is highest at one of the four
// corners.
//
// A ridge-only score is D^2 / (a b), and needs less work. D is linear, so its range over the box
// is a middle and a radius. And a b is concave in H_L, so it is least on one of the two sides.
//
// Why rounding cannot discard the best split: the sums are exact and sum |g| < 1, as is |centre| H.
// So the errors in u's sign, in the corners and in a candidate's own D each act like moving G_L by
// a few 2^-53, and the box is wider than all of them together. What remains is relative to the
// score, or within the rule's slack. Bounds are raised by that much, and a cutoff is lowered by it
// unless it is a score as score_of gives it. Bins that can only tie are kept.
#include "split/bounded/bound_kernels.h"

#include "runtime/lanes.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

constexpr double kBoxMargin = 0x1p-48;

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
Doubles one_lane_on(Doubles earlier, Doubles x) {
  return __builtin_shufflevector(earlier, x, 7, 8, 9, 10, 11, 12, 13, 14);
}
template <int k>
Doubles twice(Doubles x) {
  return __builtin_shufflevector(x, x, k, k, k + 2, k + 2, k + 4, k + 4, k + 6, k + 6);
}
Pair sum_of_pairs(Doubles x) {
  const auto half =
      __builtin_shufflevector(x, x, 0, 1, 2, 3) + __builtin_shufflevector(x, x, 4, 5, 6, 7);
  return __builtin_shufflevector(half, half, 0, 1) + __builtin_shufflevector(half, half, 2, 3);
}
unsigned at_least(Doubles a, Doubles b) { return _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ); }
#elif defined(__AVX2__)
Doubles evens(Doubles a, Doubles b) { return __builtin_shufflevector(a, b, 0, 2, 4, 6); }
Doubles odds(Doubles a, Doubles b) { return __builtin_shufflevector(a, b, 1, 3, 5, 7); }
Doubles running_sums(Doubles x) {
  x += __builtin_shufflevector(Doubles{}, x, 0, 4, 2, 6);
  return x + __builtin_shufflevector(Doubles{}, x, 0, 1, 5, 5);
}
Doubles one_lane_on(Doubles earlier, Doubles x) {
  return __builtin_shufflevector(earlier, x, 3, 4, 5, 6);
}
template <int k>
Doubles twice(Doubles x) {
  return __builtin_shufflevector(x, x, k, k, k + 2, k + 2);
}
Pair sum_of_pairs(Doubles x) {
  return __builtin_shufflevector(x, x, 0, 1) + __builtin_shufflevector(x, x, 2, 3);
}
unsigned at_least(Doubles a, Doubles b) { return _mm256_movemask_pd(Doubles(a >= b)); }
#else
Doubles evens(Doubles a, Doubles b) { return Doubles{a[0], b[0]}; }
Doubles odds(Doubles a, Doubles b) { return Doubles{a[1], b[1]}; }
Doubles running_sums(Doubles x) { return x + Doubles{0, x[0]}; }
Doubles one_lane_on(Doubles earlier, Doubles x) { return Doubles{earlier[1], x[0]}; }
template <int k>
Doubles twice(Doubles x) {
  return Doubles{x[k], x[k]};
}
Pair sum_of_pairs(Doubles x) { return x; }
unsigned at_least(Doubles a, Doubles b) {
  const Int64s bits = Int64s(a >= b) & Int64s{1, 2};
  return bits[0] + bits[1];
}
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
  Doubles u_width;  // U+ - U-
};

template <bool kTwoPairs>
EXACTGBM_INLINE Bins load_bins(const GradientPair* pairs, uint32_t bin, double centre,
                               WidthCode widths) {
  const GradientPair* pair = pairs + (kTwoPairs ? 2 * bin : bin);
  const Doubles a = load(pair), b = load(pair + kLanes / 2);
  if (!kTwoPairs) return {evens(a, b), widths.h_in(odds(a, b)), widths.width_in(odds(a, b))};
  const Doubles c = load(pair + kLanes), d = load(pair + 3 * kLanes / 2);
  const auto [up_g, up_h, down_g, down_h] = deal(a, b, c, d);
  return {up_g + down_g, up_h + down_h, (up_g - down_g) - centre * (up_h - down_h)};
}

// The highest H_L that leaves the right child least_h.
double most_left_h(const NodeRule& rule) {
  const double most = rule.total.h - rule.least_h;
  const bool rounded_up = rule.total.h - most < rule.least_h;
  return __builtin_bit_cast(double, __builtin_bit_cast(int64_t, most) - rounded_up);
}

// What the first loop of a scan leaves for the second, in arrays by bin.
struct Sums {
  double *g, *h;  // of the present values up to the bin's edge; they begin at index -1
  double *u_width, *bound;

  Sums(double* room, size_t bins)
      : g(room + 8), h(g + bins + 8), u_width(h + bins), bound(u_width + bins) {}
};

struct Occupied {
  uint32_t begin, end;
};

// Adds up `count` bins from `first` on. Adding and scoring in one loop took half as long again,
// since the processor cannot look past so long a chain of steps.
template <bool kManyValued, bool kTwoPairs>
EXACTGBM_INLINE Occupied add_up(const BinScan& job, uint32_t first, uint32_t count, Sums sums) {
  const GradientPair* pairs = job.pairs;
  const double centre = job.centre;
  const WidthCode widths = job.widths;
  Doubles g = broadcast(job.around.before.g), h = broadcast(job.around.before.h);
  store(sums.g - kLanes, g);
  store(sums.h - kLanes, h);
  uint32_t lowest = 0, highest = 0;  // of the occupied vectors: the first bin, above a bit a lane
  for (uint32_t bin = 0; bin < count; bin += kLanes) {
    const Bins bins = load_bins<kTwoPairs>(pairs, first + bin, centre, widths);
    const Doubles own_g = running_sums(bins.g), own_h = running_sums(bins.h);
    store(sums.g + bin, g + own_g);
    store(sums.h + bin, h + own_h);
    g += broadcast(own_g[kLanes - 1]);
    h += broadcast(own_h[kLanes - 1]);
    if (kManyValued) store(sums.u_width + bin, bins.u_width);
    const unsigned occupied = at_least(Doubles{}, bins.h) ^ ((1u << kLanes) - 1);
    highest = occupied ? (first + bin) << 8 | occupied : highest;
    lowest = lowest ? lowest : highest;
  }
  if (lowest == 0) return {job.begin, job.begin};
  return {(lowest >> 8) + __builtin_ctz(lowest),
          (highest >> 8) + 32 - __builtin_clz(highest & 0xff)};
}

// A vector of bins, by what lies on the left before each and at its edge.
struct Steps {
  Doubles g_before, h_before, g, h;
  Doubles u_width;  // U+ - U-
};

struct Scores {
  Doubles edge, bound;
};

// Scores one vector of bins after another in a ridge-only node, with the missing values on one
// side. What breaks a constraint gets 0, which no cutoff is.
template <bool kManyValued>
class RidgeScorer {
 public:
  static constexpr double kNone = 0, kError = kScoreError;

  EXACTGBM_INLINE RidgeScorer(const NodeRule& rule, const BinScan& job, GradientPair first)
      : rule_(rule), most_h_(most_left_h(rule)), half_(rule.total.h / 2 + rule.lambda) {
    if (!kManyValued) return;
    drift_ = __builtin_fabs(job.centre * half_ - rule.total.g / 2);
    d_ = broadcast(contrast_of(rule, first.g, first.h).d);
    const double h = smaller(larger(first.h, rule.least_h), most_h_);
    inverse_ = broadcast(1 / ((h + rule.lambda) * ((rule.total.h - h) + rule.lambda)));
  }

  EXACTGBM_INLINE Scores next(const Steps& steps) {
    const Doubles d = contrast_of(rule_, steps.g, steps.h).d;
    const Doubles h = smaller(larger(steps.h, broadcast(rule_.least_h)), broadcast(most_h_));
    const Doubles inverse = 1 / ((h + rule_.lambda) * ((rule_.total.h - h) + rule_.lambda));
    const Doubles edge = h == steps.h ? d * d * inverse : Doubles{};
    if (!kManyValued) return {edge, edge};
    const Doubles radius =
        (half_ * steps.u_width + 2 * half_ * kBoxMargin) + drift_ * (steps.h - steps.h_before);
    const Doubles farthest = 0.5 * magnitude(one_lane_on(d_, d) + d) + radius;
    const Doubles bound = farthest * farthest * larger(one_lane_on(inverse_, inverse), inverse);
    d_ = d;
    inverse_ = inverse;
    // h has been held inside the bin only if some of the bin is allowed.
    return {edge, (h <= steps.h) & (h >= steps.h_before) ? bound : Doubles{}};
  }

 private:
  const NodeRule& rule_;
  double most_h_, half_;  // the second is (a + b) / 2
  double drift_ = 0;
  Doubles d_{}, inverse_{};  // D and 1 / (a b) at the edges of the vector before
};

// The same for any other node.
template <bool kManyValued>
class GeneralScorer {
 public:
  static constexpr double kNone = kNoScore, kError = 0;  // its bounds include their error

  EXACTGBM_INLINE GeneralScorer(const NodeRule& rule, const BinScan& job, GradientPair first)
      : rule_(rule),
        direction_(job.around.direction),
        centre_(job.centre),
        most_h_(most_left_h(rule)),
        end_h_((first.h - job.around.before.h) + (rule.total.h - job.around.missing.h)) {}

  EXACTGBM_INLINE Scores next(const Steps& steps) const {
    const auto [g_before, h_before, g, h, u_width] = steps;
    const Doubles none = broadcast(kNoScore);
    // An edge with every present value on one side is no threshold.
    const Doubles edge = (h < end_h_) & (h > h_before) ? score_of(rule_, g, h, direction_) : none;
    if (!kManyValued) return {edge, edge};
    const Doubles sides[] = {larger(h_before, broadcast(rule_.least_h)),
                             smaller(h, broadcast(most_h_))};
    const Doubles middle = g_before + 0.5 * ((g - g_before) - centre_ * (h - h_before));
    const Doubles radius = 0.5 * u_width + kBoxMargin;
    Doubles score = none, most_right = none, least_left = -none;
    for (int corner = 0; corner < 4; ++corner) {
      const Doubles left_h = sides[corner / 2], left_g = middle + centre_ * (left_h - h_before);
      const Children<Doubles> c =
          children_of(rule_, corner % 2 ? left_g + radius : left_g - radius, left_h);
      score = larger(c.score, score);
      most_right = larger(c.right_weight * static_cast<double>(direction_), most_right);
      least_left = smaller(c.left_weight * static_cast<double>(direction_), least_left);
    }
    score += magnitude(score) * kScoreError + rule_.slack;
    // Each child's weight is also highest and lowest at a corner. If even those cannot meet a
    // monotone constraint, nothing in the box does.
    score = (most_right >= least_left) & (sides[0] <= sides[1]) & (h > h_before) ? score : none;
    if (rule_.least_count > 0) {  // a child has most rows if it takes the whole bin
      const Doubles fewer = smaller(count_in(rule_, h), count_in(rule_, rule_.total.h - h_before));
      score = fewer >= rule_.least_count ? score : none;
    }
    return {edge, larger(score, edge)};
  }

 private:
  const NodeRule& rule_;
  int direction_;
  double centre_, most_h_, end_h_;
};

// Returns the best edge and the highest bound in each lane. The loop does not look at the cutoff,
// so that it has no branch to mispredict.
template <class Scorer, bool kMissingLeft>
EXACTGBM_INLINE Scores score_bins(const BinScan& job, uint32_t count, Sums sums, Scores best) {
  NodeRule rule = *job.around.rule;
  rule.ridge_only = false;  // only the general scorer asks
  const GradientPair missing = job.around.missing;
  Scorer scorer(rule, job, kMissingLeft ? job.around.before + missing : job.around.before);
  Doubles g = broadcast(job.around.before.g), h = broadcast(job.around.before.h);
  for (uint32_t bin = 0; bin < count; bin += kLanes) {
    const Doubles next_g = load(sums.g + bin), next_h = load(sums.h + bin);
    Steps steps{one_lane_on(g, next_g), one_lane_on(h, next_h), next_g, next_h,
                load(sums.u_width + bin)};
    g = next_g;
    h = next_h;
    if (kMissingLeft) {
      steps = {steps.g_before + missing.g, steps.h_before + missing.h, g + missing.g, h + missing.h,
               steps.u_width};
    }
    const Scores scores = scorer.next(steps);
    store(sums.bound + bin,
          kMissingLeft ? larger(load(sums.bound + bin), scores.bound) : scores.bound);
    best = {larger(scores.edge, best.edge), larger(scores.bound, best.bound)};
  }
  return best;
}

size_t list_live_bins(uint32_t first, uint32_t count, Sums sums, double error, double cutoff,
                      LiveBin* live) {
  size_t listed = 0;
  // A word of bits at a time has fewer branches to mispredict than a vector at a time.
  for (uint32_t word = 0; word < count; word += 64) {
    uint64_t reaching = 0;
    for (uint32_t lane = 0; lane < 64 && word + lane < count; lane += kLanes) {
      reaching |=
          uint64_t{at_least(load(sums.bound + word + lane) * (1 + error), broadcast(cutoff))}
          << lane;
    }
    for (; reaching; reaching &= reaching - 1) {
      const ptrdiff_t bin = word + __builtin_ctzll(reaching);
      live[listed] = {first + static_cast<uint32_t>(bin),
                      sums.bound[bin] * (1 + error),
                      {sums.g[bin - 1], sums.h[bin - 1]},
                      {sums.g[bin], sums.h[bin]}};
      listed += sums.h[bin] > sums.h[bin - 1];
    }
  }
  return listed;
}

template <template <bool> class ScorerOf, bool kManyValued>
ScanResult scan_bins(const BinScan& job, double cutoff, double* room, LiveBin* live) {
  using Scorer = ScorerOf<kManyValued>;
  const uint32_t first = job.begin / kLanes * kLanes;
  const uint32_t count = (job.end - first + kLanes - 1) / kLanes * kLanes;
  const Sums sums(room, count);
  const Occupied occupied = kManyValued && job.has_two_pairs()
                                ? add_up<true, true>(job, first, count, sums)
                                : add_up<kManyValued, false>(job, first, count, sums);
  Scores best{broadcast(Scorer::kNone), broadcast(Scorer::kNone)};
  best = score_bins<Scorer, false>(job, count, sums, best);
  if (job.around.missing.h > 0) best = score_bins<Scorer, true>(job, count, sums, best);
  const ptrdiff_t last = ptrdiff_t{count} - 1;
  ScanResult result{cutoff, occupied.begin, occupied.end, 0, {sums.g[last], sums.h[last]}};
  if (!at_least(best.bound * (1 + Scorer::kError), broadcast(cutoff))) return result;
  result.cutoff = larger(highest_of(best.edge) * (1 - Scorer::kError), cutoff);
  result.live_bins = list_live_bins(first, count, sums, Scorer::kError, result.cutoff, live);
  return result;
}

ScanResult scan(const BinScan& job, double cutoff, double* room, LiveBin* live) {
  const auto ridge = job.many_valued ? scan_bins<RidgeScorer, true> : scan_bins<RidgeScorer, false>;
  const auto general =
      job.many_valued ? scan_bins<GeneralScorer, true> : scan_bins<GeneralScorer, false>;
  return (job.around.rule->ridge_only ? ridge : general)(job, cutoff, room, live);
}

void add_up_pairs(const GradientPair* pairs, uint32_t groups, GradientPair* sums) {
  constexpr int kWidth = kLanes < 4 ? kLanes : 4;
  using Part = double __attribute__((vector_size(8 * kWidth)));
  for (size_t group = 0; group < groups; ++group) {
    for (int pair = 0; pair < 2; pair += kWidth / 2) {
      const auto bin = [&](int place) __attribute__((always_inline)) {
        return load<Part>(pairs + 2 * (kGroupBins * group + place) + pair);
      };
      store(sums + 2 * group + pair,
            ((bin(0) + bin(1)) + (bin(2) + bin(3))) + ((bin(4) + bin(5)) + (bin(6) + bin(7))));
    }
  }
}

void add_up_coded(const GradientPair* pairs, uint32_t groups, GradientPair* sums) {
  for (size_t group = 0; group < groups; ++group) {
    Doubles all = load(pairs + kGroupBins * group);
#pragma GCC unroll 8
    for (size_t bin = kLanes / 2; bin < kGroupBins; bin += kLanes / 2)
      all += load(pairs + kGroupBins * group + bin);
    store(sums + group, sum_of_pairs(all));
  }
}

// A bin that holds one value cannot be parted, so it counts as one row.
void add_up_values(const GradientPair* pairs, uint32_t groups, double centre, WidthCode widths,
                   GradientPair* sums) {
  Int64s is_h{};
  for (int lane = 1; lane < kLanes; lane += 2) is_h[lane] = -1;
  for (size_t group = 0; group < groups; ++group) {
    Doubles all{}, down{};
#pragma GCC unroll 8
    for (size_t bin = 0; bin < kGroupBins; bin += kLanes / 2) {
      const Doubles coded = load(pairs + kGroupBins * group + bin),
                    bins = is_h ? widths.h_in(coded) : coded;
      all += bins;
      down += twice<0>(bins) < centre * twice<1>(bins) ? bins : Doubles{};
    }
    const Pair below = sum_of_pairs(down);
    store(sums + 2 * group, sum_of_pairs(all) - below);
    store(sums + 2 * group + 1, below);
  }
}

void add_groups(const BinScan& job, GradientPair* sums) {
  const uint32_t first = job.begin / kGroupBins;
  const uint32_t groups = (job.end + kGroupBins - 1) / kGroupBins - first;
  if (job.has_two_pairs()) return add_up_pairs(job.pairs + 2 * kGroupBins * first, groups, sums);
  if (job.many_valued) return add_up_coded(job.pairs + kGroupBins * first, groups, sums);
  add_up_values(job.pairs + kGroupBins * first, groups, job.centre, job.widths, sums);
}

// Comparing every row with every other is quicker than sorting so few, and needs no branch.
double score_cuts(const Surroundings& around, const ValueSum* rows, size_t count,
                  ScoredCuts& cuts) {
  constexpr size_t kAtOnce = 2;
  const NodeRule rule = *around.rule;
  const GradientPair missing = around.missing;
  double values[ScoredCuts::kMost];
  for (size_t i = 0; i < ScoredCuts::kMost; i += kLanes) store(values + i, broadcast(rows->value));
  for (size_t i = 0; i < count; ++i) values[i] = rows[i].value;
  Doubles best = broadcast(kNoScore);
  for (size_t first = 0; first < count; first += kAtOnce * kLanes) {
    Doubles cut[kAtOnce], g[kAtOnce], h[kAtOnce];
    for (size_t v = 0; v < kAtOnce; ++v) {
      cut[v] = load(values + first + v * kLanes);
      g[v] = broadcast(around.before.g);
      h[v] = broadcast(around.before.h);
    }
    for (size_t i = 0; i < count; ++i) {
      for (size_t v = 0; v < kAtOnce; ++v) {
        const auto goes_left = broadcast(rows[i].value) <= cut[v];
        g[v] += goes_left ? broadcast(rows[i].g) : Doubles{};
        h[v] += goes_left ? broadcast(rows[i].h) : Doubles{};
      }
    }
    for (size_t v = 0; v < kAtOnce; ++v) {
      Doubles score = score_of(rule, g[v], h[v], around.direction);
      if (missing.h > 0) {
        score = larger(score_of(rule, g[v] + missing.g, h[v] + missing.h, around.direction), score);
      }
      score = h[v] < rule.total.h - missing.h ? score : broadcast(kNoScore);
      best = larger(score, best);
      store(cuts.score + first + v * kLanes, score);
      store(cuts.g + first + v * kLanes, g[v]);
      store(cuts.h + first + v * kLanes, h[v]);
    }
  }
  return highest_of(best);
}

}  // namespace

const BoundKernels kBoundKernels = {scan, add_groups, score_cuts};

}  // namespace exactgbm::EXACTGBM_TARGET
