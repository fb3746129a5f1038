#include "grow/trainer.h"

#include <chrono>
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

void check_constraints(const TreeParams& params, const Columns& columns) {
  const std::vector<int>& directions = params.monotone_constraints;
  if (!directions.empty() && std::ssize(directions) != columns.features()) {
    refuse("monotone_constraints has ", directions.size(), " entries for ", columns.features(),
           " features");
  }
  for (FeatureIndex f = 0; f < std::ssize(directions); ++f) {
    if (directions[f] != 0 && columns[f].levels > 0) {
      refuse("monotone_constraints: feature ", f, " is categorical, so its values have no order");
    }
  }
  for (const std::vector<FeatureIndex>& group : params.interaction_constraints) {
    for (FeatureIndex f : group) {
      if (f < 0 || f >= columns.features())
        refuse("interaction_constraints: there is no feature ", f);
    }
  }
}

std::unique_ptr<Search> make_enumeration(Columns& columns, const Shard& shard) {
  shard.peers.require_alone(
      "split_search='enumerate' needs whole columns, so it cannot run on several workers");
  columns.sort_all(shard.pool);
  std::vector<FeatureIndex> features(shard.columns.features());
  std::iota(features.begin(), features.end(), 0);
  return std::make_unique<EnumerateSearch>(shard, features);
}

Trainer::Trainer(Columns& columns, ThreadPool& pool, Peers& peers, std::vector<RowRange> ranges)
    : columns_(columns),
      costs_(pool.threads(), peers.shards()),
      rows_(columns, costs_, pool, peers, std::move(ranges)) {
  if (columns.is_sparse()) peers.require_alone("sparse input cannot be trained on several workers");
}

Search& Trainer::search_for(SplitSearch kind) {
  if (!search_ || kind != search_kind_) {
    search_ =
        kind == SplitSearch::kEnumerate
            ? make_enumeration(columns_, shard_)
            : std::make_unique<BoundedSearch>(shard_, columns_.codes(shard_.pool, shard_.peers));
    search_kind_ = kind;
  }
  return *search_;
}

std::vector<Tree> Trainer::boost(const TreeParams& params, int round, std::span<double> margins,
                                 size_t outputs, Objective& objective) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  shard_.pool.use_helpers(costs_.uses_helpers());
  std::vector<Tree> trees = add_trees(params, round, margins, outputs, objective);
  shard_.pool.use_helpers(true);
  costs_.record_round(std::chrono::duration<double>(Clock::now() - start).count());
  return trees;
}

std::vector<Tree> Trainer::add_trees(const TreeParams& params, int round, std::span<double> margins,
                                     size_t outputs, Objective& objective) {
  check_constraints(params, shard_.columns);
  objective.join(shard_.peers);
  const bool refits = objective.refits_leaves();
  if (refits) shard_.peers.require_alone("refitted leaves cannot be trained on several workers");
  Search& search = search_for(params.split_search);
  const size_t rows = shard_.columns.rows();
  const std::span<GradientPair> gradients(gradients_.reserve(margins.size()), margins.size());
  const std::vector<double> factors =
      objective.steady_gradients(margins, gradients, shard_.pool, shard_.peers);

  std::vector<Tree> trees;
  for (size_t output = 0; output < outputs; ++output) {
    const std::span<double> own_margins = margins.subspan(output * rows, rows);
    const std::span<GradientPair> own_gradients = gradients.subspan(output * rows, rows);
    const GradientGrid grid =
        move_onto_grid(own_gradients, params.lambda, shard_.pool, shard_.peers);
    // Parallel trees all start from the margins before the round.
    std::vector<double> kept_margins;
    if (refits && params.num_parallel_tree > 1)
      kept_margins.assign(own_margins.begin(), own_margins.end());
    for (int parallel = 0; parallel < params.num_parallel_tree; ++parallel) {
      const TreeDraws draws(params.seed, round, output, parallel);
      TreeRules rules(params, grid, draws, shard_.columns.features());
      GrownTree grown = Grower(rows_, search, rules).grow(own_gradients.data());
      grown.tree.output = output;
      if (refits) {
        refit_weights(grown, objective, kept_margins.empty() ? own_margins : kept_margins,
                      factors[output], params, shard_);
      }
      shrink(grown.tree, params);
      rows_.add_tree(grown.tree, grown.grown_as, own_margins);
      trees.push_back(std::move(grown.tree));
    }
  }
  return trees;
}

}  // namespace exactgbm
