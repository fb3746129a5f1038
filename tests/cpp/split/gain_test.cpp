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

}  // namespace
}  // namespace exactgbm
