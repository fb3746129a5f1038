#include "support/shards.h"
#include "tuning/choice.h"

namespace exactgbm {
namespace {

// Returns how many bytes were gathered.
size_t expect_on_shards(const Problem& problem, const TreeParams& params,
                        const std::vector<size_t>& starts, bool sift,
                        const std::vector<uint64_t>& expected) {
  const ForcedChoice sifting(Choice::kSiftJointly, sift);
  const JointGrowth joint = grow_on_shards(problem, params, starts);
  for (const Growth& growth : joint.by_shard) {
    EXPECT_TRUE(bits_of(growth.trees) == expected) << (sift ? "with" : "without") << " sifting";
  }
  return joint.gathered_bytes;
}

// Returns the share of the gathered bytes that sifting leaves.
double expect_shards_agree(const Problem& problem, const TreeParams& params,
                           const std::vector<size_t>& starts) {
  const std::vector<uint64_t> expected = bits_of(grow(problem, params, 1, 3).trees);
  const double unsifted = expect_on_shards(problem, params, starts, false, expected);
  return expect_on_shards(problem, params, starts, true, expected) / unsifted;
}

// Noise leaves long stretches open, and any of their thresholds may win.
Problem noisy_problem(size_t rows, uint64_t seed) {
  Problem problem = mixed_problem(rows, seed);
  Random random(seed + 1000);
  for (double& g : problem.g) g = random.bell() + 0.1;
  return problem;
}

TEST(Shards, ThreeGrowTheTreesOfOne) {
  const Problem problem = mixed_problem(24000, 7, true);
  expect_shards_agree(problem, {}, {0, 8000, 14000});
  expect_shards_agree(problem,
                      {.min_category_rows = 20,
                       .max_leaves = 12,
                       .subsample = 0.6,
                       .colsample_bynode = 0.5,
                       .monotone_constraints = {-1, 0, 1, 0, 0, 0, 0, 0}},
                      {0, 100, 9000});
}

TEST(Shards, GatherLessWhenTheySift) {
  EXPECT_LT(expect_shards_agree(noisy_problem(30000, 11), {.max_depth = 3}, {0, 14000}), 0.7);
}

TEST(Shards, SiftUnderEveryKindOfRule) {
  const TreeParams rules[] = {{.lambda = 0, .max_depth = 3},
                              {.alpha = 3, .max_depth = 3},
                              {.min_child_weight = 900, .max_depth = 3},
                              {.max_depth = 3, .monotone_constraints = {1, 0, -1, 1, -1, 1}}};
  uint64_t seed = 12;
  for_each_simd([&] {
    for (const TreeParams& params : rules) {
      expect_shards_agree(noisy_problem(12000, seed++), params, {0, 3000, 3001});
    }
  });
}

TEST(Shards, SiftRangesThatAreHardToDivide) {
  const std::function<double(double)> distortions[] = {
      [](double x) { return std::abs(x) > 1.9 ? x * INFINITY : x; },
      [](double x) { return std::copysign(1.7e308, x) / (1 + std::abs(x)); },
      [](double x) { return x * 1e-319; }, [](double x) { return std::exp(200 * x); },
      [](double x) { return 1 + std::floor(300 * x) * 0x1p-52; }};
  uint64_t seed = 30;
  for (const auto& distort : distortions) {
    Problem problem = noisy_problem(12000, seed++);
    std::ranges::transform(problem.cells, problem.cells.begin(), distort);
    expect_shards_agree(problem, {.max_depth = 4}, {0, 5000});
  }
}

// The gradients step up a little at 0.1, and far down at 0.6, and the constraint allows one of the
// two. A scan that raised the cutoff to the other would sift the winner out.
TEST(Shards, SiftWhereAMonotoneConstraintForbidsTheBestEdge) {
  Random random(0);
  Problem problem{20000, {}, {0}, {}, std::vector<double>(20000, 1)};
  for (size_t row = 0; row < problem.rows; ++row) {
    const double x = random.uniform();
    problem.cells.push_back(x);
    problem.g.push_back((x < 0.1 ? 0 : x < 0.6 ? 3 : -1) + 0.1 * random.bell());
  }
  const ForcedChoice one_stretch(Choice::kFineBins, false);
  const TreeParams params{.max_depth = 1, .monotone_constraints = {-1}};
  EXPECT_NEAR(grow(problem, params).trees[0].nodes[0].threshold, 0.1, 0.001);
  expect_shards_agree(problem, params, {0, 9000});
}

TEST(Shards, MayDifferInTheirInstructionSets) {
  const Problem problem = mixed_problem(12000, 21, true);
  const std::vector<uint64_t> expected = bits_of(grow(problem, {}, 1, 3).trees);
  const ForcedChoice sifting(Choice::kSiftJointly, true);
  const JointGrowth joint = grow_on_shards(problem, {}, {0, 4000, 8000}, supported_simd());
  for (const Growth& growth : joint.by_shard) EXPECT_TRUE(bits_of(growth.trees) == expected);
}

TEST(Shards, MayBeSparse) {
  expect_shards_agree(partly_thin_problem(), {}, {0, 7, 7, 1800});
  expect_shards_agree(partly_thin_problem(), {.max_leaves = 9, .colsample_bynode = 0.5}, {0, 900});
}

TEST(Shards, MayBeEmptyOrTiny) {
  expect_shards_agree(mixed_problem(3000, 8, true), {.lambda = 0, .max_depth = 9}, {0, 0, 2999});
  expect_shards_agree(mixed_problem(300, 9), {}, {0, 100, 200});
  expect_shards_agree(mixed_problem(2, 10), {.min_child_weight = 0}, {0, 1, 1});
}

}  // namespace
}  // namespace exactgbm
