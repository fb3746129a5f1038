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
                                         const std::vector<Code>& codes, bool has_room = true) {
  std::vector<uint16_t> room(has_room ? values.size() : 0);
  const auto made = Remainders::make({{values.data(), 1}, {codes.data(), 1}, codes, 2}, room);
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

size_t count_shrunk(const Codes& codes) {
  return std::ranges::count_if(codes.columns, [](const auto& its) { return !!its.remainders; });
}

std::vector<double> no_favourite(const std::shared_ptr<const Codes>& codes) {
  return std::vector<double>(codes->keyed.size());
}

void expect_same_values(const TableCopy& copy, FloatTable& floats, ThreadPool& pool) {
  for (FeatureIndex feature = 0; feature < copy.features(); ++feature) {
    const std::vector<TableCopy::Floats> read = copy.read({&feature, 1}, pool);
    EXPECT_TRUE(bits_of(read[0]->span()) == bits_of(floats.column(feature))) << feature;
  }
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
    for (int preparation = 0; preparation < 2; ++preparation) {
      const std::weak_ptr first = copy->read(std::array{0}, pool)[0];
      EXPECT_EQ(count_shrunk(*Columns(copy, problem.levels, pool).codes(pool, alone, no_favourite)),
                6u);
      EXPECT_TRUE(first.expired());
      expect_same_values(*copy, floats, pool);
    }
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
    EXPECT_EQ(count_shrunk(*sorted.codes(pool, alone)), 0u);
  }
  const auto in_use = copy->read(std::array{0, 4}, pool);
  EXPECT_EQ(count_shrunk(*Columns(copy, problem.levels, pool).codes(pool, alone)), 4u);
}

// Five rounds, of which the fourth enumerates.
std::vector<uint64_t> bits_of_training(Columns& columns, const Problem& problem, TreeParams params,
                                       ThreadPool& pool) {
  Peers alone;
  Trainer trainer(columns, pool, alone);
  std::vector<double> margins(problem.rows), g(problem.rows);
  std::vector<uint64_t> bits;
  for (int round = 0; round < 5; ++round) {
    std::ranges::transform(margins, problem.g, g.begin(), std::plus());
    GivenGradients gradients(g, problem.h);
    params.split_search = round == 3 ? SplitSearch::kEnumerate : SplitSearch::kBounded;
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
        Columns columns(std::make_shared<TableCopy>(floats.table, pool), problem.levels, pool);
        EXPECT_TRUE(bits_of_training(columns, problem, params, pool) == expected);
        Peers alone;
        EXPECT_EQ(count_shrunk(*columns.codes(pool, alone)), 6u);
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
  first_to_go = copy->read(std::array{1}, pool)[0];
  Columns columns(copy, problem.levels, pool), plain(floats.table, problem.levels, pool);
  EXPECT_ANY_THROW(columns.codes(pool, alone, [&](const auto& codes) {
    std::this_thread::sleep_for(std::chrono::milliseconds(55));
    interrupts = true;
    return no_favourite(codes);
  }));
  interrupts = false;
  const size_t shrunk = count_shrunk(*columns.codes(pool, alone));
  EXPECT_TRUE(shrunk > 0 && shrunk < 6) << shrunk;
  expect_same_values(*copy, floats, pool);
  EXPECT_TRUE(bits_of_training(columns, problem, {}, pool) ==
              bits_of_training(plain, problem, {}, pool));
}

}  // namespace
}  // namespace exactgbm
