#pragma once

#include "data/row_sorter.h"
#include "split/stretch_exchange.h"

namespace exactgbm {

// Enumerates the thresholds inside stretches.
class Refiner {
 public:
  Refiner(const Shard& shard, const Codes& codes)
      : shard_(shard), codes_(codes), scratch_(shard.pool.threads()), exchange_(shard, codes) {}

  // About how many nanoseconds one column's stretches would take, the same on every shard.
  double cost(const SearchNode& node, std::span<const Stretch> stretches) const;
  // Offers each node its thresholds. Returns how many rows were looked at.
  size_t refine(std::span<const OpenNode> nodes);

 private:
  // Stretches of one column and node. Their rows are found by walking the presorted column, which
  // holds other nodes' rows too, or by picking them from the node and sorting them.
  struct alignas(64) Task {
    SearchNode* node;
    std::span<const Stretch> stretches;
    bool picks;
    size_t first_stretch;  // its number in the exchange
    Split best;
    size_t rows = 0;
  };

  struct alignas(64) Scratch {
    Buffer<RowIndex> picked, rows;
    RowSorter sorter;
  };

  double plan(const OpenNode& open, size_t& numbered);
  std::span<RowIndex> walk(const SearchNode& node, const Stretch& stretch, Scratch& scratch) const;
  std::span<RowIndex> pick(const Task& task, Scratch& scratch) const;
  std::span<RowIndex> sort_picked(std::span<RowIndex> picked, const Stretch& stretch,
                                  Scratch& scratch) const;
  ThresholdOffers offers_for(const Task& task) const;
  void collect(Task& task, int thread);
  void offer_merged(Task& task, int thread);
  template <class PairAt, class ValueAt>
  GradientPair offer(Task& task, GradientPair below, size_t count, PairAt pair_at,
                     ValueAt value_at) const;

  const Shard& shard_;
  const Codes& codes_;
  std::vector<Task> tasks_;
  std::vector<Scratch> scratch_;
  StretchExchange exchange_;
};

}  // namespace exactgbm
