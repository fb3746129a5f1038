#pragma once

#include "partition/row_partition.h"
#include "runtime/peers.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

// Keeps categorical splits from overfitting, which they do the more, the more levels a node has.
//
// Among L levels, one that weighs less than min(2 L, min_rows) of the node's average rows is merged
// with the missing values, unless its G is further from its share of the node's than chance allows.
class CategoryGuard {
 public:
  CategoryGuard() = default;  // merges nothing
  // Measures chance on the gradients of the root's rows, in all shards.
  CategoryGuard(double min_rows, const NodeRows& root, const GradientPair* gradients, double root_h,
                ThreadPool& pool, Peers& peers);

  // The H below which a level is light, in a node with these sums, rows and levels.
  double light_below(GradientPair total, size_t rows, size_t levels) const;
  bool stands_out(GradientPair level, GradientPair total) const;

 private:
  double min_rows_ = 0;
  double variance_ = 0;  // of a level's G, for each unit of its H
  double largest_g_ = 0;
};

}  // namespace exactgbm
