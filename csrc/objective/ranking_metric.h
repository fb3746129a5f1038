#pragma once

#include "objective/metric.h"
#include "objective/queries.h"

namespace exactgbm {

// The weighted mean over queries of NDCG, average precision or precision, among the top rows.
// Tied rows score the mean over all their orders (McSherry and Najork, 2008).
class RankingMetric final : public Metric {
 public:
  RankingMetric(const Spec& spec, Targets targets, Ranking ranking);
  double evaluate(RowBlock margins, Workers workers) const override;

 private:
  double score(size_t query, const std::vector<RankedRow>& ranked) const;

  Ranking ranking_;
  size_t cutoff_;
  double score_if_none_relevant_;
  Dcg dcg_;
};

}  // namespace exactgbm
