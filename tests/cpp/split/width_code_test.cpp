#include "split/histogram/width_code.h"

#include "support/shards.h"
#include "tuning/choice.h"

namespace exactgbm {
namespace {

TEST(WidthCode, RaisesEachWidthByHalfAUnitToOneAndAHalf) {
  for (const size_t rows : {size_t{1}, size_t{1000}, size_t{1024}, WidthCode::kMostRows}) {
    const double h = 0x1p-26, unit = std::ldexp(4.0, std::bit_width(rows) - 52);
    const WidthCode code(h, rows);
    for (const double units : {0.0, 0.25, 0.5, 1.0, 1.5, 2.5, 12345.499, 0.9 / unit}) {
      for (const double u : {units * unit, -units * unit}) {
        EXPECT_EQ(code.h_in(code.encode(u)), h);
        EXPECT_GE(code.width_in(code.encode(u)), std::fabs(u) + unit / 2);
        EXPECT_LE(code.width_in(code.encode(u)), std::fabs(u) + 3 * unit / 2);
      }
    }
  }
}

// One row has all the width that there can be, and each of the others is rounded up the most.
TEST(WidthCode, AddsUpTheMostRowsExactly) {
  const size_t rows = WidthCode::kMostRows;
  const double h = 0x1p-26, unit = 0x1p-26;
  const WidthCode code(h, rows);
  const double widest = code.encode(1 + 0x1p-20), other = code.encode(unit / 2);
  ASSERT_EQ(code.width_in(other), 2 * unit);
  double sum = widest;
  for (size_t row = 1; row < rows; ++row) sum += other;
  EXPECT_EQ(code.h_in(sum), rows * h);
  EXPECT_EQ(code.width_in(sum), code.width_in(widest) + (rows - 1) * 2 * unit);
}

TEST(WidthCode, IsOfferedOnlyWhereEveryHIsOne) {
  for_each_simd([] {
    ThreadPool pool(1);
    Peers alone;
    const auto common_h = [&](size_t odd_row, double h, double lambda) {
      std::vector<GradientPair> pairs(4099, {0.5, 1});
      pairs[odd_row].h = h;
      const double found = move_onto_grid(pairs, lambda, pool, alone).common_h;
      EXPECT_TRUE(found == 0 || found == pairs[0].h);
      return found;
    };
    EXPECT_GT(common_h(0, 1, 1), 0);
    EXPECT_GT(common_h(0, 1, 1e100), 0);
    EXPECT_EQ(common_h(0, 1, 1e300), 0);  // h is raised to one unit
    for (const size_t row : {0, 5, 4098}) {
      for (const double h : {-1.0, 0.0, 1 + 0x1p-52}) EXPECT_EQ(common_h(row, h, 1), 0);
    }
  });
}

Problem with_unit_h(Problem problem) {
  std::ranges::fill(problem.h, 1);
  return problem;
}

// Steps, and so little noise that its widths are a few units or none.
Problem quiet_problem(double noise) {
  Problem problem = with_unit_h(mixed_problem(30'000, 5));
  for (size_t row = 0; row < problem.rows; ++row)
    problem.g[row] = noise * problem.g[row] + (problem.at(row, 0) > 0.1) + 3 * (row > 9000);
  return problem;
}

TEST(WidthCode, GrowsTheTreesOfEnumeration) {
  const Problem problems[] = {with_unit_h(mixed_problem(9000, 1, true)),
                              with_unit_h(partly_thin_problem()), quiet_problem(1e-7),
                              quiet_problem(0)};
  for (const Problem& problem : problems) {
    std::vector<int> directions(problem.levels.size());
    directions[0] = directions[2] = -1;
    for (TreeParams params :
         {TreeParams{.lambda = 0}, TreeParams{.min_child_rows = 7, .subsample = 0.6},
          TreeParams{.alpha = 0.5, .monotone_constraints = directions}}) {
      params.split_search = SplitSearch::kEnumerate;
      const std::vector<uint64_t> expected = bits_of(grow(problem, params).trees);
      params.split_search = SplitSearch::kBounded;
      const ForcedChoice bundles(Choice::kLargeBundles, true);
      for_each_simd([&] {
        for (const bool skims : {false, true}) {
          const ForcedChoice skimming(Choice::kSkim, skims);
          EXPECT_TRUE(bits_of(grow(problem, params, 1 + skims).trees) == expected);
        }
      });
    }
  }
}

TEST(WidthCode, IsUsedByAllShardsOrByNone) {
  Problem problem = quiet_problem(1e-7);
  for (const double last_h : {1.0, 2.0}) {
    problem.h.back() = last_h;
    const TreeParams params{.lambda = 0, .max_depth = 4};
    const std::vector<uint64_t> expected = bits_of(grow(problem, params, 1, 3).trees);
    for (const Growth& growth : grow_on_shards(problem, params, {0, 0, 12'000}).by_shard)
      EXPECT_TRUE(bits_of(growth.trees) == expected);
  }
}

TEST(WidthCode, GivesWayToTwoPairsWhereItLeavesTheBinsOpen) {
  const Problem problem = quiet_problem(1e-9);
  const auto open_bins = [&] { return grow(problem, {.lambda = 0}).stats.bins_refined; };
  const size_t usual = open_bins();
  const ForcedChoice kept(Choice::kDropWidthCode, false);
  EXPECT_LT(3 * usual, open_bins());
}

}  // namespace
}  // namespace exactgbm
