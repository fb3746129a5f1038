#include <numeric>

#include "split/enumerate/node_tags.h"
#include "support/problems.h"

namespace exactgbm {
namespace {

// (12) by its textbook form, from every value of every feature.
double best_gain(const Problem& problem, const std::vector<size_t>& rows,
                 const TreeParams& params) {
  const auto score = [&](double g, double h) { return g * g / (h + params.lambda); };
  double best = 0;
  for (size_t f = 0; f < problem.levels.size(); ++f) {
    for (size_t pivot : rows) {
      for (bool missing_left : {false, true}) {
        double g[2] = {}, h[2] = {};
        for (size_t row : rows) {
          const double x = problem.at(row, f);
          const bool left = std::isnan(x) ? missing_left : x < problem.at(pivot, f);
          g[left] += problem.g[row];
          h[left] += problem.h[row];
        }
        if (std::min(h[0], h[1]) < params.min_child_weight) continue;
        const double gain = score(g[0], h[0]) + score(g[1], h[1]) - score(g[0] + g[1], h[0] + h[1]);
        best = std::max(best, gain / 2 - params.gamma);
      }
    }
  }
  return best;
}

void check_node(const Problem& problem, const TreeParams& params, const Tree& tree, NodeIndex index,
                const std::vector<size_t>& rows) {
  const Node& node = tree.nodes[index];
  EXPECT_NEAR(node.gain, best_gain(problem, rows, params), 1e-10);
  double g = 0, h = 0;
  std::vector<size_t> sides[2];
  for (size_t row : rows) {
    g += problem.g[row];
    h += problem.h[row];
    if (!node.is_leaf()) sides[!tree.goes_left(node, problem.at(row, node.feature))].push_back(row);
  }
  EXPECT_NEAR(node.value, params.eta * -g / (h + params.lambda), 1e-11);
  if (node.is_leaf()) return;
  for (int side : {0, 1}) check_node(problem, params, tree, node.left + side, sides[side]);
}

void check_tree(const Problem& problem, const TreeParams& params) {
  const Tree tree = grow(problem, params).trees[0];
  std::vector<size_t> rows(problem.rows);
  std::iota(rows.begin(), rows.end(), 0);
  EXPECT_GT(tree.nodes.size(), 15u);
  check_node(problem, params, tree, 0, rows);
}

TEST(Enumeration, FindsWhatABruteForceFindsAtEveryNode) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    const Problem problem = mixed_problem(250, seed);
    const TreeParams params{.gamma = 0.2 * seed,
                            .lambda = 1.0 * (seed % 3),
                            .min_child_weight = 2.5,
                            .max_depth = 0,
                            .split_search = SplitSearch::kEnumerate};
    check_tree(problem, params);
  }
}

TEST(Enumeration, FindsWhatABruteForceFindsAmongLongRunsOfTies) {
  Problem problem = mixed_problem(500, 7);
  for (double& cell : problem.cells) cell = std::clamp(std::round(cell), -1.0, 1.0);
  const TreeParams params{.max_depth = 0, .split_search = SplitSearch::kEnumerate};
  check_tree(problem, params);
}

SearchStats expect_same_as_enumeration(const Problem& problem, TreeParams params) {
  params.split_search = SplitSearch::kEnumerate;
  const std::vector<uint64_t> expected = bits_of(grow(problem, params, 2, 3).trees);
  params.split_search = SplitSearch::kBounded;
  SearchStats stats;
  int threads = 1;
  for_each_simd([&] {
    const Growth bounded = grow(problem, params, threads, 3);
    EXPECT_TRUE(bits_of(bounded.trees) == expected);
    stats = bounded.stats;
    threads += 3;
  });
  return stats;
}

TEST(BoundedSearch, PrunesMostBinsAndGrowsTheTreesOfTheEnumeration) {
  const Problem problem = mixed_problem(20000, 5, true);
  for (const TreeParams& params : {
           TreeParams{},
           TreeParams{.lambda = 0, .min_child_weight = 0, .max_depth = 10},
           TreeParams{
               .alpha = 2, .subsample = 0.5, .colsample_bytree = 0.7, .colsample_bynode = 0.7},
           TreeParams{.max_depth = 0,
                      .max_leaves = 20,
                      .grow_policy = GrowPolicy::kLossguide,
                      .monotone_constraints = {-1, 1, 1, 0, -1, 0, 0, 0}},
       }) {
    const SearchStats stats = expect_same_as_enumeration(problem, params);
    EXPECT_GT(stats.bins_refined, 0u);
    EXPECT_GT(stats.bins_pruned, 2 * stats.bins_refined);
  }
}

