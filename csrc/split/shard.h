#pragma once

#include <span>

#include "partition/node_tags.h"
#include "partition/row_partition.h"
#include "tuning/cost_model.h"

namespace exactgbm {

// What the searches may see of this worker's rows while a tree grows. TreeRows owns it, and nothing
// else changes it.
struct Shard {
  const Columns& columns;
  const RowPartition& partition;
  const NodeTags& tags;
  const CostModel& costs;
  ThreadPool& pool;
  Peers& peers;

  // These belong to the current tree.
  size_t all_rows = 0;                      // of the root, in all shards
  const GradientPair* gradients = nullptr;  // by row, on the grid
  std::span<const int> directions{};        // the monotone constraints, if any

  int direction(FeatureIndex feature) const { return directions.empty() ? 0 : directions[feature]; }

  // The sums of this shard's rows in a node.
  GradientPair sum_rows(NodeIndex node) const {
    GradientPair sum{};
    for (size_t block = 0; block < partition.blocks(); ++block) {
      for (RowIndex row : partition.rows(node, block)) sum += gradients[row];
    }
    return sum;
  }

  // Runs tasks that take about `nanoseconds` in all, on as many threads as pay.
  template <class Task>
  void run(size_t nanoseconds, size_t count, const Task& task) const {
    const size_t threads = CostModel::threads_for_loop(nanoseconds);
    threads > 1 ? pool.run_on(threads, count, task) : pool.run_here(count, task);
  }
};

}  // namespace exactgbm
