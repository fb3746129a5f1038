#include "objective/ranking_metric.h"

#include <algorithm>
#include <cmath>

#include "runtime/errors.h"

namespace exactgbm {
namespace {

size_t cutoff_of(const Metric::Spec& spec) {
  constexpr double kAllRows = 0x1p32;
  const double cutoff = spec.argument.value_or(kAllRows);
  if (cutoff < 1 || cutoff != std::floor(cutoff)) {
    refuse("the cut-off in ", spec.name, " must be a whole number of at least 1");
  }
  return std::min(cutoff, kAllRows);
}

}  // namespace

RankingMetric::RankingMetric(const Spec& spec, Targets targets, Ranking ranking)
    : Metric(spec, std::move(targets)),
      ranking_(ranking),
      cutoff_(cutoff_of(spec)),
      score_if_none_relevant_(spec.minus ? 0 : 1) {
  const bool any_label = spec.any_label && ranking == Ranking::kNdcg;
  check_ranking_targets(targets_, any_label ? Ranking::kPairwise : ranking, name_,
                        spec.params.ndcg_exp_gain);
  if (ranking == Ranking::kNdcg) dcg_ = Dcg(targets_, cutoff_, spec.params.ndcg_exp_gain);
}

double RankingMetric::score(size_t query, const std::vector<RankedRow>& ranked) const {
  const size_t top = std::min(cutoff_, ranked.size());
  const bool graded = ranking_ == Ranking::kNdcg;
  double sum = 0, hits = 0;
  size_t end = 0;
  // The rows [begin, end) tie, so each of their positions holds their mean gain.
  for (size_t begin = 0; begin < top; begin = end) {
    double gains = 0;
    for (; end < ranked.size() && ranked[end].margin == ranked[begin].margin; ++end) {
      gains += graded ? dcg_.gain(query, ranked[end].label) : ranked[end].label;
    }
    const double tied = end - begin, mean = gains / tied;
    // The chance that another of the tied rows is relevant, given that one is.
    const double also = tied > 1 ? (gains - 1) / (tied - 1) : 0;
    for (size_t i = begin; i < std::min(end, top); ++i) {
      if (ranking_ == Ranking::kMap) {
        sum += mean * (hits + 1 + (i - begin) * also) / (i + 1);
      } else {
        sum += graded ? mean * dcg_.discount(i) : mean;
      }
    }
    hits += gains;
  }
  if (graded) return dcg_.ideal(query) > 0 ? sum / dcg_.ideal(query) : score_if_none_relevant_;
  if (ranking_ == Ranking::kPrecision) return sum / top;
  for (size_t i = end; i < ranked.size(); ++i) hits += ranked[i].label;
  return hits > 0 ? sum / std::min<double>(hits, top) : score_if_none_relevant_;
}

double RankingMetric::evaluate(RowBlock margins, Workers workers) const {
  require_outputs(margins, 1);
  require_whole_queries(targets_, workers.peers, name_);
  const auto of_query = [&](size_t query, std::vector<RankedRow>& ranked) {
    rank_query(targets_, query, margins.margins, Ties::kByLabel, ranked);
    return score(query, ranked);
  };
  return sum_over_queries(targets_, workers, of_query).mean(name_);
}

}  // namespace exactgbm
