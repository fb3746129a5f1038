#include <algorithm>

#include "support/problems.h"

namespace exactgbm {
namespace {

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
