#include <numeric>

#include "data/codes.h"
#include "support/shards.h"
#include "tuning/choice.h"

namespace exactgbm {
namespace {

// Codes whose rows were seated after trees that split on one feature only.
std::shared_ptr<const Codes> seated_codes(Columns& columns, FeatureIndex favourite, int threads) {
  const ForcedChoice seats(Choice::kSeatRows, true);
  ThreadPool pool(threads);
  Peers alone;
  return columns.codes(pool, alone, [&](const auto&) {
    std::vector<double> split_rows(columns.features());
    split_rows[favourite] = 1;
    return split_rows;
  });
}

TEST(Seating, MovesEachRowsCodesAndKeysToOneSeatInItsBay) {
  const ForcedChoice keys(Choice::kMakeKeys, true), bundles(Choice::kLargeBundles, true);
  for (const size_t rows : {1, 49, 3001, 40000}) {
    const Problem problem = mixed_problem(rows, 1, true);
    ThreadPool pool(1);
    Peers alone;
    Columns in_order(problem.table(), problem.levels, pool);
    Columns moved(problem.table(), problem.levels, pool);
    const Codes &plain = *in_order.codes(pool, alone), &seated = *seated_codes(moved, 2, 3);
    const Seating& seating = seated.seating;
    ASSERT_EQ(seating.bay_begin(seating.bays()), rows);
    for (size_t bay = 0; bay < seating.bays(); ++bay) {
      std::vector<RowIndex> seats(seating.bay_rows(bay)), found;
      std::iota(seats.begin(), seats.end(), seating.bay_begin(bay));
      for (const RowIndex seat : seats) {
        const RowIndex row = found.emplace_back(seating.seats().row_in(seat));
        for (size_t column = 0; column < plain.columns.size(); ++column) {
          ASSERT_EQ(seated.of(column)[seat], plain.of(column)[row]);
          if (plain.columns[column].keys.empty()) continue;
          ASSERT_EQ(seated.columns[column].keys[seat], plain.columns[column].keys[row]);
        }
      }
      std::ranges::sort(found);
      ASSERT_EQ(found, seats);
    }
  }
}

TEST(Seating, KeepsTheSidesOfASplitOnTheFavouriteFeatureInLongRuns) {
  const Problem problem = mixed_problem(20000, 2, true);
  for (const FeatureIndex favourite : {0, 1, 2, 6}) {
    ThreadPool pool(1);
    Columns columns(problem.table(), problem.levels, pool);
    const auto runs = [&](Seats seats) {
      const auto side = [&](RowIndex seat) {
        return problem.at(seats.row_in(seat), favourite) < 1;
      };
      size_t count = 1;
      for (RowIndex seat = 1; seat < problem.rows; ++seat) count += side(seat) != side(seat - 1);
      return count;
    };
    EXPECT_LT(4 * runs(seated_codes(columns, favourite, 1)->seating.seats()), runs({}))
        << favourite;
  }
}

// The bits of two trainings on the same columns. Their gradients follow the margins.
std::vector<uint64_t> bits_of_trainings(const Problem& problem, TreeParams params, size_t outputs,
                                        int threads) {
  ThreadPool pool(threads);
  Peers alone;
  SparseStorage storage;
  Columns columns(problem.table_by_row(storage), problem.levels, pool);
  std::vector<uint64_t> bits;
  for (int training = 0; training < 2; ++training) {
    const std::vector<RowRange> ranges{{9000, 700}, {50, 0}, {100, problem.rows - 700}};
    Trainer trainer(columns, pool, alone, outputs == 1 ? ranges : std::vector<RowRange>());
    std::vector<double> margins(outputs * problem.rows), g(margins.size()), h(margins.size());
    for (int round = 0; round < 4; ++round) {
      for (size_t i = 0; i < margins.size(); ++i) {
        g[i] = margins[i] + problem.g[i / outputs];
        h[i] = round == 3 && i % 11 == 0 ? -1 : problem.h[i / outputs];
      }
      GivenGradients gradients(g, h);
      params.split_search = round == 2 ? SplitSearch::kEnumerate : SplitSearch::kBounded;
      std::ranges::copy(bits_of(trainer.boost(params, round, margins, outputs, gradients)),
                        std::back_inserter(bits));
    }
    for (const double margin : margins) bits.push_back(std::bit_cast<uint64_t>(margin));
  }
  return bits;
}

TEST(Seating, ChangesNeitherTreesNorMargins) {
  const Problem problem = mixed_problem(5000, 3, true);
  const TreeParams plain{.max_depth = 4};
  TreeParams sampled = plain, weighed = plain, leafwise = plain;
  sampled.subsample = weighed.subsample = 0.6;
  sampled.num_parallel_tree = weighed.num_parallel_tree = 2;
  weighed.sampling_method = SamplingMethod::kGradientBased;
  leafwise.max_leaves = 9;
  leafwise.min_child_rows = 20;
  const ForcedChoice uncopied(Choice::kCopyColumns, false);
  for (const TreeParams& params : {plain, sampled, weighed, leafwise}) {
    for (const size_t outputs : {1, 2}) {
      const std::vector<uint64_t> expected = bits_of_trainings(problem, params, outputs, 1);
      const ForcedChoice seats(Choice::kSeatRows, true),
          blocks(Choice::kManyRowBlocks, outputs == 1);
      EXPECT_TRUE(bits_of_trainings(problem, params, outputs, 3) == expected);
      EXPECT_EQ(seats.overruled(), 1u);
    }
  }
}

TEST(Seating, LetsEachShardSeatItsOwnRows) {
  const Problem problem = mixed_problem(6000, 4, true);
  const TreeParams params{.max_depth = 4, .subsample = 0.8};
  const std::vector<uint64_t> expected = bits_of(grow(problem, params, 1, 3).trees);
  const ForcedChoice seats(Choice::kSeatRows, true);
  for (const Growth& growth : grow_on_shards(problem, params, {0, 0, 2500}).by_shard)
    EXPECT_TRUE(bits_of(growth.trees) == expected);
}

TEST(Seating, LetsALargeShardSeatItsRowsBesideASmallOneThatDoesNot) {
  const Problem problem = mixed_problem(400'000, 7);
  ASSERT_TRUE(CostModel::seats_rows(problem.rows - 500, (problem.rows - 500) * 6 * sizeof(Code)));
  const TreeParams params{.max_depth = 2};
  EXPECT_TRUE(bits_of(grow_on_shards(problem, params, {0, 500}).by_shard[0].trees) ==
              bits_of(grow(problem, params, 2, 3).trees));
}

TEST(Seating, KeepsCodesThatLieInFilesIfTheFirstRoundFails) {
  const Problem problem = mixed_problem(2000, 5);
  ThreadPool pool(1);
  Peers alone;
  std::vector<Buffer<std::byte>> files;
  const Storage storage([&](size_t bytes) { return files.emplace_back(bytes).data(); });
  Columns columns(problem.table(), problem.levels, pool, storage);
  const ForcedChoice seats(Choice::kSeatRows, true);
  std::vector<double> margins(problem.rows), unknown(problem.rows, NAN);
  GivenGradients bad(unknown, problem.h), good(problem.g, problem.h);
  EXPECT_ANY_THROW(Trainer(columns, pool, alone).boost({}, 0, margins, 1, bad));
  const size_t first_files = files.size();
  EXPECT_TRUE(bits_of(Trainer(columns, pool, alone).boost({}, 0, margins, 1, good)) ==
              bits_of(grow(problem, {}).trees));
  EXPECT_EQ(files.size(), first_files);
}

TEST(Seating, StartsAgainInMemoryIfTheFirstRoundFails) {
  const Problem problem = mixed_problem(2000, 5);
  ThreadPool pool(1);
  Peers alone;
  Columns columns(problem.table(), problem.levels, pool);
  const ForcedChoice seats(Choice::kSeatRows, true);
  EXPECT_ANY_THROW(columns.codes(pool, alone, [](const auto&) -> std::vector<double> { throw 1; }));
  EXPECT_GT(seated_codes(columns, 0, 1)->seating.bays(), 0u);
}

TEST(Seating, LeavesSoundCodesIfItIsInterrupted) {
  const Problem problem = mixed_problem(40000, 6);
  bool interrupts = false;
  ThreadPool pool(1, [&] {
    if (std::exchange(interrupts, false)) throw std::runtime_error("interrupted");
  });
  Peers alone;
  std::vector<Buffer<std::byte>> files;
  const Storage storage([&](size_t bytes) { return files.emplace_back(bytes).data(); });
  Columns columns(problem.table(), problem.levels, pool, storage);
  const ForcedChoice seats(Choice::kSeatRows, true);
  EXPECT_ANY_THROW(columns.codes(pool, alone, [&](const auto&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(60));  // until the next poll is due
    interrupts = true;
    return std::vector<double>(columns.features());
  }));
  const Seats found = columns.codes(pool, alone)->seating.seats();
  EXPECT_FALSE(found.row_in(0) == 0 && found.row_in(1) == 1);
  EXPECT_EQ(found.row_in(problem.rows - 2), problem.rows - 2);
  std::vector<double> margins(problem.rows);
  GivenGradients gradients(problem.g, problem.h);
  EXPECT_TRUE(bits_of(Trainer(columns, pool, alone).boost({}, 0, margins, 1, gradients)) ==
              bits_of(grow(problem, {}).trees));
}

}  // namespace
}  // namespace exactgbm
