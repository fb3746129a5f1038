#include "support/problems.h"
#include "tuning/choice.h"

namespace exactgbm {
namespace {

// To the mixed columns it adds three of two or three values, which are bundled.
Problem problem_with_bundles(size_t rows, uint64_t seed) {
  Problem problem = mixed_problem(rows, seed, true);
  Random random(seed + 100);
  for (const double other : {1.0, double{NAN}, -double{INFINITY}}) {
    problem.levels.push_back(0);
    for (size_t row = 0; row < rows; ++row) {
      const double draw = random.uniform();
      problem.cells.push_back(draw < 0.4 ? other : std::floor(2 * draw));
      problem.g[row] += draw < 0.4;
    }
  }
  return problem;
}

TEST(DirectSearch, GrowsTheTreesOfEnumeration) {
  const TreeParams rules[] = {
      {.lambda = 0, .min_child_weight = 0, .max_depth = 14},
      {.min_child_rows = 3, .max_depth = 12, .colsample_bynode = 0.5},
      {.alpha = 0.2, .max_depth = 12, .monotone_constraints = {1, 0, -1, 1, 0, 0, 0, 0, 1, -1, 1}}};
  const ForcedChoice bundles(Choice::kLargeBundles, true), direct(Choice::kSearchDirectly, true);
  for (const size_t rows : {2, 64, 65, 1500}) {
    const Problem problem = problem_with_bundles(rows, rows);
    for (TreeParams params : rules) {
      params.split_search = SplitSearch::kEnumerate;
      const std::vector<uint64_t> expected = bits_of(grow(problem, params).trees);
      params.split_search = SplitSearch::kBounded;
      for_each_simd(
          [&] { EXPECT_TRUE(bits_of(grow(problem, params, 2).trees) == expected) << rows; });
    }
  }
}

TEST(DirectSearch, NeedsNoBins) {
  const Problem problem = mixed_problem(300, 1);
  const auto bins = [&](bool directly) {
    const ForcedChoice direct(Choice::kSearchDirectly, directly);
    const SearchStats stats = grow(problem, {.subsample = 0.15}).stats;
    return stats.bins_pruned + stats.bins_refined;
  };
  EXPECT_GT(bins(false), 0u);
  EXPECT_EQ(bins(true), 0u);
}

}  // namespace
}  // namespace exactgbm
