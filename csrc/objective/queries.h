// What ranking objectives and metrics share: a query's rows in predicted order, and its ideal DCG.
#pragma once

#include <cstdint>
#include <vector>

#include "objective/sums.h"
#include "tuning/constants.h"

namespace exactgbm {

enum class Ranking { kPairwise, kNdcg, kMap, kPrecision };

struct RankedRow {
  double margin, label;
  size_t row;
};

// Puts a query's rows into `ranked` by falling margin. Ties keep the order of the rows.
void rank_query(const Targets& targets, size_t query, const double* margins,
                std::vector<RankedRow>& ranked);

// Prepares `targets` for ranking: weights by query, and labels that `ranking` can use.
void check_ranking_targets(Targets& targets, Ranking ranking, const std::string& user);

// Whether a query has both rows and weight. The others are as if deleted.
bool counts(const Targets& targets, size_t query);

// Rows without query groups form one query, which cannot span shards. All shards refuse together.
void require_whole_queries(const Targets& targets, Peers& peers, const std::string& user);

// The parts of NDCG that the margins do not change.
class Dcg {
 public:
  Dcg() = default;
  Dcg(const Targets& targets, size_t cutoff);

  static double gain(double label) { return (uint64_t{1} << static_cast<int>(label)) - 1; }
  double discount(size_t position) const { return discounts_[position]; }
  double ideal(size_t query) const { return ideals_[query]; }

 private:
  std::vector<double> discounts_, ideals_;
};

// The weighted sum of score(query, scratch) over the queries of all shards. A NaN leaves its query
// out.
template <class Score>
WeightedSum sum_over_queries(const Targets& targets, Workers workers, const Score& score) {
  const auto add = [&](size_t begin, size_t end, ExactSum* sums) {
    std::vector<RankedRow> scratch;
    for (size_t query = begin; query < end; ++query) {
      if (!counts(targets, query)) continue;
      const double value = score(query, scratch);
      if (value != value) continue;
      sums[0].add(targets.weight_of(query) * value);
      sums[1].add(targets.weight_of(query));
    }
  };
  const std::vector<double> sums =
      sum_ranges(2, targets.queries(), tuning::kQueryGrain, workers, add);
  return {sums[0], sums[1]};
}

}  // namespace exactgbm
