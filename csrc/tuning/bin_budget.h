#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "tuning/constants.h"
#include "tuning/cost_model.h"

namespace exactgbm {

// What each column's bins and refinement have cost one search, in nanoseconds.
class BinCosts {
 public:
  struct Column {
    double bins = 0, refinement = 0;
  };

  BinCosts(size_t columns, const CostModel& costs);

  void count_bins(size_t column, size_t bins, size_t rows) {
    columns_[column].bins += bin_time_ * bins + tuning::kRowCost * rows;
  }
  void count_refinement(size_t column, double sifting, double picking) {
    columns_[column].refinement += sifting + tuning::kAvoidablePickShare * picking;
  }
  // Returns a column's costs, and starts them again.
  Column take(size_t column) { return std::exchange(columns_[column], {}); }

 private:
  double bin_time_;
  std::vector<Column> columns_;
};

// The part of the cost model that learns: how many bins each many-valued column gets. That is its
// *fineness* times the node's *scale*, which is about sqrt(m) for m rows until it levels off.
//
// Bins cost time in every node, and save it only in columns that come close to the best split. So
// each column's fineness follows what its bins and its refinement cost in the trees so far. The
// costs are counted, not timed, which keeps all shards in step.
class BinBudget {
 public:
  BinBudget(size_t columns, uint32_t most_bins);

  static double scale_for(size_t rows);
  static double refill_scale_for(size_t rows);
  uint32_t most_bins(size_t column, double scale) const;

  void take(BinCosts& costs);
  // Moves each fineness towards the balance of the two costs. Call it before a tree of `rows`.
  void adapt(size_t rows);

 private:
  struct Record {
    double fineness;
    BinCosts::Column costs{};
  };

  std::vector<Record> columns_;
  uint32_t most_bins_;
};

}  // namespace exactgbm
