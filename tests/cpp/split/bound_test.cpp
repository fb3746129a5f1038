#include <algorithm>

#include "data/codes.h"
#include "split/bounded/skimmer.h"
#include "support/problems.h"

namespace exactgbm {
namespace {

constexpr uint32_t kBins = 16;

// Rows in the order of a feature, `each` to a bin.
struct BinnedRows {
  std::vector<GradientPair> rows;
  size_t each;
  NodeRule rule;
  double centre;
  int direction;
  WidthCode widths{};

  void add(GradientPair row, size_t bin, std::vector<GradientPair>& pairs) const {
    if (widths) return pairs[bin] += {row.g, widths.encode(row.g - centre * row.h)};
    pairs[2 * bin + (row.g < centre * row.h)] += row;
  }
};

BinnedRows binned_rows(uint64_t seed, double mean, double spread, bool ridge_only,
                       uint32_t bins = kBins, bool unit_h = false) {
  Random random(seed);
  BinnedRows binned{{}, 2 + seed % 4, {}, 0, ridge_only ? 0 : static_cast<int>(seed % 3) - 1};
  for (size_t row = 0; row < bins * binned.each; ++row) {
    // With hardly any h in most rows, the thresholds lie right on the corners of the boxes.
    const double h = unit_h     ? 1
                     : seed % 2 ? 0.5 + random.uniform()
                                : row % binned.each == binned.each - 1;
    binned.rows.push_back({mean * h + spread * random.bell(), h});
  }
  ThreadPool pool(1);
  Peers alone;
  const GradientGrid grid = move_onto_grid(binned.rows, 0, pool, alone);
  GradientPair total{};
  for (GradientPair row : binned.rows) total += row;
  TreeParams params{.lambda = seed % 5 ? 0.0 : 3.0, .min_child_weight = seed % 7 ? 0.0 : 4.0};
  if (!ridge_only)
    params.alpha = 0.3 * spread, params.max_delta_step = seed % 11 < 5 ? mean + spread / 4 : 0;
  GrowingNode root;
  TreeRules(params, grid, {0, 0, 0, 0}, 1).start_root(root, total, binned.rows.size());
  binned.rule = root.rule;
  if (unit_h) binned.widths = WidthCode(grid.common_h, binned.rows.size());
  binned.centre = seed % 13 < 9 ? total.g / total.h : 0;
  return binned;
}

// Scans each bin by itself with the cutoff at each of its scores: even a tie must keep it alive.
void expect_no_threshold_is_pruned(const BinnedRows& binned) {
  BinScanner scanner;
  GradientPair before{};
  for (uint32_t bin = 0; bin < kBins; ++bin) {
    const std::span rows = std::span(binned.rows).subspan(bin * binned.each, binned.each);
    std::vector<GradientPair> pairs(pairs_for(1, true));
    for (GradientPair row : rows) binned.add(row, 0, pairs);
    const BinScan scan{{&binned.rule, binned.direction, before, {}},
                       pairs.data(),
                       0,
                       1,
                       true,
                       binned.centre,
                       binned.widths};
    for (GradientPair row : rows) {
      before += row;
      const double score = score_of(binned.rule, before.g, before.h, binned.direction);
      if (score <= binned.rule.floor) continue;
      ASSERT_EQ(scanner.scan(scan, score).live_bins, 1u);
      ASSERT_GE(scanner.live()[0].bound, score);
    }
  }
}

// Scans all bins at once, with the last `missing_bins` of them as missing values. The cutoff must
// not rise above the best score, and every bin that holds that score must stay live.
void expect_the_best_to_stay_live(const BinnedRows& binned, uint32_t missing_bins) {
  const uint32_t bins = binned.rows.size() / binned.each - missing_bins;
  const size_t present = bins * binned.each;
  std::vector<GradientPair> pairs(pairs_for(bins, true));
  GradientPair missing{}, below{};
  for (GradientPair row : std::span(binned.rows).subspan(present)) missing += row;
  const ThresholdOffers offers{binned.rule, 0, binned.direction, missing};
  std::vector<double> best_in(bins, kNoScore);
  Split presence;
  offers.presence(presence);
  for (size_t i = 0; i < present; ++i) {
    const GradientPair row = binned.rows[i];
    binned.add(row, i / binned.each, pairs);
    below += row;
    Split own;
    if (i + 1 < present) offers.threshold(0, below, own);
    best_in[i / binned.each] = std::max(best_in[i / binned.each], own.score);
  }
  const double best = std::max({std::ranges::max(best_in), presence.score, binned.rule.floor});
  BinScanner scanner;
  const BinScan scan{{&binned.rule, binned.direction, {}, missing},
                     pairs.data(),
                     0,
                     bins,
                     true,
                     binned.centre,
                     binned.widths};
  ASSERT_LE(scanner.scan(scan, binned.rule.floor).cutoff, best);
  BinScanner other;
  Skimmer skimmer;
  ASSERT_LE(skimmer.scan(scan, binned.rule.floor, other).cutoff, best);
  // Another column may have reached the same score.
  skimmer.scan(scan, best, other);
  for (uint32_t bin = 0; bin < bins; ++bin) {
    if (best_in[bin] < best || best == binned.rule.floor) continue;
    ASSERT_EQ(std::ranges::count(scanner.live(), bin, &LiveBin::bin), 1);
    const auto skimmed = std::ranges::find(skimmer.live(), bin, &LiveBin::bin);
    ASSERT_TRUE(skimmed != skimmer.live().end() && skimmed->bound >= best);
  }
}

// The bins that reach a cutoff, and the H before each.
std::vector<std::pair<uint32_t, double>> reaching(std::span<const LiveBin> live, double cutoff) {
  std::vector<std::pair<uint32_t, double>> bins;
  for (const LiveBin& bin : live) {
    if (bin.bound >= cutoff) bins.emplace_back(bin.bin, bin.before.h);
  }
  return bins;
}

// Shards scan their columns in different orders, and must still agree on what is open.
TEST(Skimmer, FindsWhatAScanDoesWhateverTheCutoffWasBefore) {
  for_each_simd([] {
    for (uint32_t seed = 0; seed < 120; ++seed) {
      const uint32_t bins = 5 + 7 * seed, begin = seed % 19, empty = seed % 11;
      const BinnedRows binned = binned_rows(seed, seed % 8 > 4, seed % 8 > 4 ? 1e-9 : 1,
                                            seed % 3 > 0, bins + seed % 7 / 3);
      const uint32_t end = begin + empty + bins + empty;
      const bool many_valued = seed % 5 < 3;
      std::vector<GradientPair> pairs(pairs_for(end, many_valued));
      GradientPair missing{};
      for (GradientPair row : std::span(binned.rows).subspan(bins * binned.each)) missing += row;
      for (size_t i = 0; i < bins * binned.each; ++i) {
        const GradientPair row = binned.rows[i];
        const size_t bin = begin + empty + i / binned.each;
        pairs[many_valued ? 2 * bin + (row.g < binned.centre * row.h) : bin] += row;
      }
      const BinScan scan{{&binned.rule, binned.direction, {}, missing},
                         pairs.data(),
                         begin,
                         end,
                         many_valued,
                         binned.centre};
      BinScanner plain, other;
      Skimmer skimmer;
      const ScanResult expected = plain.scan(scan, binned.rule.floor);
      const ScanResult found = skimmer.scan(scan, binned.rule.floor, other);
      EXPECT_EQ(found.cutoff, expected.cutoff);
      EXPECT_EQ(found.occupied_begin, expected.occupied_begin);
      EXPECT_EQ(found.occupied_end, expected.occupied_end);
      const auto live = reaching(skimmer.live(), found.cutoff);
      const auto plainly_live = reaching(plain.live(), found.cutoff);
      // A bin of one value has its score for a bound, which its group's cannot undercut.
      EXPECT_TRUE(many_valued ? std::ranges::includes(plainly_live, live) : plainly_live == live);
      skimmer.scan(scan, found.cutoff, other);
      EXPECT_EQ(reaching(skimmer.live(), found.cutoff), live);
    }
  });
}

TEST(Bound, NeverRaisesTheCutoffAboveTheBestScore) {
  for_each_simd([] {
    for (uint64_t seed = 0; seed < 200; ++seed) {
      for (double spread : {1.0, 1e-9, 1e-12}) {
        for (bool ridge_only : {true, false}) {
          expect_the_best_to_stay_live(
              binned_rows(seed, spread < 1, spread, ridge_only, seed % 10 > 1 ? kBins : 200),
              seed % 9 / 3);
        }
      }
    }
  });
}

TEST(Bound, KeepsEveryBinThatCanTie) {
  for_each_simd([] {
    for (uint64_t seed = 0; seed < 300; ++seed) {
      for (bool ridge_only : {true, false})
        expect_no_threshold_is_pruned(binned_rows(seed, 0, 1, ridge_only));
    }
  });
}

// D is then the small difference of large products, and mostly rounding error.
TEST(Bound, AllowsForRoundingWhereTheMeanDwarfsTheSpread) {
  for_each_simd([] {
    for (uint64_t seed = 0; seed < 300; ++seed) {
      for (double spread : {1e-4, 1e-9, 1e-12}) {
        for (bool ridge_only : {true, false})
          expect_no_threshold_is_pruned(binned_rows(seed, 1, spread, ridge_only));
      }
    }
  });
}

// With h = 1 and a bin's rows in the order of their g, a threshold lies on the edge of its box.
TEST(Bound, KeepsEveryBinThatCanTieWhereWidthsAreCoded) {
  for_each_simd([] {
    for (uint64_t seed = 0; seed < 200; ++seed) {
      for (double spread : {1.0, 1e-9, 1e-12, 1e-14}) {
        BinnedRows binned = binned_rows(seed, spread < 1, spread, seed % 2, kBins, true);
        for (auto bin = binned.rows.begin(); bin != binned.rows.end(); bin += binned.each)
          std::ranges::sort(bin, bin + binned.each, {}, &GradientPair::g);
        expect_no_threshold_is_pruned(binned);
        expect_the_best_to_stay_live(binned, seed % 9 / 3);
      }
    }
  });
}

// The weights have a lower limit. The first half of the rows wants just more, and the second half
// 0, so that the children's scores cancel and what is left has their rounding errors.
BinnedRows rows_held_from_zero(uint64_t seed) {
  Random random(seed);
  BinnedRows binned{{}, 4, {}, 0, 0};
  const double least = 1 + random.uniform(), wanted = least * (1 + 1e-5 * random.uniform());
  for (size_t row = 0; row < kBins * binned.each; ++row) {
    const double h = row % binned.each == binned.each - 1;
    binned.rows.push_back(
        {(row < kBins * binned.each / 2 ? -wanted * h : 0) + 1e-14 * random.bell(), h});
  }
  ThreadPool pool(1);
  Peers alone;
  const GradientGrid grid = move_onto_grid(binned.rows, 0, pool, alone);
  const TreeParams params{.lambda = 0, .max_delta_step = 9, .min_child_weight = 0};
  TreeRules rules(params, grid, {0, 0, 0, 0}, 1);
  GrowingNode parent, own, empty;
  for (GradientPair row : binned.rows) parent.rule.total += row;
  rules.start_root(parent, parent.rule.total, binned.rows.size());
  parent.rule.lowest_weight = std::ldexp(least, -grid.weight_exponent());
  parent.best.left = parent.rule.total;
  rules.start_children(parent, own, empty, binned.rows.size());
  binned.rule = own.rule;
  return binned;
}

TEST(Bound, AllowsForRoundingWhereLimitsMakeTheScoresCancel) {
  for_each_simd([] {
    for (uint64_t seed = 0; seed < 300; ++seed)
      expect_no_threshold_is_pruned(rows_held_from_zero(seed));
  });
}

TEST(Bound, DiscardsBinsFarFromAStep) {
  const GradientPair up{0x1p-7, 0x1p-7}, down{-0x1p-7, 0x1p-7};
  std::vector<GradientPair> pairs(pairs_for(kBins, true));
  for (uint32_t bin = 0; bin < kBins; ++bin) pairs[2 * bin + (bin >= 8)] = bin < 8 ? up : down;
  NodeRule rule{};
  rule.total = {0, 0x1p-3};
  rule.lambda = rule.least_h = 0x1p-8;
  rule.ridge_only = true;
  const BinScan scan{{&rule, 0, {}, {}}, pairs.data(), 0, kBins, true, 0};
  for_each_simd([&] {
    BinScanner scanner;
    const ScanResult result = scanner.scan(scan, 0x1p-100);
    EXPECT_NEAR(result.cutoff / score_of(rule, 0x1p-4, 0x1p-4, 0), 1, 2 * kScoreError);
    ASSERT_EQ(result.live_bins, 2u);
    EXPECT_EQ(scanner.live()[0].bin, 7u);
    EXPECT_EQ(scanner.live()[1].before.g, 0x1p-4);
  });
}

}  // namespace
}  // namespace exactgbm
