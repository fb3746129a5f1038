// What one shard's predictions are compared with, and the settings of the comparison.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "objective/labels.h"
#include "objective/shared_numbers.h"

namespace exactgbm {

// The gain 2^grade - 1 of NDCG dwarfs all lower ones long before this.
inline constexpr double kTopGrade = 31;

// The values that a label may take; each is also finite.
enum class Domain { kAny, kAboveMinusOne, kNonNegative, kPositive, kUnit, kBinary, kGrade, kClass };

// `user` is the objective or metric that a refusal names.
struct Targets {
  size_t rows = 0;
  size_t columns = 0;    // of labels
  Labels label;          // column by column
  SharedNumbers weight;  // by row or by query; empty for ones
  SharedNumbers lower, upper;
  std::vector<int64_t> group_starts;  // one more than there are queries, or empty
  std::vector<int64_t> row_names;     // the caller's number for each row, if some were removed

  double weight_of(size_t index) const { return weight.empty() ? 1 : weight[index]; }
  Values column(size_t index) const { return label.from(index * rows); }
  int64_t row_name(size_t row) const { return row_names.empty() ? row : row_names[row]; }
  size_t queries() const { return group_starts.empty() ? 0 : group_starts.size() - 1; }

  // Checks that the arrays fit each other and that the weights are valid.
  void check_shapes() const;
  // Gives each row its query's weight, if the weights are by query.
  void weigh_rows();
  // Insists on weights by query. Without queries, all rows form one.
  void weigh_queries(const std::string& user);
  // These two follow `weigh_rows` or `weigh_queries`, and accept anything in a row of weight zero.
  // A bad label there becomes 1, which every domain allows, so that kernels need no guard.
  void check_labels(Domain domain, const std::string& user, size_t classes = 0);
  void check_intervals(const std::string& user) const;
  void require_one_column(const std::string& user) const;

  // Whether `weigh_queries` had to make up the one query.
  bool ungrouped = false;
  bool weights_by_query = false;
};

// The parameters of objectives and metrics, under XGBoost's names and with its defaults.
struct LossParams {
  int num_class = 0;
  double scale_pos_weight = 1;
  double huber_slope = 1;
  std::vector<double> quantile_alpha;
  double tweedie_variance_power = 1.5;
  double max_delta_step = 0.7;  // only Poisson's h depends on it
  std::string aft_loss_distribution = "normal";
  double aft_loss_distribution_scale = 1;
  std::vector<double> expectile_alpha;
  int64_t lambdarank_num_pair_per_sample = 32;
  std::string lambdarank_pair_method = "topk";
  bool lambdarank_normalization = true, lambdarank_score_normalization = true;
  bool lambdarank_unbiased = false;
  double lambdarank_bias_norm = 1;
  bool ndcg_exp_gain = true;
  uint64_t seed = 0;  // of sampled pairs

  bool samples_pairs() const { return lambdarank_pair_method == "mean"; }
  void check() const;
};

}  // namespace exactgbm
