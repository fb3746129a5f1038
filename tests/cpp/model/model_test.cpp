#include <numeric>
#include <thread>

#include "grow/replay.h"
#include "model/plain_predict.h"
#include "model/predictor.h"
#include "model/shap.h"
#include "support/problems.h"

namespace exactgbm {
namespace {

Ensemble ensemble_for(const Problem& problem, int max_depth) {
  Forest forest(problem.levels.size(), 1);
  forest.append(grow(problem, {.max_depth = max_depth, .colsample_bynode = 0.5}, 1, 5).trees);
  return forest.all();
}

std::vector<double> plain_margins(const Ensemble& ensemble, const Table& table) {
  ThreadPool pool(1);
  std::vector<double> margins(table.rows);
  add_margins_plainly(ensemble, table, margins.data(), pool);
  return margins;
}

// A problem's cells without the zeros.
struct SparseRows {
  explicit SparseRows(const Problem& problem) : features(problem.levels.size()) {
    for (size_t row = 0; row < problem.rows; ++row) {
      for (FeatureIndex f = 0; f < features; ++f) {
        if (problem.at(row, f) == 0) continue;
        values.push_back(problem.at(row, f));
        entry_features.push_back(f);
      }
      row_starts.push_back(values.size());
    }
  }

  Table table() const {
    return {.rows = row_starts.size() - 1,
            .features = features,
            .values = {values.data(), true},
            .row_starts = row_starts.data(),
            .entry_features = entry_features.data()};
  }

  FeatureIndex features;
  std::vector<double> values;
  std::vector<FeatureIndex> entry_features;
  std::vector<int64_t> row_starts{0};
};

template <class Task>
void on_threads(int count, const Task& task) {
  std::vector<std::thread> threads;
  for (int index = 0; index < count; ++index) threads.emplace_back(task, index);
  for (std::thread& thread : threads) thread.join();
}

TEST(Predictor, GivesThePlainMarginsToEightThreadsAtOnce) {
  const Problem problem = mixed_problem(3001, 12, true);
  const SparseRows sparse(problem);
  for (int depth : {3, 12}) {
    const Ensemble ensemble = ensemble_for(problem, depth);
    const std::vector<double> expected = plain_margins(ensemble, problem.table());
    for_each_simd([&] {
      const Predictor predictor(ensemble);
      on_threads(8, [&](int index) {
        const auto method = index % 2 ? PredictMethod::kCodes : PredictMethod::kWalk;
        const Table table = index % 4 == 3 ? sparse.table() : problem.table();
        ThreadPool pool(2);
        std::vector<double> margins(problem.rows);
        predictor.add_margins(table, margins.data(), pool, method);
        EXPECT_TRUE(margins == expected) << "thread " << index;
      });
    });
  }
}

TEST(Shap, ValuesAndInteractionsSumToTheMargin) {
  const Problem problem = mixed_problem(1000, 13, true), few = problem.slice(0, 77);
  const Ensemble ensemble = ensemble_for(problem, 7);
  const std::vector<double> expected = plain_margins(ensemble, few.table());
  ThreadPool pool(3);
  for_each_simd([&] {
    for (ShapOrder order : {ShapOrder::kFeatures, ShapOrder::kPairs}) {
      const size_t side = few.levels.size() + 1;
      const size_t cells = order == ShapOrder::kPairs ? side * side : side;
      std::vector<double> values(few.rows * cells);
      explain(ensemble, few.table(), order, values.data(), pool);
      for (size_t row = 0; row < few.rows; ++row) {
        const double* own = values.data() + row * cells;
        EXPECT_NEAR(std::accumulate(own, own + cells, 0.0), expected[row], 1e-10);
      }
    }
  });
}

TEST(Columns, ServeSeveralTrainingsAtOnceDenseOrSparse) {
  Problem problem = mixed_problem(6000, 14, true);
  for (size_t row = 0; row < problem.rows; ++row) {
    if (row % 9) problem.cells[row] = problem.cells[problem.rows + row] = 0;
  }
  const std::vector<uint64_t> expected = bits_of(grow(problem, {}).trees);
  const SparseRows sparse(problem);
  for (const Table& table : {problem.table(), sparse.table()}) {
    ThreadPool first_pool(2);
    Columns columns(table, problem.levels, first_pool);
    on_threads(4, [&](int index) {
      ThreadPool pool(2);
      Peers alone;
      GivenGradients gradients(problem.g, problem.h);
      std::vector<double> margins(problem.rows);
      const auto search = index % 2 ? SplitSearch::kEnumerate : SplitSearch::kBounded;
      Trainer trainer(columns, pool, alone);
      const auto trees = trainer.boost({.split_search = search}, 0, margins, 1, gradients);
      EXPECT_TRUE(bits_of(trees) == expected) << "thread " << index;
    });
  }
}

TEST(Replayer, FindsNoBetterSplitThanTheGrowerDid) {
  const Problem problem = mixed_problem(3000, 15, true);
  const TreeParams params{.subsample = 0.7};
  const Tree tree = grow(problem, params).trees[0];
  std::vector<GradientPair> gradients;
  for (size_t row = 0; row < problem.rows; ++row) {
    gradients.push_back({problem.g[row], problem.h[row]});
  }
  ThreadPool pool(2);
  Columns columns(problem.table(), problem.levels, pool);
  const TreeDraws draws(params.seed, 0, 0, 0);
  const NodeGains gains = Replayer(columns, pool).audit({tree, params, draws, gradients});
  EXPECT_GT(gains.own[0], 0);
  EXPECT_EQ(gains.own, gains.best);
}

}  // namespace
}  // namespace exactgbm
