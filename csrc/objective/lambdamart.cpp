#include "objective/lambdamart.h"

#include <algorithm>

#include "objective/formulas.h"
#include "runtime/errors.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// A pair's weight is divided by this plus the gap between its margins, as in XGBoost.
constexpr double kLeastGap = 0.01;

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

LambdaMartLoss::LambdaMartLoss(std::string name, Targets targets, const LossParams& params,
                               Ranking ranking)
    : Loss(std::move(name), std::move(targets)),
      ranking_(ranking),
      top_rows_(params.lambdarank_num_pair_per_sample) {
  check_ranking_targets(targets_, ranking, name_);
  if (ranking == Ranking::kNdcg) dcg_ = Dcg(targets_, top_rows_);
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
      if (!counts(targets_, query)) continue;
      rank_query(targets_, query, margins, Ties::kByRow, scratch.ranked);
      differentiate_query(query, scratch, pairs);
    }
  });
}

// The size of the metric's change if two positions with different labels traded rows.
double LambdaMartLoss::swap_change(size_t query, const Scratch& scratch, size_t upper,
                                   size_t lower) const {
  if (ranking_ == Ranking::kPairwise) return 1;
  if (ranking_ == Ranking::kNdcg) {
    const double gain =
        Dcg::gain(scratch.ranked[upper].label) - Dcg::gain(scratch.ranked[lower].label);
    return math::abs(gain) * (dcg_.discount(upper) - dcg_.discount(lower)) / dcg_.ideal(query);
  }
  // The relevant row's precision up there, less that down here, and one more hit for those between.
  const double own =
      (scratch.hits[upper] + 1) / (upper + 1) - scratch.hits[lower + 1] / (lower + 1);
  const double between = scratch.reciprocals[lower] - scratch.reciprocals[upper + 1];
  return math::abs(own + between) / scratch.hits.back();
}

void LambdaMartLoss::differentiate_query(size_t query, Scratch& scratch,
                                         GradientPair* pairs) const {
  const std::vector<RankedRow>& ranked = scratch.ranked;
  scratch.pairs.assign(ranked.size(), {});
  if (ranking_ == Ranking::kMap) scratch.count_hits();
  const bool all_tied = ranked.front().margin == ranked.back().margin;
  double pull = 0;
  for (size_t upper = 0; upper < std::min(top_rows_, ranked.size()); ++upper) {
    scratch.pacer.step(ranked.size() - upper);
    for (size_t lower = upper + 1; lower < ranked.size(); ++lower) {
      if (ranked[upper].label == ranked[lower].label) continue;
      const bool in_order = ranked[upper].label > ranked[lower].label;
      const double gap = ranked[upper].margin - ranked[lower].margin;
      const double weight =
          swap_change(query, scratch, upper, lower) / (all_tied ? 1 : gap + kLeastGap);
      const math::Odds<double> agrees = math::sigmoid(in_order ? gap : -gap);
      const double g = agrees.no * weight;
      const double h = 2 * math::max(agrees.yes * agrees.no, kLeastCurvature) * weight;
      scratch.pairs[in_order ? upper : lower] += {-g, h};
      scratch.pairs[in_order ? lower : upper] += {g, h};
      pull += 2 * g;
    }
  }
  // Queries with many misplaced pairs count logarithmically.
  const double damping = pull > 0 ? math::log1p(pull) / pull / math::kLn2 : 1;
  const double scale = damping * (targets_.weight_of(query) / mean_weight_);
  for (size_t i = 0; i < ranked.size(); ++i) {
    pairs[ranked[i].row] = {scale * scratch.pairs[i].g, scale * scratch.pairs[i].h};
  }
}

}  // namespace exactgbm
