#include "objective/lambdamart.h"

#include <algorithm>

#include "objective/formulas.h"
#include "objective/ranked_pairs.h"
#include "runtime/errors.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// A pair's weight is divided by this plus the gap between its margins, as in XGBoost.
constexpr double kLeastGap = 0.01;
// Sampled pairs have a bias in this many positions, and a smaller bias than this is not used.
constexpr size_t kSampledPositions = 32;
constexpr double kLeastBias = 1e-16;

}  // namespace

// One query's state, by position in its ranking.
struct LambdaMartLoss::Scratch {
  std::vector<RankedRow> ranked;
  std::vector<GradientPair> pairs;
  // Over the relevant rows above each position: their count, and the sum of 1 / rank.
  std::vector<double> hits, reciprocals;
  Pacer pacer;

  void count_hits() {
    hits.assign(1, 0);
    reciprocals.assign(1, 0);
    for (size_t i = 0; i < ranked.size(); ++i) {
      hits.push_back(hits[i] + ranked[i].label);
      reciprocals.push_back(reciprocals[i] + ranked[i].label / (i + 1));
    }
  }
};

struct LambdaMartLoss::Pair {
  size_t better, worse;  // by label; these are places in the ranking
  double lead, weight;   // of the better one's margin, and of the pair's loss
  // Their entries in `bias_`, if both have one.
  bool is_biased;
  size_t better_bias, worse_bias;
};

LambdaMartLoss::LambdaMartLoss(std::string name, Targets targets, const LossParams& params,
                               Ranking ranking)
    : Loss(std::move(name), std::move(targets)), ranking_(ranking), params_(params) {
  check_ranking_targets(targets_, ranking, name_, params.ndcg_exp_gain);
  const size_t cutoff = params.samples_pairs() ? SIZE_MAX : params.lambdarank_num_pair_per_sample;
  if (ranking == Ranking::kNdcg) dcg_ = Dcg(targets_, cutoff, params.ndcg_exp_gain);
}

void LambdaMartLoss::join(Peers& peers) {
  if (joined_) return;
  require_whole_queries(targets_, peers, name_);
  std::vector<ExactSum> sums(2);
  for (size_t query = 0; query < targets_.queries(); ++query) {
    sums[0].add(counts(targets_, query) ? targets_.weight_of(query) : 0);
    sums[1].add(counts(targets_, query));
  }
  const std::vector<double> all = totals(std::move(sums), peers);
  mean_weight_ = WeightedSum{all[0], all[1]}.mean(name_);
  if (params_.lambdarank_unbiased) {
    int64_t longest = 1;
    for (size_t query = 0; query < targets_.queries(); ++query) {
      longest = std::max(longest, targets_.group_starts[query + 1] - targets_.group_starts[query]);
    }
    longest = std::ranges::max(peers.concatenate(std::vector{longest}));
    const size_t most =
        params_.samples_pairs() ? kSampledPositions : params_.lambdarank_num_pair_per_sample;
    bias_.assign(2 * std::min<size_t>(longest, most), 1);
  }
  joined_ = true;
}

// Only the gaps between margins matter.
std::vector<double> LambdaMartLoss::intercepts(Workers) const { return {0}; }

double LambdaMartLoss::total(std::span<const double>, Workers) const {
  refuse(name_, " has no loss to report: its gradients are not the derivatives of one");
}

void LambdaMartLoss::differentiate(const double* margins, GradientPair* pairs,
                                   ThreadPool& pool) const {
  if (!joined_) throw std::logic_error("a ranking objective must be joined before it is used");
  pool.run_ranges(targets_.queries(), tuning::kQueryGrain, [&](size_t begin, size_t end, int) {
    std::fill(pairs + targets_.group_starts[begin], pairs + targets_.group_starts[end],
              GradientPair{});
    Scratch scratch;
    for (size_t query = begin; query < end; ++query) {
      if (counts(targets_, query)) differentiate_query(query, margins, scratch, pairs);
    }
  });
}

// The size of the metric's change if two positions with different labels traded rows.
double LambdaMartLoss::swap_change(size_t query, const Scratch& scratch, size_t upper,
                                   size_t lower) const {
  if (ranking_ == Ranking::kPairwise) return 1;
  if (ranking_ == Ranking::kNdcg) {
    const double a = scratch.ranked[upper].label, b = scratch.ranked[lower].label;
    const double gain = params_.ndcg_exp_gain ? Dcg::gain(a) - Dcg::gain(b) : a - b;
    return math::abs(gain) * (dcg_.discount(upper) - dcg_.discount(lower)) / dcg_.ideal(query);
  }
  // The relevant row's precision up there, less that down here, and one more hit for those between.
  const double own =
      (scratch.hits[upper] + 1) / (upper + 1) - scratch.hits[lower + 1] / (lower + 1);
  const double between = scratch.reciprocals[lower] - scratch.reciprocals[upper + 1];
  return math::abs(own + between) / scratch.hits.back();
}

