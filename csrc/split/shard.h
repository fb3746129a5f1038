#pragma once

#include <memory>
#include <span>
#include <vector>

#include "data/columns.h"
#include "data/seats.h"
#include "partition/row_partition.h"
#include "tuning/cost_model.h"

namespace exactgbm {

// Features on offer: a flag for each, or null for all of them.
using FeatureSet = std::shared_ptr<const std::vector<bool>>;

inline bool contains(const FeatureSet& set, FeatureIndex feature) {
  return !set || (*set)[feature];
}

// What holds for every node of the tree that is growing. TreeRows sets it.
struct CurrentTree {
  size_t blocks = 1;                        // that this shard's rows are cut into
  size_t all_rows = 0;                      // of the root, in all shards
  const GradientPair* gradients = nullptr;  // by seat, on the grid
  std::span<const int> directions{};        // the monotone constraints, if any
  FeatureSet features{};                    // that any node may use
  Seats seats{};
  double common_h = 0;                      // as in GradientGrid
  std::span<const TableCopy::Held> held{};  // see Columns::hold_copy
};

// What a search may see of this worker's rows, and the threads that it may use.
struct Shard {
  const Columns& columns;
  const CurrentTree& tree;
  const CostModel& costs;
  ThreadPool& pool;
  Peers& peers;

  int direction(FeatureIndex feature) const {
    return tree.directions.empty() ? 0 : tree.directions[feature];
  }

  SeatedValues values(FeatureIndex feature) const {
    return tree.held.empty() ? SeatedValues{columns[feature].by_row, tree.seats}
                             : tree.held[feature].values(tree.seats);
  }

  GradientPair sum_of(const NodeRows& rows) const {
    GradientPair sum{};
    rows.for_each([&](RowIndex row) { sum += tree.gradients[row]; });
    return sum;
  }

  // Runs tasks that take about `nanoseconds` in all, on as many threads as pay.
  template <class Task>
  void run(size_t nanoseconds, size_t count, const Task& task) const {
    const size_t threads = CostModel::threads_for_loop(nanoseconds, pool.active_threads());
    const bool brief = threads == 1 && CostModel::is_brief(nanoseconds);
    brief ? pool.run_here(count, task) : pool.run_on(threads, count, task);
  }

  // The same for tasks that should start in their order.
  template <class Task>
  void run_in_order(size_t nanoseconds, size_t count, const Task& task) const {
    const size_t threads = CostModel::threads_for_loop(nanoseconds, pool.active_threads());
    threads == 1 ? run(nanoseconds, count, task) : pool.run_in_order(threads, count, task);
  }
};

}  // namespace exactgbm
