#include <algorithm>

#include "support/problems.h"

namespace exactgbm {
namespace {

// G_L = -6, H_L = 2, G_R = 3, H_R = 4.
const Problem kFourRows{4, {0, 1, 2, 3}, {0}, {-4, -2, 1, 2}, {1, 1, 2, 2}};

TEST(Gain, LeavesFollowEquation10AndGainsEquation12) {
  const Tree tree =
      grow(kFourRows, {.eta = 0.5, .gamma = 0.25, .lambda = 2, .max_depth = 1}).trees[0];
  ASSERT_EQ(tree.nodes.size(), 3u);
  EXPECT_EQ(tree.nodes[0].threshold, 1.5);
  EXPECT_DOUBLE_EQ(tree.nodes[0].gain, (36. / 4 + 9. / 6 - 9. / 8) / 2 - 0.25);
  EXPECT_DOUBLE_EQ(tree.nodes[1].value, 0.5 * 6 / 4);
  EXPECT_DOUBLE_EQ(tree.nodes[2].value, 0.5 * -3 / 6);
}

TEST(Gain, AlphaShrinksTheSumsAndMaxDeltaStepHoldsTheWeights) {
  const TreeParams params{.eta = 1, .lambda = 2, .alpha = 1, .max_delta_step = 1, .max_depth = 1};
  const Tree tree = grow(kFourRows, params).trees[0];
  ASSERT_EQ(tree.nodes.size(), 3u);
  EXPECT_DOUBLE_EQ(tree.nodes[0].gain, ((12 - 4 - 2) + 4. / 6 - 4. / 8) / 2);
  EXPECT_DOUBLE_EQ(tree.nodes[1].value, 1);
  EXPECT_DOUBLE_EQ(tree.nodes[2].value, -2. / 6);
}

TEST(Categories, OfEqualWeightSendUnseenLevelsWithTheLowerGradients) {
  for (double sign : {1, -1}) {
    const Problem problem{2, {0, 1}, {2}, {-sign, sign}, {1, 1}};
    EXPECT_EQ(grow(problem, {}).trees[0].categories, std::vector<Category>{sign > 0});
  }
}

TEST(Gain, ASplitNeedsMoreThanZero) {
  const double gain = (36. / 4 + 9. / 6 - 9. / 8) / 2;
  EXPECT_EQ(grow(kFourRows, {.gamma = gain, .lambda = 2}).trees[0].nodes.size(), 1u);
  EXPECT_EQ(grow(kFourRows, {.gamma = gain - 1e-12, .lambda = 2}).trees[0].nodes.size(), 3u);
}

GradientGrid grid_of(std::vector<GradientPair>& pairs) {
  ThreadPool pool(2);
  Peers alone;
  return move_onto_grid(pairs, 1, pool, alone);
}

TEST(GradientGrid, KeepsASmallSignalBesideAnOutlierAndMakesSumsExact) {
  for_each_simd([] {
    Random random(3);
    std::vector<GradientPair> exact{{1e10, 0}, {1, -1}};
    while (exact.size() < 20001) exact.push_back({random.bell(), random.uniform()});
    std::vector<GradientPair> pairs = exact;
    const GradientGrid grid = grid_of(pairs);
    EXPECT_TRUE(grid.any_negative_h);
    EXPECT_EQ(pairs[0].h, grid.unit.h);
    EXPECT_LT(pairs[1].h, 0);
    GradientPair forwards{}, backwards{};
    for (size_t row = 2; row < pairs.size(); ++row) {
      ASSERT_NEAR(std::ldexp(pairs[row].g, grid.g_exponent), exact[row].g, 1e10 * 0x1p-50);
      forwards += pairs[row];
      backwards += pairs[pairs.size() + 1 - row];
    }
    EXPECT_EQ(forwards.g, backwards.g);
    EXPECT_EQ(forwards.h, backwards.h);
  });
}

TEST(GradientGrid, IgnoresTheOrderEvenWhereRoundingWouldChangeTheScale) {
  std::vector<int> exponents;
  // The scale changes at a sum of 1 / 0.5519, and the small terms vanish once they follow the
  // large.
  for (double large = 1 / 0.5519 - 6e-14; large < 1 / 0.5519 + 2e-14; large += 4e-15) {
    std::vector<GradientPair> pairs(4000, {1e-17, 1});
    pairs[0].g = large;
    std::vector<GradientPair> reversed(pairs.rbegin(), pairs.rend());
    exponents.push_back(grid_of(pairs).g_exponent);
    EXPECT_EQ(grid_of(reversed).g_exponent, exponents.back());
  }
  EXPECT_EQ(exponents.front() + 1, exponents.back());
}

}  // namespace
}  // namespace exactgbm
