#pragma once

#include "gradients/grid.h"
#include "grow/sampling.h"
#include "grow/tree_params.h"
#include "split/search.h"

namespace exactgbm {

// A node of a growing tree.
struct GrowingNode : SearchNode {
  int depth = 0;
  Draws draws;                     // follow from the path, not from the order of growth
  std::vector<FeatureIndex> path;  // with interaction constraints: the features used above
  GrowingNode *left = nullptr, *right = nullptr;  // once its rows have been divided
  bool is_split = false;                          // the split may be refused, or undone
  bool was_tried = false;                         // see BestFirst
  double threshold = 0;
  bool needs_float64 = false;

  // Calls `visit` with the rows of each node, from this one down, that has not been divided.
  template <class Visit>
  void for_each_undivided(const Visit& visit) const {
    std::vector<const GrowingNode*> waiting;
    for (const GrowingNode* node = this;; waiting.pop_back()) {
      for (; node->left; node = node->left) waiting.push_back(node->right);
      visit(node->own_rows);
      if (waiting.empty()) return;
      node = waiting.back();
    }
  }
};

// The range that a node's weight is held to.
struct WeightLimits {
  double lowest, highest;

  // The children's limits under a monotone constraint: they meet between the children's weights.
  std::pair<WeightLimits, WeightLimits> divide(int direction, double left, double right) const;
};

// What the parameters mean for the nodes of one tree, in the scale of its gradient grid. Several
// threads may start children at once.
class TreeRules {
 public:
  TreeRules(const TreeParams& params, const GradientGrid& grid, const TreeDraws& draws,
            FeatureIndex features);

  const TreeParams& params() const { return params_; }
  const GradientGrid& grid() const { return grid_; }
  Draws row_draws() const { return draws_.rows; }
  const FeatureSet& tree_features() const { return tree_features_; }
  // The monotone constraint that a split has to meet.
  int direction(const Split& split) const;

  void start_root(GrowingNode& root, GradientPair total, size_t rows);
  // Starts the children of the parent's best split.
  void start_children(const GrowingNode& parent, GrowingNode& left, GrowingNode& right,
                      size_t left_rows);

  // Whether the limit on the depth lets a node's children split.
  bool may_search_below(const GrowingNode& node) const;

  // Whether rounding g and h to their grid could alone have made the node's best split.
  bool is_noise(const GrowingNode& node, size_t left_rows) const;

  // In the scale of the labels: (10), H, and (12) for a score.
  double weight(const GrowingNode& node) const;
  double cover(const GrowingNode& node) const;
  double gain(const GrowingNode& node, double score) const;

 private:
  void start(GrowingNode& node, GradientPair total, size_t rows, WeightLimits limits);
  NodeRule rule_for(GradientPair total, size_t rows, WeightLimits limits) const;
  FeatureSet draw_depth_features(int depth) const;
  FeatureSet features_for(const GrowingNode& node) const;
  bool lacks_curvature(const GrowingNode& node) const;

  const TreeParams& params_;
  GradientGrid grid_;
  TreeDraws draws_;
  FeatureIndex features_;
  NodeRule shared_{};  // the members that all nodes share, and the root's limits
  double gamma_;       // while growing
  FeatureSet tree_features_;
  std::vector<FeatureSet> depth_features_;  // of the first few depths
};

}  // namespace exactgbm
