#include "data/presort.h"

#include <algorithm>

#include "data/codes.h"
#include "partition/row_sorter.h"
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
  const size_t present = Presorter().sort({values.data(), sizeof(Value) == 8}, sorted);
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

TEST(RowSorter, AgreesWithTheStandardSort) {
  for (size_t count : {0, 5, 40, 900}) {
    for (bool finite : {false, true}) {
      std::vector<double> values = awkward_values<double>(count);
      std::erase_if(values, [&](double value) {
        return std::isnan(value) || (finite && std::fabs(value) > 9);
      });
      std::vector<RowIndex> rows;
      for (size_t row = 0; row < values.size(); ++row) rows.push_back(row);
      RowSorter().sort({values.data(), true}, rows);
      std::vector<double> sorted;
      for (RowIndex row : rows) sorted.push_back(values[row]);
      std::ranges::sort(values);
      EXPECT_EQ(sorted, values);
    }
  }
}

TEST(Codes, FollowTheValuesAndGiveAHeavyOneACodeToItself) {
  const Problem problem = mixed_problem(6000, 1);
  ThreadPool pool(2);
  Peers alone;
  Columns columns(problem.table(), problem.levels, pool);
  const Codes& codes = *columns.codes(pool, alone);
  const Panel& panel = codes.panels.at(0);
  for (size_t f = 0; f < problem.levels.size(); ++f) {
    const CodedColumn& coded = codes.columns[f];
    EXPECT_EQ(coded.many_valued, f != 1);
    for (size_t row = 0; row < problem.rows; ++row) {
      const Code code = panel.codes[row * panel.stride + f];
      const double value = problem.at(row, f);
      ASSERT_EQ(code == kMissingCode, std::isnan(value));
      if (code == kMissingCode) continue;
      ASSERT_LE(value, coded.highest[code]);
      ASSERT_TRUE(code == 0 || coded.highest[code - 1] < value);
      ASSERT_TRUE(f != 3 || value != 0 || coded.lowest[code] == coded.highest[code]);
    }
  }
}

}  // namespace
}  // namespace exactgbm
