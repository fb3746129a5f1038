// LambdaMART (Burges, "From RankNet to LambdaRank to LambdaMART"), in XGBoost's form.
//
// A pair of a query's rows has a logistic loss on the gap between its margins, weighted by what
// swapping the two would do to the ranking metric. Position bias follows Hu, Wang, Peng and Li,
// "Unbiased LambdaMART" (2019).
#pragma once

#include "objective/loss.h"
#include "objective/queries.h"

namespace exactgbm {

class LambdaMartLoss final : public Loss {
 public:
  LambdaMartLoss(std::string name, Targets targets, const LossParams& params, Ranking ranking);

  void join(Peers& peers) override;
  std::vector<double> intercepts(Workers workers) const override;
  double total(std::span<const double> margins, Workers workers) const override;
  // Takes one step in estimating the bias, which later gradients are divided by, and returns it.
  const std::vector<double>& learn_position_bias(std::span<const double> margins, Workers workers);

 private:
  struct Scratch;
  struct Pair;

  template <class Visit>
  void for_each_pair(size_t query, const double* margins, Scratch& scratch,
                     const Visit& visit) const;

  void differentiate(const double* margins, GradientPair* pairs, ThreadPool& pool) const override;
  void differentiate_query(size_t query, const double* margins, Scratch& scratch,
                           GradientPair* pairs) const;
  double swap_change(size_t query, const Scratch& scratch, size_t upper, size_t lower) const;

  Ranking ranking_;
  LossParams params_;
  Dcg dcg_;
  bool joined_ = false;
  double mean_weight_ = 0;  // of the queries of all shards
  // For each of the first positions in the input, the bias of a pair's better row, and then of its
  // worse one. It is empty unless lambdarank_unbiased is set.
  std::vector<double> bias_;
};

}  // namespace exactgbm
