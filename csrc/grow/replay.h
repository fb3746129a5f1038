#pragma once

#include "grow/tree_rows.h"

namespace exactgbm {

// A finished tree, with what it takes to see its nodes as the grower saw them.
struct ReplayedTree {
  const Tree& tree;
  const TreeParams& params;
  TreeDraws draws;
  std::span<GradientPair> gradients;  // of its output, before its round; they are overwritten
};

// (12) for each node: of its own split, or 0 at a leaf, and of the best there was, or 0 if none.
struct NodeGains {
  std::vector<double> own, best;
};

// The thresholds of a feature in a node, and (12) at each; NaN where a constraint rules one out.
struct GainCurve {
  std::vector<double> thresholds, gains;
};

// H, the weight (10) and the gain (12) of a tree's root.
struct RootSummary {
  double cover, weight, gain;
};

// Sends rows down trees that already exist, and enumerates the splits that their nodes had.
class Replayer {
 public:
  Replayer(Columns& columns, ThreadPool& pool);

  size_t rows() const { return shard_.columns.rows(); }
  RootSummary root(const ReplayedTree& replayed);
  NodeGains audit(const ReplayedTree& replayed);
  GainCurve gain_curve(const ReplayedTree& replayed, NodeIndex node, FeatureIndex feature);

 private:
  TreeRules rules_for(const ReplayedTree& replayed);
  void start(const ReplayedTree& replayed, TreeRules& rules);
  Family follow(const Tree& tree, NodeIndex index, TreeRules& rules);
  double best_gain(GrowingNode& node, const TreeRules& rules);

  Peers alone_;
  CostModel costs_;
  TreeRows rows_;
  const Shard& shard_ = rows_.shard();
  NodeDivider divider_{shard_};
  std::unique_ptr<Search> search_;
  std::vector<GrowingNode> nodes_;
};

}  // namespace exactgbm
