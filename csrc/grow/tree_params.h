#pragma once

#include <cstdint>
#include <vector>

#include "data/types.h"

namespace exactgbm {

enum class SplitSearch { kBounded, kEnumerate };
enum class SamplingMethod { kUniform, kGradientBased };
enum class GrowPolicy { kDepthwise, kLossguide };

// How a round's trees grow. The values have been validated.
struct TreeParams {
  double eta = 0.3;
  double gamma = 0;
  double lambda = 1;
  double alpha = 0;
  double max_delta_step = 0;  // 0: no limit
  double min_child_weight = 1;
  int64_t min_child_rows = 0;    // see row_counts.h
  double min_category_rows = 0;  // see CategoryGuard
  int max_depth = 6;             // 0: no limit
  int max_leaves = 0;            // 0: no limit
  int num_parallel_tree = 1;
  bool post_prune = false;
  GrowPolicy grow_policy = GrowPolicy::kDepthwise;
  SplitSearch split_search = SplitSearch::kBounded;
  double subsample = 1;
  SamplingMethod sampling_method = SamplingMethod::kUniform;
  double colsample_bytree = 1;
  double colsample_bylevel = 1;
  double colsample_bynode = 1;
  std::vector<double> feature_weights{};  // empty, or one for each feature
  uint64_t seed = 0;
  std::vector<int> monotone_constraints{};  // empty, or -1, 0 or 1 for each feature
  std::vector<std::vector<FeatureIndex>> interaction_constraints{};

  bool samples_by_gradient() const {
    return subsample < 1 && sampling_method == SamplingMethod::kGradientBased;
  }
};

}  // namespace exactgbm
