#include "data/presort.h"

#include <algorithm>

#include "data/range_coder.h"
#include "gradients/value_sorter.h"
#include "support/problems.h"

namespace exactgbm {
namespace {

template <class Value>
std::vector<Value> awkward_values(size_t count) {
  using Limits = std::numeric_limits<Value>;
  const Value special[] = {
      0, -Value{0}, NAN, INFINITY, -INFINITY, Limits::max(), Limits::denorm_min(), 1, -1};
  Random random(count);
  std::vector<Value> values;
  while (values.size() < count) {
    const double chance = random.uniform(),
                 near_one = 1 + Limits::epsilon() * std::floor(900 * chance);
    values.push_back(chance < 0.1   ? special[values.size() % 9]
                     : chance < 0.5 ? near_one
                                    : random.bell());
  }
  return values;
}

template <class Value>
void check_presort(size_t count) {
  const std::vector<Value> values = awkward_values<Value>(count);
  std::vector<SortedEntry> sorted(count);
  const size_t present = Presorter().sort({{values.data(), sizeof(Value) == 8}}, sorted);
  std::vector<int> seen(count);
  for (size_t place = 0; place < count; ++place) {
    const Value value = values[sorted[place].row()];
    ++seen[sorted[place].row()];
    ASSERT_EQ(std::isnan(value), place >= present);
    if (place == 0 || place >= present) continue;
    const Value previous = values[sorted[place - 1].row()];
    ASSERT_LE(previous, value);
    ASSERT_EQ(sorted[place].starts_run(), previous < value);
  }
  EXPECT_EQ(seen, std::vector<int>(count, 1));
}

TEST(Presort, OrdersValuesMarksRunsAndPutsMissingLast) {
  for (size_t count : {0, 1, 2, 200, 5000}) {
    check_presort<float>(count);
    check_presort<double>(count);
  }
}

TEST(ValueSorter, AgreesWithTheStandardSort) {
  for (size_t count : {0, 5, 40, 900}) {
    for (bool finite : {false, true}) {
      std::vector<double> values = awkward_values<double>(count);
      std::erase_if(values, [&](double value) {
        return std::isnan(value) || (finite && std::fabs(value) > 9);
      });
      std::vector<ValueSum> sums;
      for (double value : values) sums.push_back({value, 0, 1});
      ValueSorter().sort(sums);
      std::vector<double> sorted;
      for (const ValueSum& sum : sums) sorted.push_back(sum.value);
      std::ranges::sort(values);
      EXPECT_EQ(sorted, values);
    }
  }
}

TEST(RangeCoder, NeverLetsACodeFallWhateverTheSample) {
  std::vector<double> values = awkward_values<double>(3000);
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  const std::vector<double> samples[] = {values, {}, {0.5}, {-INFINITY, INFINITY}, {0, 0x1p-1074}};
  for (const std::vector<double>& sample : samples) {
    std::vector<Code> codes(values.size());
    Presorter presorter;
    Quantiles quantiles(sample, sample.size() == values.size() ? 1 : 7, presorter);
    quantiles.set_tails(quantiles.find_tails({values.data(), true}, values.size()), presorter);
    const std::vector<double> ranges =
        RangeCoder(quantiles, 512).code({values.data(), true}, codes);
    ASSERT_TRUE(std::ranges::is_sorted(codes));
    for (size_t i = 0; i < values.size(); ++i) {
      const auto own = std::ranges::equal_range(codes, codes[i]);
      ASSERT_EQ(ranges.at(2 * codes[i]), values[own.begin() - codes.begin()]);
      ASSERT_EQ(ranges.at(2 * codes[i] + 1), values[own.end() - codes.begin() - 1]);
    }
  }
}

TEST(Codes, GiveTheOutermostValuesOneEachAlthoughTheyComeFromASample) {
  const Problem problem = mixed_problem(300000, 1);
  ThreadPool pool(2);
  Peers alone;
  Columns columns(problem.table(), problem.levels, pool);
  const CodedColumn& rising =
      *std::ranges::find(columns.codes(pool, alone)->columns, 5, &CodedColumn::feature);
  ASSERT_GT(CostModel::sample_step(problem.rows, rising.codes), 2u);
  for (double value : {0, 1, 2, 299997, 299998, 299999}) {
    const size_t code = rising.highest.count_below(value);
    EXPECT_TRUE(rising.lowest.is_one_value(code, code + 1, rising.highest)) << value;
  }
}

TEST(RisingValues, KeepEveryBitWhetherOrNotTheyAreFloats) {
  for (const double odd : {0.5, 0.1, 1e-300, 1e300}) {
    const std::vector<double> values{-INFINITY, 0, odd, odd, INFINITY};
    const RisingValues rising(values);
    EXPECT_EQ(rising.all(), values);
    EXPECT_EQ(rising[2], odd);
    EXPECT_EQ(rising.count_below(odd), 2u);
    EXPECT_EQ(rising.count_below(std::nextafter(odd, INFINITY)), 4u);
  }
}

TEST(Codes, FollowTheValuesAndGiveAHeavyOneACodeToItself) {
  const Problem problem = mixed_problem(6000, 1);
  ThreadPool pool(2);
  Peers alone;
  Columns columns(problem.table(), problem.levels, pool);
  const Codes& codes = *columns.codes(pool, alone);
  const Panel& panel = codes.panels.at(0);
  for (const CodedColumn& coded : codes.columns) {
    const FeatureIndex f = coded.feature;
    EXPECT_EQ(coded.many_valued, f != 1);
    for (size_t row = 0; row < problem.rows; ++row) {
      const Code code = panel.codes[row * panel.stride + coded.lane];
      const double value = problem.at(row, f);
      ASSERT_EQ(code == kMissingCode, std::isnan(value));
      if (code == kMissingCode) continue;
      ASSERT_LE(value, coded.highest[code]);
      ASSERT_TRUE(code == 0 || coded.highest[code - 1] < value);
      ASSERT_TRUE(f != 3 || value != 0 || coded.lowest.is_one_value(code, code + 1, coded.highest));
    }
  }
}

}  // namespace
}  // namespace exactgbm
