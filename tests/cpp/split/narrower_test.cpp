#include <cfloat>

#include "support/shards.h"
#include "tuning/choice.h"

namespace exactgbm {
namespace {

// Noise, so that much stays open, in columns whose values are hard on bins of equal width.
Problem awkward_problem(uint64_t seed) {
  Problem problem = mixed_problem(4000, seed);
  Random random(seed + 100);
  for (size_t row = 0; row < problem.rows; ++row) {
    const double x = random.bell();
    const double values[] = {std::fabs(x) > 1.5 ? x * INFINITY : x,
                             1 + std::floor(300 * x) * DBL_EPSILON,
                             row % 9 ? std::ldexp(x, static_cast<int>(300 * random.bell())) : NAN,
                             x * DBL_MAX / 4,
                             std::floor(400 * x) * DBL_TRUE_MIN,
                             row % 3 ? x : std::copysign(0.0, x)};
    for (size_t f = 0; f < 6; ++f) problem.cells[f * problem.rows + row] = values[f];
    problem.g[row] = random.bell();
  }
  return problem;
}

TEST(Narrowing, LeavesTheSplitsOfEnumeration) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const Problem problem = awkward_problem(seed);
    const TreeParams enumerating{.max_depth = 4, .split_search = SplitSearch::kEnumerate};
    const auto expected = bits_of(grow(problem, enumerating, 1, /*rounds=*/3).trees);
    const ForcedChoice narrowing(Choice::kNarrow, true), coarse(Choice::kFineBins, seed % 2);
    const ForcedChoice parts(Choice::kManyNarrowingParts, seed % 3);
    const ForcedChoice tiles(Choice::kLargeTiles, seed < 3);
    EXPECT_TRUE(bits_of(grow(problem, {.max_depth = 4}, 3, 3).trees) == expected) << seed;
    const auto shards = grow_on_shards(problem, {.max_depth = 4}, {0, 1500});
    EXPECT_TRUE(bits_of(shards.by_shard[1].trees) == expected) << seed;
  }
}

TEST(Narrowing, LeavesFarFewerRowsToKeep) {
  Problem problem = mixed_problem(20000, 1);
  Random random(2);
  for (double& g : problem.g) g = random.bell();
  const auto rows_kept = [&](bool narrows) {
    const ForcedChoice narrowing(Choice::kNarrow, narrows);
    return grow(problem, {.max_depth = 3}).stats.rows_refined;
  };
  EXPECT_LT(3 * rows_kept(true), rows_kept(false));
}

}  // namespace
}  // namespace exactgbm
