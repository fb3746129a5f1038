// What ranking objectives and metrics share: a query's rows in predicted order, and its ideal DCG.
#pragma once

#include <cstdint>
#include <vector>

#include "objective/pacer.h"
#include "objective/sums.h"
#include "tuning/constants.h"

namespace exactgbm {

enum class Ranking { kPairwise, kNdcg, kMap, kPrecision };

struct RankedRow {
  double margin, label;
  size_t row;
};

// Ties that go by their labels come out the same for any order of the rows.
enum class Ties { kByRow, kByLabel };

// Puts a query's rows into `ranked` by falling margin.
void rank_query(const Targets& targets, size_t query, const double* margins, Ties ties,
                std::vector<RankedRow>& ranked);

// Prepares `targets` for ranking: weights by query, and labels that `ranking` can use.
void check_ranking_targets(Targets& targets, Ranking ranking, const std::string& user,
                           bool exponential_gain = true);

// Whether a query has both rows and weight. The others are as if deleted.
bool counts(const Targets& targets, size_t query);

// Rows without query groups form one query, which cannot span shards. All shards refuse together.
void require_whole_queries(const Targets& targets, Peers& peers, const std::string& user);

// The parts of NDCG that the margins do not change.
class Dcg {
 public:
  Dcg() = default;
  Dcg(const Targets& targets, size_t cutoff, bool exponential_gain);

  // 2^label - 1, for an integer from 0 to 31.
  static double gain(double grade) { return (uint64_t{1} << static_cast<int>(grade)) - 1; }
  // The same for any label, up to a factor that the query's rows share. If some of them are
  // negative, labels count from the lowest. Without an exponential gain, it is the label itself.
  double gain(size_t query, double label) const;
  double discount(size_t position) const { return discounts_[position]; }
  double ideal(size_t query) const { return ideals_[query]; }

 private:
  struct Range {
    double lowest, highest;  // lowest is at most 0
  };

  bool is_exponential_ = true;
  std::vector<double> discounts_, ideals_;
  std::vector<Range> ranges_;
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