TEST(BoundedSearch, GrowsTheSameTreesWhereAThreadHasSeveralBlocks) {
  const Problem problem = mixed_problem(132000, 8, true);
  TreeParams params{.max_depth = 3, .subsample = 0.8};
  const std::vector<uint64_t> bounded = bits_of(grow(problem, params, 2).trees);
  params.split_search = SplitSearch::kEnumerate;
  EXPECT_TRUE(bounded == bits_of(grow(problem, params, 3).trees));
}

TEST(BoundedSearch, GrowsTheSameTreesOnManyThreads) {
  const Problem problem = mixed_problem(70000, 9, true);
  const TreeParams params{.max_depth = 4};
  const std::vector<uint64_t> expected = bits_of(grow(problem, params).trees);
  for (int threads : {16, 64}) {
    EXPECT_TRUE(bits_of(grow(problem, params, threads).trees) == expected) << threads;
  }
}

TEST(BoundedSearch, RefillsWhereTheMeanDwarfsTheSpread) {
  Problem problem = mixed_problem(20000, 6);
  for (size_t row = 0; row < problem.rows; ++row) {
    problem.g[row] += 1e6 * problem.h[row] * (problem.at(row, 0) > 0.1);
  }
  const SearchStats stats = expect_same_as_enumeration(problem, {.lambda = 0});
  EXPECT_GT(stats.refills, 0u);
  EXPECT_GT(stats.bins_pruned, 2 * stats.bins_refined);
}

TEST(BoundedSearch, FindsThresholdsAmongValuesOfEveryMagnitude) {
  Problem problem = mixed_problem(12000, 3);
  for (size_t row = 0; row < problem.rows; ++row) {
    double &a = problem.cells[row], &b = problem.cells[3 * problem.rows + row];
    a = std::fabs(a) > 2.2 ? a * INFINITY : std::copysign(std::exp2(900 * std::fabs(a) - 1000), a);
    b = std::round(b * 150) * 0x1p-1074;
  }
  expect_same_as_enumeration(problem, {});
}

TEST(BoundedSearch, FillsBundlesOfColumnsWithMissingAndConstantValues) {
  Problem problem = mixed_problem(20000, 4, true);
  Random random(1);
  for (size_t row = 0; row < problem.rows; ++row) {
    const auto cell = [&](size_t f) -> double& { return problem.cells[f * problem.rows + row]; };
    cell(0) = cell(0) > 0.3;
    cell(2) = std::round(cell(2));
    cell(3) = NAN;
    cell(4) = random.uniform() < 0.5 ? NAN : 1;
    cell(5) = 2;
    problem.g[row] += 0.3 * std::isnan(cell(4));
  }
  expect_same_as_enumeration(problem, {.max_depth = 8});
  expect_same_as_enumeration(problem, {.colsample_bytree = 0.5});
}

TEST(NodeTags, KeepTheirValuesWhenTheyOutgrowAByte) {
  constexpr RowIndex kTagged = 600;
  NodeTags tags(kTagged);
  std::vector<RowIndex> all(kTagged);
  std::iota(all.begin(), all.end(), 0);
  for (int tree = 0; tree < 2; ++tree) {
    tags.begin_tree();
    tags.set(std::span(all), kRootTag);
    for (RowIndex row = 1; row < kTagged; ++row) tags.set(std::span(&row, 1), tags.next_tag());
    for (RowIndex row = 0; row < kTagged; ++row)
      ASSERT_EQ(tags.visit([&](const auto* tag) { return Tag{tag[row]}; }), kRootTag + row);
    EXPECT_EQ(tags.count(), kRootTag + kTagged);
  }
}

TEST(BoundedSearch, GrowsAChainOfTenThousandSplits) {
  Problem problem{10001, {}, {0}, {}, std::vector<double>(10001, 1)};
  for (size_t row = 0; row < problem.rows; ++row) {
    problem.cells.push_back(row);
    problem.g.push_back(row % 2 ? 1 : -1);
  }
  const Tree tree = grow(problem, {.lambda = 0, .max_depth = 0}).trees[0];
  std::vector<int> depths(tree.nodes.size());
  for (size_t index = 0; index < tree.nodes.size(); ++index) {
    const Node& node = tree.nodes[index];
    if (!node.is_leaf()) depths[node.left] = depths[node.left + 1] = depths[index] + 1;
  }
  EXPECT_EQ(depths.back(), 10000);
}

}  // namespace
}  // namespace exactgbm
