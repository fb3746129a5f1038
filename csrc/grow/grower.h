#pragma once

#include "grow/expander.h"

namespace exactgbm {

// Grows one tree after another, greedily: every node takes the split with the highest gain (12), if
// that is positive.
class Grower {
 public:
  Grower(TreeRows& rows, Search& search) : costs_(rows.shard().costs), expander_(rows, search) {}

  // The result refers to nodes that last until the next call.
  GrownTree grow(TreeRules& rules, const GradientPair* gradients);

 private:
  void grow_best_first(GrowingNode& root, TreeRules& rules);

  const CostModel& costs_;
  Expander expander_;
  double last_gain_ = INFINITY;  // see BestFirst
};

}  // namespace exactgbm
