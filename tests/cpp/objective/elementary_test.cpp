#include "objective/elementary.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace exactgbm {
namespace {

// The largest error over `draw`'s values, in units of the last place of the right result.
template <class Draw, class Ours, class Reference>
double worst_ulps(Draw draw, Ours ours, Reference reference) {
  std::mt19937_64 random(1);
  double worst = 0;
  for (int i = 0; i < 100'000; ++i) {
    const double x = draw(random);
    const long double right = reference(static_cast<long double>(x));
    const double size = std::abs(static_cast<double>(right));
    const double error = std::abs(ours(x) - right) / (std::nextafter(size, INFINITY) - size);
    if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
  }
  return worst;
}

auto between(double low, double high) { return std::uniform_real_distribution(low, high); }

double any_positive(std::mt19937_64& random) {
  return std::ldexp(between(1, 2)(random), static_cast<int>(random() % 2097) - 1074);
}

TEST(Elementary, ExpIsWithinTwoUlps) {
  const auto ours = [](double x) { return math::exp(x); };
  EXPECT_LT(worst_ulps(between(-750, 709.7), ours, expl), 2);
  EXPECT_LT(worst_ulps(between(-2, 2), ours, expl), 2);
}

TEST(Elementary, LogIsWithinTwoUlps) {
  const auto ours = [](double x) { return math::log(x); };
  EXPECT_LT(worst_ulps(any_positive, ours, logl), 2);
  EXPECT_LT(worst_ulps(between(0.5, 2), ours, logl), 2);
  EXPECT_LT(worst_ulps(between(0.9999, 1.0001), ours, logl), 2);
}

TEST(Elementary, Log1pIsWithinTwoUlps) {
  const auto ours = [](double x) { return math::log1p(x); };
  EXPECT_LT(worst_ulps(any_positive, ours, log1pl), 2);
  EXPECT_LT(worst_ulps(between(-1, 2), ours, log1pl), 2);
}

TEST(Elementary, SigmoidIsAccurateInBothTails) {
  const auto right = [](long double x) { return 1 / (1 + expl(-x)); };
  EXPECT_LT(worst_ulps(between(-50, 50), [](double x) { return math::sigmoid(x).yes; }, right), 4);
  EXPECT_LT(worst_ulps(between(-50, 50), [](double x) { return math::sigmoid(-x).no; }, right), 4);
}

TEST(Elementary, LogGammaMatchesLibm) {
  for (double x = 0.01; x < 1e300; x *= 1.07) {
    EXPECT_NEAR(math::log_gamma(x), std::lgamma(x), 2e-14 + 2e-15 * std::abs(std::lgamma(x))) << x;
  }
}

TEST(Elementary, EdgesOfTheDomainsFollowIeee) {
  using math::kInfinity, math::kNaN;
  EXPECT_EQ(math::exp(0.0), 1);
  EXPECT_EQ(math::exp(709.79), kInfinity);
  EXPECT_EQ(math::exp(kInfinity), kInfinity);
  EXPECT_EQ(math::exp(-745.0), 5e-324);
  EXPECT_EQ(math::exp(-kInfinity), 0);
  EXPECT_EQ(math::log(1.0), 0);
  EXPECT_EQ(math::log(0.0), -kInfinity);
  EXPECT_EQ(math::log(kInfinity), kInfinity);
  EXPECT_EQ(math::log1p(-1.0), -kInfinity);
  EXPECT_EQ(math::log1p(kInfinity), kInfinity);
  for (const double result :
       {math::exp(kNaN), math::log(kNaN), math::log(-1.0), math::log1p(-2.0)}) {
    EXPECT_TRUE(std::isnan(result));
  }
}

// The other tests show that the values are right. This one shows that no machine has other bits.
TEST(Elementary, BitsAreTheSameOnEveryMachine) {
  uint64_t digest = 0;
  for (int i = 1; i < 20'000; ++i) {
    const double x = i * 0.0371;
    for (const double y :
         {math::exp(x - 371), math::log(x), math::log1p(1 / x), math::log_gamma(x)}) {
      digest = digest * 1'000'003 + __builtin_bit_cast(uint64_t, y);
    }
  }
  EXPECT_EQ(digest, 15947548633825258401u);
}

}  // namespace
}  // namespace exactgbm
