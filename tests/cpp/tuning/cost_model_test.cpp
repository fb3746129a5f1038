#include "tuning/cost_model.h"

#include <deque>

#include "model/predictor.h"
#include "split/histogram/store.h"
#include "support/shards.h"
#include "tuning/caches.h"
#include "tuning/choice.h"

namespace exactgbm {
namespace {

Problem stepped_problem() {
  Problem problem = mixed_problem(9000, 6);
  for (size_t row = 0; row < problem.rows; ++row) {
    problem.g[row] += 1e6 * problem.h[row] * (problem.at(row, 0) > 0.1);
  }
  problem.by_row = true;
  return problem;
}

// The gain is the same at nearly every threshold of the sorted column, so most rows stay open.
Problem flat_problem() {
  Problem problem = mixed_problem(14000, 7);
  problem.cells.erase(problem.cells.begin(), problem.cells.end() - problem.rows);
  problem.levels.resize(1);
  const auto left_g = [&](size_t rows) { return std::sqrt(1.0 * rows * (problem.rows - rows)); };
  for (size_t row = 0; row < problem.rows; ++row) {
    problem.g[row] = left_g(row + 1) - left_g(row);
    problem.h[row] = 1;
  }
  return problem;
}

// One round with several outputs, whose gradients are the problem's, turned round by a row each.
Growth grow_outputs(const Problem& problem, size_t outputs, int threads) {
  std::vector<double> g, h, margins(outputs * problem.rows);
  for (size_t output = 0; output < outputs; ++output) {
    std::ranges::rotate_copy(problem.g, problem.g.begin() + output, std::back_inserter(g));
    h.insert(h.end(), problem.h.begin(), problem.h.end());
  }
  ThreadPool pool(threads);
  Peers alone;
  Columns columns(problem.table(), problem.levels, pool);
  GivenGradients gradients(g, h);
  return {Trainer(columns, pool, alone).boost({}, 0, margins, outputs, gradients), {}};
}

// The bits of trainings and predictions that between them meet every choice.
std::vector<uint64_t> bits_of_everything() {
  static const Problem mixed = mixed_problem(9000, 5, true), thin = partly_thin_problem(),
                       stepped = stepped_problem(), flat = flat_problem();
  const TreeParams constrained{.max_depth = 0,
                               .max_leaves = 12,
                               .subsample = 0.7,
                               .colsample_bytree = 0.7,
                               .monotone_constraints = {-1, 1, 1, 0, -1, 0, 0, 0}};
  std::vector<Tree> trees;
  const auto keep = [&](const Growth& growth) {
    trees.insert(trees.end(), growth.trees.begin(), growth.trees.end());
  };
  keep(grow(mixed, {}, 2));
  keep(grow(mixed, constrained, 5, 2));
  keep(grow(stepped, {.lambda = 0, .max_depth = 4}, 2));
  keep(grow(flat, {.lambda = 0, .max_depth = 1}, 2));
  Problem unweighted = mixed;
  std::ranges::fill(unweighted.h, 1);
  keep(grow(unweighted, {}, 2));
  keep(grow(thin, {}, 2));
  keep(grow(thin, {.split_search = SplitSearch::kEnumerate}, 2));
  keep(grow(thin, {.max_depth = 0, .max_leaves = 25, .grow_policy = GrowPolicy::kLossguide}, 2));
  keep(grow_outputs(stepped.slice(0, 2000), 3, 2));
  keep(grow_on_shards(mixed, {.max_depth = 3}, {0, 4000}).by_shard[1]);
  std::vector<uint64_t> bits = bits_of(trees);

  const Predictor predictor(
      {{std::make_shared<Tree>(trees[0]), std::make_shared<Tree>(trees[1])}, 8, 1, false});
  ThreadPool pool(1);
  for (size_t rows : {5, 500}) {
    std::vector<double> margins(rows);
    predictor.add_margins(mixed.slice(0, rows).table(), margins.data(), pool);
    for (double margin : margins) bits.push_back(std::bit_cast<uint64_t>(margin));
  }
  return bits;
}

// Each test is a process that has to work out the expected bits, so it takes several choices.
constexpr int kChoiceTests = 8;
class EveryChoice : public testing::TestWithParam<int> {};

TEST_P(EveryChoice, GivesTheSameBitsWithEitherAnswer) {
  const std::vector<uint64_t> expected = bits_of_everything();
  for (int choice = GetParam(); choice < static_cast<int>(Choice::kCount); choice += kChoiceTests) {
    SCOPED_TRACE("choice " + std::to_string(choice));
    size_t overruled = 0;
    for (bool answer : {false, true}) {
      const ForcedChoice forced(static_cast<Choice>(choice), answer);
      EXPECT_TRUE(bits_of_everything() == expected) << "with the answer " << answer;
      overruled += forced.overruled();
    }
    EXPECT_GT(overruled, 0u) << "nothing made this choice";
  }
}

INSTANTIATE_TEST_SUITE_P(CostModel, EveryChoice, testing::Range(0, kChoiceTests));

TEST(CostModel, AnyMixOfAnswersGivesTheSameBits) {
  const std::vector<uint64_t> expected = bits_of_everything();
  for (uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    std::deque<ForcedChoice> forced;
    for (int choice = 0; choice < static_cast<int>(Choice::kCount); ++choice) {
      const double draw = random.uniform();
      if (draw < 0.7) forced.emplace_back(static_cast<Choice>(choice), draw < 0.35);
    }
    EXPECT_TRUE(bits_of_everything() == expected) << "seed " << seed;
  }
}

TEST(CostModel, EvictsHistogramsOnlyWhenTheyTakeMuchMemory) {
  EXPECT_FALSE(CostModel(1, 1).evicts(100 << 20));
  EXPECT_TRUE(CostModel(1, 1).evicts(1000 << 20));
  const Problem problem = mixed_problem(2000, 1);
  EXPECT_EQ(grow(problem, {.max_depth = 3}).stats.evictions, 0u);
  const ForcedChoice evicting(Choice::kEvict, true);
  const Growth growth = grow(problem, {.max_depth = 3});
  EXPECT_EQ(growth.stats.evictions, growth.trees[0].nodes.size() / 2);
}

// Otherwise one shard would evict a histogram that another keeps.
TEST(CostModel, ShardsCountTheSameLentBytesWhateverTheirThreadsAndRoom) {
  const auto lent_bytes = [](const CostModel& costs, uint16_t bins) {
    Arena arena;
    HistogramStore store(arena, costs);
    const Window window{0, 0, bins, 0, true, true, 0, 0};
    store.take({&window, 1}, 0);
    return store.lent_bytes();
  };
  for (uint16_t bins = 10; bins < 20000; bins += bins / 2) {
    const size_t expected = lent_bytes(CostModel(2, 2), bins);
    EXPECT_EQ(lent_bytes(CostModel(16, 2), bins), expected) << bins;
    EXPECT_EQ(lent_bytes(CostModel(8, 2, {.threads = 100 << 20}), bins), expected) << bins;
  }
}

TEST(CostModel, TeamsOfSeveralThreadsGrowTheTreesOfOneThread) {
  const Problem problem = mixed_problem(9000, 2, true);
  const ForcedChoice side_by_side(Choice::kManyTeams, true);
  EXPECT_TRUE(bits_of(grow_outputs(problem, 3, 7).trees) ==
              bits_of(grow_outputs(problem, 3, 1).trees));
}

TEST(CostModel, KeepsRowBlocksFewSinceEveryNodePaysForEach) {
  const CostModel costs(2, 1);
  EXPECT_EQ(costs.row_blocks(3 * core_cache_bytes() / tuning::kHotBytesPerRow, false), 4u);
  EXPECT_EQ(costs.row_blocks(5'000'000, false), 16u);
  EXPECT_EQ(costs.row_blocks(200'000, true), 2u);
}

}  // namespace
}  // namespace exactgbm
