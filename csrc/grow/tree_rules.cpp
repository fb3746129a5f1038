#include "grow/tree_rules.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>

#include "tuning/constants.h"

namespace exactgbm {
namespace {

// A feature is allowed if it is on the path, or if one group holds it and the whole path.
FeatureSet restrict_interactions(const FeatureSet& from, FeatureIndex features,
                                 const std::vector<FeatureIndex>& path,
                                 const std::vector<std::vector<FeatureIndex>>& groups) {
  auto allowed = std::make_shared<std::vector<bool>>(features);
  const auto allow = [&](const std::vector<FeatureIndex>& some) {
    for (FeatureIndex f : some) (*allowed)[f] = contains(from, f);
  };
  allow(path);
  for (const std::vector<FeatureIndex>& group : groups) {
    const auto in_group = [&](FeatureIndex f) {
      return std::ranges::find(group, f) != group.end();
    };
    if (std::ranges::all_of(path, in_group)) allow(group);
  }
  return allowed;
}

}  // namespace

std::pair<WeightLimits, WeightLimits> WeightLimits::divide(int direction, double left,
                                                           double right) const {
  if (direction == 0) return {*this, *this};
  const double middle = std::clamp(left / 2 + right / 2, lowest, highest);
  const WeightLimits lower{lowest, middle}, upper{middle, highest};
  return direction > 0 ? std::pair(lower, upper) : std::pair(upper, lower);
}

TreeRules::TreeRules(const TreeParams& params, const GradientGrid& grid, const TreeDraws& draws,
                     FeatureIndex features)
    : params_(params),
      grid_(grid),
      draws_(draws),
      features_(features),
      gamma_(params.post_prune ? 0 : std::ldexp(params.gamma, -grid.gain_exponent())),
      tree_features_(sample_features({}, features, params.colsample_bytree, draws.tree_features,
                                     params.feature_weights)) {
  for (int depth = 0; params.colsample_bylevel < 1 && depth < tuning::kDepthsDrawnAhead; ++depth) {
    if (depth > 0 && depth == params.max_depth) break;
    depth_features_.push_back(draw_depth_features(depth));
  }
  shared_.lambda = std::ldexp(params.lambda, -grid.h_exponent);
  // No |G| reaches 1, so a larger alpha has the same effect.
  shared_.alpha = std::min(std::ldexp(params.alpha, -grid.g_exponent), 1.0);
  shared_.least_h = std::max(std::ldexp(params.min_child_weight, -grid.h_exponent), grid.unit.h);
  shared_.least_h = std::max(shared_.least_h, params.min_child_rows * grid.row_h);
  shared_.count_modulus = grid.count_modulus;
  shared_.least_count = grid.count_modulus > 0 ? params.min_child_rows * grid.unit.h : 0;
  shared_.highest_weight = params.max_delta_step > 0
                               ? std::ldexp(params.max_delta_step, -grid.weight_exponent())
                               : INFINITY;
  shared_.lowest_weight = -shared_.highest_weight;
  shared_.ridge_only =
      params.alpha == 0 && params.max_delta_step == 0 && shared_.least_count == 0 &&
      std::ranges::count(params.monotone_constraints, 0) == std::ssize(params.monotone_constraints);
}

int TreeRules::direction(const Split& split) const {
  const bool ordered = split.kind != SplitKind::kPresence && split.kind != SplitKind::kCategories;
  return ordered && !shared_.ridge_only && !params_.monotone_constraints.empty()
             ? params_.monotone_constraints[split.feature]
             : 0;
}

NodeRule TreeRules::rule_for(GradientPair total, size_t rows, WeightLimits limits) const {
  NodeRule rule = shared_;
  rule.total = total;
  rule.lowest_weight = limits.lowest;
  rule.highest_weight = limits.highest;
  const double curvature = total.h + rule.lambda;
  if (rule.ridge_only) {
    rule.break_even =
        rule.lambda * total.g * total.g / curvature + 2 * gamma_ * (curvature + rule.lambda);
    // is_noise would reject any split that scores less, so the bound need not tell them apart.
    rule.floor = std::max(rule.break_even, 4 * (rows - 1.0) * grid_.unit.g * grid_.unit.g);
    return rule;
  }
  const double own = leaf_score(rule, total.g, total.h, weight_of(rule, total.g, total.h));
  // A leaf's score cancels only where its limits keep the weight away from zero.
  const double forced = std::fabs(std::clamp(0.0, limits.lowest, limits.highest));
  rule.slack = kScoreError * forced * (1 + rule.alpha + curvature * forced);
  rule.break_even = own + 2 * gamma_;
  rule.floor = rule.break_even + 2 * (kScoreError * std::fabs(own) + rule.slack);
  return rule;
}

FeatureSet TreeRules::draw_depth_features(int depth) const {
  return sample_features(tree_features_, features_, params_.colsample_bylevel,
                         draws_.depth_features.derive(depth), params_.feature_weights);
}

FeatureSet TreeRules::features_for(const GrowingNode& node) const {
  FeatureSet features = node.depth < std::ssize(depth_features_) ? depth_features_[node.depth]
                                                                 : draw_depth_features(node.depth);
  features = sample_features(features, features_, params_.colsample_bynode, node.draws.derive(2),
                             params_.feature_weights);
  if (node.path.empty()) return features;
  return restrict_interactions(features, features_, node.path, params_.interaction_constraints);
}

bool TreeRules::lacks_curvature(const GrowingNode& node) const {
  return node.rows == 0 || (params_.lambda == 0 && node.rule.total.h <= node.rows * grid_.unit.h);
}

void TreeRules::start(GrowingNode& node, GradientPair total, size_t rows, WeightLimits limits) {
  assert(total.h >= 0 && total.h < 1 && std::fabs(total.g) < 1);
  assert(limits.lowest <= limits.highest);
  node.rows = rows;
  node.rule = rule_for(total, rows, limits);
  node.best = {.score = node.rule.floor};
  node.may_split = (params_.max_depth == 0 || node.depth < params_.max_depth) && rows > 1 &&
                   rows / 2 >= static_cast<size_t>(params_.min_child_rows) &&
                   total.h >= 2 * node.rule.least_h && !lacks_curvature(node);
  if (node.may_split) node.features = features_for(node);
}

void TreeRules::start_root(GrowingNode& root, GradientPair total, size_t rows) {
  root.draws = draws_.node_features;
  start(root, total, rows, {shared_.lowest_weight, shared_.highest_weight});
}

void TreeRules::start_children(const GrowingNode& parent, GrowingNode& left, GrowingNode& right,
                               size_t left_rows) {
  const Split& split = parent.best;
  left.depth = right.depth = parent.depth + 1;
  left.guard = right.guard = parent.guard;
  left.draws = parent.draws.derive(0);
  right.draws = parent.draws.derive(1);
  if (!params_.interaction_constraints.empty()) {
    left.path = parent.path;
    if (std::ranges::count(left.path, split.feature) == 0) left.path.push_back(split.feature);
    right.path = left.path;
  }
  const Children<double> children = children_of(parent.rule, split.left.g, split.left.h);
  const auto [left_limits, right_limits] =
      WeightLimits{parent.rule.lowest_weight, parent.rule.highest_weight}.divide(
          direction(split), children.left_weight, children.right_weight);
  start(left, split.left, left_rows, left_limits);
  start(right, parent.rule.total - split.left, parent.rows - left_rows, right_limits);
}

bool TreeRules::may_search_below(const GrowingNode& node) const {
  return params_.max_depth == 0 || node.depth + 1 < params_.max_depth;
}

// Each g and h is within a unit of its true value, which bounds what rounding adds to D.
bool TreeRules::is_noise(const GrowingNode& node, size_t left_rows) const {
  const GradientPair left = node.best.left, right = node.rule.total - left;
  const double m_left = left_rows, m_right = node.rows - left_rows;
  const Contrast<double> c = contrast_of(node.rule, left.g, left.h);
  return std::fabs(c.d) <=
         grid_.unit.g * (m_left * c.b + m_right * c.a) +
             grid_.unit.h * (m_right * std::fabs(left.g) + m_left * std::fabs(right.g));
}

double TreeRules::weight(const GrowingNode& node) const {
  const NodeRule& rule = node.rule;
  const double scaled = lacks_curvature(node)
                            ? std::clamp(0.0, rule.lowest_weight, rule.highest_weight)
                            : weight_of(rule, rule.total.g, rule.total.h);
  return std::ldexp(scaled, grid_.weight_exponent());
}

double TreeRules::cover(const GrowingNode& node) const {
  return std::ldexp(node.rule.total.h, grid_.h_exponent);
}

double TreeRules::gain(const GrowingNode& node, double score) const {
  const double gain = std::ldexp(gain_of(node.rule, score), grid_.gain_exponent());
  // Labels above 1e154 have gains that no double holds.
  return std::min(gain, std::numeric_limits<double>::max()) -
         (params_.post_prune ? params_.gamma : 0);
}

}  // namespace exactgbm
