#include "grow/trainer.h"

#include <chrono>
#include <iterator>

#include "runtime/errors.h"
#include "runtime/simulation.h"

namespace exactgbm {
namespace {

// Measured in H.
std::vector<double> split_rows_by_feature(std::span<const Tree> trees, FeatureIndex features) {
  std::vector<double> covers(features);
  for (const Tree& tree : trees) {
    for (const Node& node : tree.nodes) {
      if (!node.is_leaf()) covers[node.feature] += node.cover / tree.nodes[0].cover;
    }
  }
  return covers;
}

}  // namespace

void check_constraints(const TreeParams& params, const Columns& columns) {
  if (!params.feature_weights.empty() && std::ssize(params.feature_weights) != columns.features()) {
    refuse("feature_weights has ", params.feature_weights.size(), " entries for ",
           columns.features(), " features");
  }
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

Trainer::Trainer(Columns& columns, ThreadPool& pool, Peers& peers, std::vector<RowRange> ranges)
    : columns_(columns),
      pool_(pool),
      peers_(peers),
      costs_(pool.threads(), peers.shards()),
      has_room_for_bins_(columns.has_room_for_bins()),
      whole_team_(columns, columns.memory_limits(), pool, peers, std::move(ranges)) {}

std::vector<Tree> Trainer::boost(const TreeParams& params, int round, std::span<double> margins,
                                 size_t outputs, Objective& objective) {
  if (params.split_search == SplitSearch::kBounded && !has_room_for_bins_) {
    TreeParams enumerating = params;
    enumerating.split_search = SplitSearch::kEnumerate;
    return boost(enumerating, round, margins, outputs, objective);
  }
  check_constraints(params, columns_);
  objective.join(peers_);
  std::optional<std::vector<Tree>> first_trees;
  if (params.split_search == SplitSearch::kBounded && !codes_) {
    codes_ = columns_.codes(pool_, peers_, [&](const std::shared_ptr<const Codes>& codes) {
      // Other trainings would wait for a whole forest, which is also too late to gain.
      if (params.num_parallel_tree > 1) return split_rows_by_feature({}, columns_.features());
      codes_ = codes;
      first_trees = add_timed_trees(params, round, margins, outputs, objective);
      gradients_ = {};  // makes room for the rest of the preparation
      return split_rows_by_feature(*first_trees, columns_.features());
    });
  }
  return first_trees ? std::move(*first_trees)
                     : add_timed_trees(params, round, margins, outputs, objective);
}

std::vector<Tree> Trainer::add_timed_trees(const TreeParams& params, int round,
                                           std::span<double> margins, size_t outputs,
                                           Objective& objective) {
  whole_team_.prepare(params.split_search, codes_);
  const auto start = simulated_now();
  pool_.use_helpers(costs_.uses_helpers());
  std::vector<Tree> trees = add_trees(params, round, margins, outputs, objective);
  pool_.use_helpers(true);
  costs_.record_round(std::chrono::duration<double>(simulated_now() - start).count());
  return trees;
}

std::vector<Tree> Trainer::add_trees(const TreeParams& params, int round, std::span<double> margins,
                                     size_t outputs, Objective& objective) {
  if (gradients_.size() != margins.size()) gradients_ = Buffer<GradientPair>(margins.size());
  const std::span<GradientPair> gradients = gradients_.span();
  const std::vector<double> factors = objective.steady_gradients(margins, gradients, pool_, peers_);
  std::vector<std::vector<Tree>> by_output(outputs);
  share_out(outputs, [&](size_t output, Team& team) {
    by_output[output] = team.add_trees(
        {params, codes_, objective, round, output, margins.subspan(output * rows(), rows()),
         gradients.subspan(output * rows(), rows()), factors.empty() ? 1 : factors[output]});
  });
  std::vector<Tree> trees;
  for (std::vector<Tree>& some : by_output) std::ranges::move(some, std::back_inserter(trees));
  return trees;
}

// Where one tree cannot fill the machine, small teams take an output each.
void Trainer::share_out(size_t outputs, const std::function<void(size_t, Team&)>& grow) {
  const size_t teams = costs_.teams(outputs, columns_.table().stored_cells());
  if (teams == 1) {
    for (size_t output = 0; output < outputs; ++output) grow(output, whole_team_);
    return;
  }
  while (small_teams_.size() < teams) {
    small_teams_.emplace_back(columns_, pool_.threads() / teams, teams);
  }
  pool_.run_on(teams, outputs, [&](size_t output, int thread) {
    SmallTeam& small = small_teams_[thread];
    small.pool.use_helpers(pool_.active_threads() > 1);
    grow(output, small.team);
  });
}

SearchStats Trainer::stats() const {
  SearchStats stats = whole_team_.stats();
  for (const SmallTeam& small : small_teams_) stats += small.team.stats();
  return stats;
}

}  // namespace exactgbm
