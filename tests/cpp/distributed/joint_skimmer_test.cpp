#include "support/shards.h"
#include "tuning/choice.h"

namespace exactgbm {
namespace {

JointGrowth grow_skimming(bool jointly, const Problem& problem, const TreeParams& params,
                          const std::vector<size_t>& starts) {
  const ForcedChoice skimming(Choice::kSkimJointly, jointly);
  return grow_on_shards(problem, params, starts);
}

// The last column is sorted, so the shards occupy different bins of it. Only the last shard has
// missing values in the first, and their presence is the best split.
TEST(JointSkimmer, GrowsTheTreesOfEnumerationFromShardsThatAreUnalike) {
  Problem problem = mixed_problem(9000, 3);
  for (size_t row = 8000; row < problem.rows; row += 2) {
    problem.cells[row] = NAN;
    problem.g[row] += 9;
  }
  for (TreeParams params :
       {TreeParams{.max_depth = 7}, TreeParams{.max_depth = 5, .colsample_bynode = 0.4},
        TreeParams{.alpha = 1, .monotone_constraints = {1, 0, -1, 0, 1, -1}}}) {
    params.split_search = SplitSearch::kEnumerate;
    const std::vector<uint64_t> expected = bits_of(grow(problem, params, 1, 3).trees);
    params.split_search = SplitSearch::kBounded;
    for (const bool jointly : {false, true}) {
      for (const Growth& growth : grow_skimming(jointly, problem, params, {0, 30, 7000}).by_shard)
        EXPECT_TRUE(bits_of(growth.trees) == expected) << "jointly: " << jointly;
    }
  }
}

TEST(JointSkimmer, SendsFewerBytes) {
  const Problem problem = mixed_problem(60000, 4);
  const ForcedChoice fine(Choice::kFineBins, true);
  const auto bytes = [&](bool jointly) {
    return grow_skimming(jointly, problem, {.max_depth = 3}, {0, 30000}).summed_bytes;
  };
  EXPECT_LT(bytes(true), 0.6 * bytes(false));
}

// A window that ended with a group would give refills coarser bins, and leave more rows open.
TEST(JointSkimmer, FindsTheSameOccupiedBinsAsAScanOfAllTheSums) {
  const Problem problem = mixed_problem(20000, 5);
  const ForcedChoice skimming(Choice::kSkim, true), refilling(Choice::kRefill, true);
  const auto stats = [&](bool jointly) {
    return grow_skimming(jointly, problem, {.colsample_bynode = 0.7}, {0, 5000}).by_shard[0].stats;
  };
  const SearchStats plain = stats(false), joint = stats(true);
  EXPECT_EQ(joint.bins_pruned, plain.bins_pruned);
  EXPECT_EQ(joint.bins_refined, plain.bins_refined);
  EXPECT_EQ(joint.rows_refined, plain.rows_refined);
}

}  // namespace
}  // namespace exactgbm
