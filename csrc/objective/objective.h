#pragma once

#include <functional>
#include <span>
#include <vector>

#include "data/types.h"
#include "runtime/peers.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

// Lists this shard's rows in one of some nodes. Any thread may call it.
using RowsOfNode = std::function<std::vector<RowIndex>(size_t node)>;

// What the leaves of a tree share while they are refitted.
struct RefittedTree {
  int output;
  std::span<const double> margins;  // of that output
  double factor;                    // that came with its steady gradients
  double eta;
};

// A loss l, bound to the labels and weights of one shard's rows.
//
// Margins and gradients lie output by output: row i of output k is at k * rows + i.
class Objective {
 public:
  virtual ~Objective() = default;

  // Settles what depends on the other shards, or refuses to be sharded. Every shard calls it before
  // `gradients`; only the first call exchanges anything.
  virtual void join(Peers& /*peers*/) {}

  // The g and h of (6), times the row's weight.
  virtual void gradients(std::span<const double> margins, std::span<GradientPair> pairs,
                         ThreadPool& pool) const = 0;

  // The g and h that trees are fitted to, which may depart from those above to keep steps sound.
  // They belong to a multiple of l, and the result has that factor for each output, or is empty for
  // ones. Every shard calls it.
  virtual std::vector<double> steady_gradients(std::span<const double> margins,
                                               std::span<GradientPair> pairs, ThreadPool& pool,
                                               Peers& /*peers*/) {
    gradients(margins, pairs, pool);
    return {};
  }

  // Whether a leaf's weight (10) goes through `refit`.
  virtual bool refits_leaves() const { return false; }
  // Replaces the weights of some nodes by their steps. Every shard calls it.
  virtual void refit(const RefittedTree& /*tree*/, const RowsOfNode& /*rows_of*/,
                     std::span<double> /*weights*/, ThreadPool& /*pool*/, Peers& /*peers*/) const {}
};

}  // namespace exactgbm
