#include "grow/team.h"

#include <cmath>
#include <numeric>

#include "grow/refit.h"
#include "runtime/errors.h"
#include "split/bounded/bounded.h"

namespace exactgbm {
namespace {

void shrink(Tree& tree, const TreeParams& params) {
  for (Node& node : tree.nodes) {
    node.value = node.value * params.eta / params.num_parallel_tree + 0.0;
    if (!std::isfinite(node.value)) {
      refuse("a leaf's value overflows, because its hessians are tiny next to its gradients; ",
             "raise lambda, or set max_delta_step");
    }
  }
}

}  // namespace

std::unique_ptr<Search> make_enumeration(Columns& columns, const Shard& shard) {
  shard.peers.require_alone(
      "split_search='enumerate' needs whole columns, so it cannot run on several workers");
  columns.sort_all(shard.pool);
  std::vector<FeatureIndex> features(shard.columns.features());
  std::iota(features.begin(), features.end(), 0);
  return std::make_unique<EnumerateSearch>(shard, features);
}

Team::Team(Columns& columns, MemoryLimits limits, ThreadPool& pool, Peers& peers,
           std::vector<RowRange> ranges)
    : columns_(columns),
      costs_(pool.threads(), peers.shards(), limits),
      rows_(columns, costs_, pool, peers, std::move(ranges)) {}

void Team::prepare(SplitSearch kind, const std::shared_ptr<const Codes>& codes) {
  rows_.use_codes(kind == SplitSearch::kBounded ? codes.get() : nullptr, arena_);
  if (search_ && kind == search_kind_) return;
  grower_.reset();
  search_.reset();
  search_ = kind == SplitSearch::kEnumerate
                ? make_enumeration(columns_, shard_)
                : std::make_unique<BoundedSearch>(shard_, codes, arena_);
  grower_.emplace(rows_, *search_);
  search_kind_ = kind;
}

std::vector<Tree> Team::add_trees(const OutputRound& task) {
  const TreeParams& params = task.params;
  prepare(params.split_search, task.codes);
  const std::vector<TableCopy::Held> held = columns_.hold_copy();
  rows_.use_held(held);
  std::vector<GradientPair> kept_gradients;  // for each tree to weigh in its own way
  if (params.samples_by_gradient() && params.num_parallel_tree > 1) {
    kept_gradients.assign(task.gradients.begin(), task.gradients.end());
  }
  GradientGrid grid;
  const bool refits = task.objective.refits_leaves();
  // Parallel trees all start from the margins before the round.
  std::vector<double> kept_margins;
  if (refits && params.num_parallel_tree > 1) {
    kept_margins.assign(task.margins.begin(), task.margins.end());
  }
  std::vector<Tree> trees;
  for (int parallel = 0; parallel < params.num_parallel_tree; ++parallel) {
    arena_.clear();
    const TreeDraws draws(params.seed, task.round, task.output, parallel);
    if (parallel == 0 || params.samples_by_gradient()) {
      std::ranges::copy(kept_gradients, task.gradients.begin());
      grid = rows_.prepare(task.gradients, params, draws);
    }
    TreeRules rules(params, grid, draws, columns_.features());
    GrownTree grown = grower_->grow(rules, task.gradients.data());
    grown.tree.output = task.output;
    if (refits) {
      refit_weights(grown, task.objective, kept_margins.empty() ? task.margins : kept_margins,
                    task.factor, params, shard_);
    }
    shrink(grown.tree, params);
    rows_.add_tree(grown, task.margins, arena_);
    trees.push_back(std::move(grown.tree));
  }
  return trees;
}

}  // namespace exactgbm
