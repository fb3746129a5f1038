#include <map>

#include "model/predictor.h"
#include "objective/catalog.h"
#include "objective/metric.h"
#include "support/problems.h"

namespace exactgbm {
namespace {

// Labels in the objective's domain that follow the problem's gradients.
Targets targets_for(const std::string& objective, const Problem& problem) {
  Targets targets;
  targets.rows = problem.rows;
  const bool ranks = objective.starts_with("rank:");
  const bool binary = ranks || objective.starts_with("binary:") || objective == "reg:logistic";
  std::vector<double> label, lower, upper;
  for (double g : problem.g) {
    const double positive = 0.25 + g * g;
    if (objective == "survival:aft") {
      lower.push_back(positive);
      upper.push_back(g < 0 ? INFINITY : 2 * positive);
    } else if (objective.starts_with("multi:")) {
      label.push_back((g > 0) + (g > 1));
    } else {
      label.push_back(binary ? g > 1 : positive);
    }
  }
  targets.label = label, targets.lower = lower, targets.upper = upper;
  targets.columns = !label.empty();
  if (!ranks) targets.weight = problem.h;
  for (size_t row = 0; ranks && row <= problem.rows; row += 20) targets.group_starts.push_back(row);
  return targets;
}

// Of the trees, their margins and their score.
uint64_t digest_of(const std::string& objective, const Problem& problem, Columns& columns) {
  ThreadPool pool(2);
  Peers alone;
  LossParams settings;
  if (objective.starts_with("multi:")) settings.num_class = 3;
  settings.quantile_alpha = settings.expectile_alpha = {0.2, 0.9};
  const Targets targets = targets_for(objective, problem);
  const std::unique_ptr<Loss> loss = make_loss(objective, settings, targets);
  loss->join(alone);
  std::vector<double> margins;
  for (double intercept : loss->intercepts({pool, alone})) {
    margins.insert(margins.end(), problem.rows, intercept);
  }

  std::vector<double> predicted = margins;
  Trainer trainer(columns, pool, alone);
  Forest forest(columns.features(), loss->outputs());
  const TreeParams params{.max_depth = 4, .subsample = 0.8, .colsample_bynode = 0.8};
  std::vector<uint64_t> words;
  for (int round = 0; round < 3; ++round) {
    const std::vector<Tree> trees = trainer.boost(params, round, margins, loss->outputs(), *loss);
    EXPECT_GT(trees[0].nodes.size(), 3u);
    std::ranges::copy(bits_of(trees), std::back_inserter(words));
    forest.append(trees);
  }
  Predictor(forest.all()).add_margins(problem.table(), predicted.data(), pool);
  EXPECT_TRUE(predicted == margins);

  const RowBlock block{margins.data(), problem.rows, loss->outputs(), problem.rows};
  const auto metric =
      make_metric(default_metric(objective, settings), objective, settings, targets);
  predicted.push_back(metric->evaluate(block, {pool, alone}));
  for (double number : predicted) words.push_back(std::bit_cast<uint64_t>(number));
  uint64_t digest = 0;
  for (uint64_t word : words) digest = Draws(digest).at(word);
  return digest;
}

// The digests come from x86-64, and `make aarch64` checks them there. They may change only with a
// deliberate change to what an objective or a split means.
TEST(Digest, EveryObjectiveGivesTheSameBitsOnEveryMachine) {
  const std::map<std::string, uint64_t> pinned = {
      {"binary:hinge", 0x876a0e54acd1344a},
      {"binary:logistic", 0x212da269b71d8dfc},
      {"binary:logitraw", 0x212da269b71d8dfc},
      {"count:poisson", 0x080dff4e0fce8d0b},
      {"multi:softmax", 0x2cc8809687feb3c2},
      {"multi:softprob", 0x2cc8809687feb3c2},
      {"rank:map", 0x01239fb6f23ca513},
      {"rank:ndcg", 0xd9194e2cfb429a3e},
      {"rank:pairwise", 0xa5c8737b26fbe742},
      {"reg:absoluteerror", 0x27a0e91c401fcca7},
      {"reg:expectileerror", 0xe3e15d279ab50475},
      {"reg:gamma", 0x5a363464a253f3da},
      {"reg:logistic", 0xcf478272ff302908},
      {"reg:pseudohubererror", 0x75438eebd80097b8},
      {"reg:quantileerror", 0xbb10ba40f32840ea},
      {"reg:squarederror", 0x90bc56b128757ac2},
      {"reg:squaredlogerror", 0x817e5e28a6462e8b},
      {"reg:tweedie", 0xee959a3bbe0a371c},
      {"survival:aft", 0xef6f14d5a6d49479},
      {"survival:cox", 0x29c03a5122451fc6},
  };
  const Problem problem = mixed_problem(3000, 11, true);
  ThreadPool pool(2);
  Columns columns(problem.table(), problem.levels, pool);
  for_each_simd([&] {
    std::map<std::string, uint64_t> found;
    for (const std::string& objective : objective_names()) {
      SCOPED_TRACE(objective);
      found[objective] = digest_of(objective, problem, columns);
    }
    EXPECT_EQ(found, pinned);
  });
}

}  // namespace
}  // namespace exactgbm
