#include <numeric>

#include "data/codes.h"
#include "support/shards.h"
#include "tuning/choice.h"

namespace exactgbm {
namespace {

std::vector<uint32_t> bits_of(std::span<const float> values) {
  std::vector<uint32_t> bits;
  for (const float value : values) bits.push_back(std::bit_cast<uint32_t>(value));
  return bits;
}

// A problem's cells as floats.
struct FloatTable {
  explicit FloatTable(const Problem& problem)
      : cells(problem.cells.begin(), problem.cells.end()), table(problem.table()) {
    table.values = {cells.data(), false};
  }

  std::span<float> column(FeatureIndex feature) {
    return std::span(cells).subspan(feature * table.rows, table.rows);
  }

  std::vector<float> cells;
  Table table;
};

// Returns what the remainders give back, or nothing if they were refused.
std::vector<uint32_t> through_remainders(const std::vector<float>& values,
                                         const std::vector<Code>& codes, bool many_valued = true) {
  const auto made =
      Remainders::make({{values.data(), 1}, {codes.data(), 1}, nullptr, codes, 2, many_valued});
  std::vector<float> read;
  for (RowIndex seat = 0; made && seat < values.size(); ++seat) read.push_back((*made)[seat]);
  return bits_of(read);
}

TEST(Remainders, KeepEveryDistanceFromTheBase) {
  for (const uint32_t base : {0u, 0x3f800000u, 0x7f7fffffu, 0x80000000u, 0xffffffffu}) {
    std::vector<float> values{std::bit_cast<float>(base)};
    for (int distance = -36'000; distance <= 36'000; ++distance)
      values.push_back(std::bit_cast<float>(base + distance));
    EXPECT_EQ(through_remainders(values, std::vector<Code>(values.size())), bits_of(values));
  }
}

TEST(Remainders, ListAWholePageButNotMostOfAColumn) {
  std::vector<float> values(2000, 1);
  const std::vector<Code> codes(values.size(), 1);
  std::iota(&values[250], &values[520], 2.0f);
  EXPECT_EQ(through_remainders(values, codes), bits_of(values));
  std::iota(values.begin(), values.end(), 2.0f);
  EXPECT_TRUE(through_remainders(values, codes).empty());
}

TEST(Remainders, NeedNoRoomIfEachCodeHasOneValue) {
  const std::vector<Code> codes{0, 1, kMissingCode, 0};
  const std::vector<float> alike{0, 5, -NAN, 0}, signed_zeros{0, 5, NAN, -0.0f};
  EXPECT_EQ(through_remainders(alike, codes, false), bits_of(alike));
  EXPECT_TRUE(through_remainders(signed_zeros, codes, false).empty());
}

std::vector<double> no_favourite(const std::shared_ptr<const Codes>& codes) {
  return std::vector<double>(codes->keyed.size());
}

void expect_same_values(TableCopy& copy, FloatTable& floats, ThreadPool& pool) {
  const std::vector<TableCopy::Floats> all = copy.expand(pool);
  for (FeatureIndex feature = 0; feature < copy.features(); ++feature)
    EXPECT_TRUE(bits_of(all[feature]->span()) == bits_of(floats.column(feature))) << feature;
}

// Coarse values, as measurements are, so that a few thousand rows have codes enough.
Problem coarse_problem(size_t rows, uint64_t seed) {
  Problem problem = mixed_problem(rows, seed, true);
  for (size_t cell = 0; cell < 6 * rows; ++cell) problem.cells[cell] += 1000;
  return problem;
}

TEST(TableCopy, GivesBackEveryBitAfterItHasShrunkAndItsColumnsAreGone) {
  const ForcedChoice keys(Choice::kMakeKeys, true), bundles(Choice::kLargeBundles, true);
  const Problem problem = coarse_problem(20'000, 1);
  FloatTable floats(problem);
  const float odd[] = {-0.0f, 0, INFINITY, -INFINITY, -NAN, 1e-45f, std::nanf("77"), 3e38f};
  for (size_t row = 0; row < problem.rows; row += 37) floats.column(2)[row] = odd[row % 8];
  for (const bool seated : {false, true}) {
    const ForcedChoice seats(Choice::kSeatRows, seated);
    ThreadPool pool(3);
    Peers alone;
    const auto copy = std::make_shared<TableCopy>(floats.table, pool);
    const std::weak_ptr first = copy->expand(pool)[0];
    const std::weak_ptr codes =
        Columns(copy, problem.levels, pool).codes(pool, alone, no_favourite);
    EXPECT_EQ(copy->shrunk_columns(), 6u);
    EXPECT_TRUE(first.expired());
    expect_same_values(*copy, floats, pool);
    EXPECT_TRUE(codes.expired());
    Columns(copy, problem.levels, pool).codes(pool, alone, no_favourite);
    EXPECT_EQ(copy->shrunk_columns(), 0u);
  }
}

TEST(TableCopy, LeavesAloneTheFloatsThatAreInUse) {
  const ForcedChoice keys(Choice::kMakeKeys, true);
  const Problem problem = coarse_problem(9000, 2);
  ThreadPool pool(1);
  Peers alone;
  const auto copy = std::make_shared<TableCopy>(FloatTable(problem).table, pool);
  {
    Columns sorted(copy, problem.levels, pool);
    sorted.sort_all(pool);
    sorted.codes(pool, alone);
    EXPECT_EQ(copy->shrunk_columns(), 0u);
  }
  const TableCopy::Floats in_use = copy->expand(pool)[4];
  Columns(copy, problem.levels, pool).codes(pool, alone);
  EXPECT_EQ(copy->shrunk_columns(), 5u);
}

// Five rounds, of which the last enumerates. `before` hears of each.
std::vector<uint64_t> bits_of_training(
    Columns& columns, const Problem& problem, TreeParams params, ThreadPool& pool,
    const std::function<void(int)>& before = [](int) {}) {
  Peers alone;
  Trainer trainer(columns, pool, alone);
  std::vector<double> margins(problem.rows), g(problem.rows);
  std::vector<uint64_t> bits;
  for (int round = 0; round < 5; ++round) {
    std::ranges::transform(margins, problem.g, g.begin(), std::plus());
    GivenGradients gradients(g, problem.h);
    before(round);
    params.split_search = round == 4 ? SplitSearch::kEnumerate : SplitSearch::kBounded;
    std::ranges::copy(bits_of(trainer.boost(params, round, margins, 1, gradients)),
                      std::back_inserter(bits));
  }
  return bits;
}

TEST(TableCopy, GrowsTheSameTreesWhicheverWayRowsWouldHaveBeenRead) {
  const ForcedChoice keys(Choice::kMakeKeys, true), seats(Choice::kSeatRows, true);
  const Problem problem = coarse_problem(6000, 3);
  const FloatTable floats(problem);
  ThreadPool pool(2);
  for (const TreeParams& params : {TreeParams{}, TreeParams{.max_leaves = 20, .subsample = 0.6}}) {
    Columns plain(floats.table, problem.levels, pool);
    const std::vector<uint64_t> expected = bits_of_training(plain, problem, params, pool);
    for (const Choice choice : {Choice::kUseKeys, Choice::kDivideByKeys, Choice::kPickByCodes,
                                Choice::kMaskRows, Choice::kNarrow, Choice::kLargeBundles}) {
      for (const bool answer : {false, true}) {
        const ForcedChoice forced(choice, answer);
        const auto copy = std::make_shared<TableCopy>(floats.table, pool);
        Columns columns(copy, problem.levels, pool);
        const auto expand_midway = [&](int round) {
          if (round != 3) return;
          EXPECT_EQ(copy->shrunk_columns(), 6u);
          if (answer) copy->expand(pool);
        };
        EXPECT_TRUE(bits_of_training(columns, problem, params, pool, expand_midway) == expected);
      }
    }
  }
}

TEST(TableCopy, LosesNothingIfItIsInterruptedAsItShrinks) {
  const ForcedChoice keys(Choice::kMakeKeys, true), seats(Choice::kSeatRows, true);
  const Problem problem = coarse_problem(9000, 4);
  FloatTable floats(problem);
  std::weak_ptr<const Buffer<float>> first_to_go;
  bool interrupts = false;
  ThreadPool pool(1, [&] {
    if (interrupts && first_to_go.expired()) throw std::runtime_error("interrupted");
    if (interrupts)
      std::this_thread::sleep_for(std::chrono::milliseconds(55));  // till a poll is due
  });
  Peers alone;
  const auto copy = std::make_shared<TableCopy>(floats.table, pool);
  first_to_go = copy->expand(pool)[1];
  Columns columns(copy, problem.levels, pool), plain(floats.table, problem.levels, pool);
  EXPECT_ANY_THROW(columns.codes(pool, alone, [&](const auto& codes) {
    std::this_thread::sleep_for(std::chrono::milliseconds(55));
    interrupts = true;
    return no_favourite(codes);
  }));
  interrupts = false;
  const size_t shrunk = copy->shrunk_columns();
  EXPECT_TRUE(shrunk > 0 && shrunk < 6) << shrunk;
  EXPECT_TRUE(bits_of_training(columns, problem, {}, pool) ==
              bits_of_training(plain, problem, {}, pool));
  expect_same_values(*copy, floats, pool);
}

}  // namespace
}  // namespace exactgbm
