// The vector kernels against the same formulas applied to one row at a time.
#include "objective/row_kernels.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "runtime/exact_sum.h"

namespace exactgbm {
namespace {

constexpr size_t kRows = 301, kOutputs = 3;

std::vector<double> draw(size_t count, double low, double high) {
  std::mt19937_64 random(count + static_cast<size_t>(high));
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution(low, high)(random);
  return values;
}

class RowKernelsTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { force_simd(GetParam()); }
  void TearDown() override { force_simd(simd_name(before_)); }

  const Simd before_ = active_simd();
};

TEST_P(RowKernelsTest, GradientsEqualTheFormulas) {
  const auto margins = draw(kRows, -40, 40), labels = draw(kRows, 0, 1),
             weights = draw(kRows, 0, 9);
  std::vector<GradientPair> pairs(kRows);
  for (int index = 0; index <= static_cast<int>(Formula::kPoisson); ++index) {
    const auto formula = static_cast<Formula>(index);
    row_kernels().gradients(formula, 1.25, margins.data(), labels.data(), weights.data(), kRows,
                            pairs.data());
    with_formula(formula, 1.25, [&](const auto loss) {
      for (size_t row = 0; row < kRows; ++row) {
        const auto [g, h] = loss.derivatives(margins[row], labels[row]);
        ASSERT_EQ(pairs[row].g, g * weights[row]) << "formula " << index;
        ASSERT_EQ(pairs[row].h, h * weights[row]) << "formula " << index;
      }
    });
  }
}

TEST_P(RowKernelsTest, PredictionsEqualThoseOfOneRow) {
  for (const double reach : {5, 800}) {
    const auto margins = draw(kOutputs * kRows, -reach, reach);
    std::vector<double> batch(margins.size());
    for (const Link link :
         {Link::kIdentity, Link::kSigmoid, Link::kExp, Link::kStep, Link::kSoftmax}) {
      row_kernels().predictions(link, {margins.data(), kRows, kOutputs, kRows}, batch.data(),
                                kRows);
      for (size_t row = 0; row < kRows; ++row) {
        double one[kOutputs];
        for (size_t k = 0; k < kOutputs; ++k) one[k] = margins[k * kRows + row];
        apply_link(link, one, kOutputs);
        for (size_t k = 0; k < kOutputs; ++k) ASSERT_EQ(batch[k * kRows + row], one[k]);
      }
    }
  }
}

TEST_P(RowKernelsTest, TermsEqualThoseOfOneRow) {
  const auto predictions = draw(kRows, 0, 2), labels = draw(kRows, 0, 20);
  for (int index = 0; index <= static_cast<int>(Term::kTweedie); ++index) {
    std::vector<double> batch = predictions, single = predictions;
    const auto term = static_cast<Term>(index);
    row_kernels().terms(term, 1.25, labels.data(), kRows, batch.data());
    for (size_t row = 0; row < kRows; ++row) {
      baseline::kRowKernels.terms(term, 1.25, &labels[row], 1, &single[row]);
    }
    EXPECT_EQ(batch, single) << "term " << index;
  }
}

TEST_P(RowKernelsTest, CondensingKeepsTheExactSum) {
  std::mt19937_64 random(1);
  double pieces[kMostPieces];
  for (int trial = 0; trial < 3000; ++trial) {
    const int lowest = trial % 7 ? -60 : -1080,
              spread = trial % 3 ? 1 + random() % (999 - lowest) : 1;
    std::vector<double> terms(trial % 5 ? kCondensedTerms : random() % kCondensedTerms);
    ExactSum difference;
    for (double& term : terms) {
      term = std::uniform_real_distribution(trial % 2 ? -2.0 : 1.9, 2.0)(random);
      term = std::ldexp(term, lowest + static_cast<int>(random() % spread));
      difference.add(term);
    }
    const size_t written = row_kernels().condense(terms.data(), terms.size(), pieces);
    ASSERT_TRUE(written >= 1 && written <= kMostPieces);
    for (size_t i = 0; i < written; ++i) difference.add(-pieces[i]);
    ASSERT_EQ(difference.value(), 0) << "trial " << trial;
  }
  std::vector<double> terms{1, math::kInfinity};
  EXPECT_EQ(row_kernels().condense(terms.data(), 2, pieces), 0u);
  EXPECT_EQ(terms, (std::vector{1, math::kInfinity}));
  terms = {0, math::kNaN};
  EXPECT_EQ(row_kernels().condense(terms.data(), 2, pieces), 1u);
  EXPECT_TRUE(std::isnan(pieces[0]));
}

INSTANTIATE_TEST_SUITE_P(EveryInstructionSet, RowKernelsTest, testing::ValuesIn(supported_simd()));

}  // namespace
}  // namespace exactgbm
