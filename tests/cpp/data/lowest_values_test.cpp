#include "data/lowest_values.h"

#include <set>

#include "support/problems.h"

namespace exactgbm {
namespace {

constexpr size_t kCodes = 32;
constexpr int kKeyShift = 2;

// Rising values, dealt out so that codes have none, one or several.
std::vector<std::vector<double>> values_by_code(uint64_t seed) {
  Random random(seed);
  std::vector<std::vector<double>> by_code(kCodes);
  if (seed % 3 == 0) by_code[0].push_back(-INFINITY);
  double value = -10;
  for (std::vector<double>& own : by_code) {
    while (random.uniform() < 0.4) own.push_back(value++);
  }
  if (seed % 2 == 0) by_code.back().push_back(INFINITY);
  return by_code;
}

TEST(LowestValues, PartTheCodesAndKnowWhichHoldOneValue) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const std::vector<std::vector<double>> by_code = values_by_code(seed);
    const auto values_in = [&](size_t first, size_t end) {
      std::set<double> values;
      for (size_t code = first; code < end; ++code)
        values.insert(by_code[code].begin(), by_code[code].end());
      return values;
    };
    std::vector<double> lows, highs;
    for (size_t code = 0; code < kCodes; ++code) {
      const std::set<double> from = values_in(code, kCodes), until = values_in(0, code + 1);
      lows.push_back(from.empty() ? INFINITY : *from.begin());
      highs.push_back(until.empty() ? -INFINITY : *until.rbegin());
    }
    const RisingValues highest(highs);
    const LowestValues lowest(lows, highs, kKeyShift);
    for (uint32_t first = 0; first < kCodes; ++first) {
      if (values_in(first, kCodes).empty()) break;
      const double limit = lowest.limit(first, highest);
      ASSERT_LE(limit, lows[first]) << seed;
      ASSERT_NE(std::fpclassify(limit), FP_SUBNORMAL);
      ASSERT_TRUE(values_in(0, first).empty() || limit > highs[first - 1]) << seed;
      ASSERT_EQ(lowest.of_key(first >> kKeyShift), lows[first >> kKeyShift << kKeyShift]);
      for (uint32_t end = first + 1; end <= kCodes; ++end) {
        const size_t count = values_in(first, end).size();
        ASSERT_TRUE(count == 0 || lowest.is_one_value(first, end, highest) == (count == 1)) << seed;
      }
    }
  }
}

// Otherwise the fine bins of a stretch that starts there would be spent on the gap.
TEST(LowestValues, AreExactAfterAWideGap) {
  for (const double sentinel : std::vector<double>{-999, -INFINITY}) {
    const std::vector<double> lows{sentinel, 1, 1, 3}, highs{sentinel, sentinel, 2, 4};
    const LowestValues lowest(lows, highs, kKeyShift);
    for (uint32_t code : {1, 2}) EXPECT_EQ(lowest.limit(code, RisingValues(highs)), 1);
  }
}

}  // namespace
}  // namespace exactgbm
