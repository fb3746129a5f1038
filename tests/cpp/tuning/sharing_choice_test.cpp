#include "tuning/sharing_choice.h"

#include <gtest/gtest.h>

namespace exactgbm {
namespace {

// The time of imagined rounds, as a multiple of that of the faster way.
double cost_of_choosing(SharingChoice& choice, double shared, double alone, int rounds = 1000) {
  double total = 0;
  for (int round = 0; round < rounds; ++round) {
    const double seconds = choice.shares() ? shared : alone;
    choice.record(seconds);
    total += seconds;
  }
  return total / (rounds * std::min(shared, alone));
}

TEST(SharingChoice, FollowsTheFasterWayAsItChanges) {
  SharingChoice choice(2);
  EXPECT_LT(cost_of_choosing(choice, 0.002, 0.001), 1.04);
  EXPECT_LT(cost_of_choosing(choice, 0.0006, 0.001), 1.07);
  EXPECT_LT(cost_of_choosing(choice, 0.002, 0.001), 1.04);
}

// Many threads put their first trial off, since it could cost so much.
TEST(SharingChoice, TriesOneThreadRarelyWhereThereAreMany) {
  SharingChoice helping(64), hindering(64);
  const double cost = cost_of_choosing(helping, 0.001, 0.030, 100'000);
  EXPECT_GT(cost, 1.01);
  EXPECT_LT(cost, 1.03);
  EXPECT_LT(cost_of_choosing(hindering, 0.002, 0.001, 100'000), 1.06);
}

TEST(SharingChoice, AlwaysSharesLongRounds) {
  SharingChoice choice(2);
  EXPECT_EQ(cost_of_choosing(choice, 0.5, 0.25), 2);
}

TEST(SharingChoice, IgnoresOneInterruptedRound) {
  SharingChoice choice(4);
  for (double seconds : {0.001, 0.001, 0.001, 0.004, 0.004, 0.001}) {
    choice.record(seconds);
    EXPECT_TRUE(choice.shares());
  }
}

}  // namespace
}  // namespace exactgbm