template <class Visit>
void LambdaMartLoss::for_each_pair(size_t query, const double* margins, Scratch& scratch,
                                   const Visit& visit) const {
  rank_query(targets_, query, margins, Ties::kByRow, scratch.ranked);
  const std::vector<RankedRow>& ranked = scratch.ranked;
  if (ranking_ == Ranking::kMap) scratch.count_hits();
  const bool by_gap =
      params_.lambdarank_score_normalization && ranked.front().margin != ranked.back().margin;
  const size_t first_row = targets_.group_starts[query], positions = bias_.size() / 2;
  const auto weigh = [&](size_t upper, size_t lower) {
    const bool in_order = ranked[upper].label > ranked[lower].label;
    const size_t better = in_order ? upper : lower, worse = in_order ? lower : upper;
    const double gap = ranked[upper].margin - ranked[lower].margin;
    const double weight =
        swap_change(query, scratch, upper, lower) / (by_gap ? gap + kLeastGap : 1);
    const size_t i = ranked[better].row - first_row, j = ranked[worse].row - first_row;
    visit(Pair{better, worse, in_order ? gap : -gap, weight, std::max(i, j) < positions, i,
               positions + j});
  };
  const size_t count = params_.lambdarank_num_pair_per_sample;
  if (params_.samples_pairs()) {
    for_each_sampled_pair(ranked, count, Draws(params_.seed), scratch.pacer, weigh);
  } else {
    for_each_top_pair(ranked, count, scratch.pacer, weigh);
  }
}

void LambdaMartLoss::differentiate_query(size_t query, const double* margins, Scratch& scratch,
                                         GradientPair* pairs) const {
  scratch.pairs.assign(targets_.group_starts[query + 1] - targets_.group_starts[query], {});
  double pull = 0;
  for_each_pair(query, margins, scratch, [&](Pair pair) {
    if (pair.is_biased) {
      const double better = bias_[pair.better_bias], worse = bias_[pair.worse_bias];
      if (math::min(better, worse) >= kLeastBias) pair.weight /= better * worse;
    }
    const math::Odds<double> agrees = math::sigmoid(pair.lead);
    const double g = agrees.no * pair.weight;
    const double h = 2 * math::max(agrees.yes * agrees.no, kLeastCurvature) * pair.weight;
    scratch.pairs[pair.better] += {-g, h};
    scratch.pairs[pair.worse] += {g, h};
    pull += 2 * g;
  });
  // Queries with many misplaced pairs count logarithmically, and sampled pairs are averaged.
  double damping = pull > 0 ? math::log1p(pull) / pull / math::kLn2 : 1;
  if (params_.samples_pairs()) damping = 1.0 / params_.lambdarank_num_pair_per_sample;
  if (!params_.lambdarank_normalization) damping = 1;
  const double scale = damping * (targets_.weight_of(query) / mean_weight_);
  for (size_t i = 0; i < scratch.ranked.size(); ++i) {
    pairs[scratch.ranked[i].row] = {scale * scratch.pairs[i].g, scale * scratch.pairs[i].h};
  }
}

// The paper's equations (30) and (31), with the cost of a pair as XGBoost has it.
const std::vector<double>& LambdaMartLoss::learn_position_bias(std::span<const double> margins,
                                                               Workers workers) {
  const auto add = [&](size_t begin, size_t end, ExactSum* costs) {
    Scratch scratch;
    for (size_t query = begin; query < end; ++query) {
      if (!counts(targets_, query)) continue;
      for_each_pair(query, margins.data(), scratch, [&](const Pair& pair) {
        if (!pair.is_biased) return;
        const double cost = math::softplus(pair.lead) * pair.weight;
        const double better = bias_[pair.better_bias], worse = bias_[pair.worse_bias];
        if (worse >= kLeastBias) costs[pair.better_bias].add(cost / worse);
        if (better >= kLeastBias) costs[pair.worse_bias].add(cost / better);
      });
    }
  };
  const std::vector<double> costs =
      sum_ranges(bias_.size(), targets_.queries(), tuning::kQueryGrain, workers, add);
  const size_t positions = bias_.size() / 2;
  for (size_t i = 0; i < bias_.size(); ++i) {
    const double top = costs[i / positions * positions],
                 power = 1 / (1 + params_.lambdarank_bias_norm);
    if (top >= kLeastBias)
      bias_[i] = costs[i] > 0 ? math::exp(math::log(costs[i] / top) * power) : 0;
  }
  return bias_;
}

}  // namespace exactgbm
