#pragma once

#include "data/row_sorter.h"
#include "split/search.h"
#include "split/value_sums.h"

namespace exactgbm {

// Neighbouring bins of a ranked column that the bound could not rule out.
struct Stretch {
  uint32_t column;  // in Codes::columns
  uint32_t first_code, end_code;
  GradientPair before;  // the node's present values below it
  GradientPair missing;
  double h;  // of the node's rows inside
};

// A node, and its stretches by column and code.
struct OpenNode {
  SearchNode* node;
  std::span<const Stretch> stretches;
};

// Calls `visit` with the stretches of each column in turn.
template <class Visit>
void for_each_column(std::span<const Stretch> stretches, const Visit& visit) {
  for (size_t begin = 0, end; begin < stretches.size(); begin = end) {
    end = begin + 1;
    while (end < stretches.size() && stretches[end].column == stretches[begin].column) ++end;
    visit(stretches.subspan(begin, end - begin));
  }
}

// Enumerates the thresholds inside stretches.
class Refiner {
 public:
  Refiner(const Shard& shard, const Codes& codes)
      : shard_(shard),
        codes_(codes),
        scratch_(shard.pool.threads()),
        exchange_(shard.pool.threads()) {}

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
    size_t first_list;  // with several shards: the number of its first stretch's list
    Split best;
    size_t rows = 0;
  };

  struct alignas(64) Scratch {
    Buffer<RowIndex> picked, rows;
    RowSorter sorter;
  };

  double plan(const OpenNode& open, size_t& lists);
  std::span<RowIndex> walk(const SearchNode& node, const Stretch& stretch, Scratch& scratch) const;
  std::span<RowIndex> pick(const Task& task, Scratch& scratch) const;
  std::span<RowIndex> sort_picked(std::span<RowIndex> picked, const Stretch& stretch,
                                  Scratch& scratch) const;
  void collect(Task& task, int thread);
  void offer_merged(Task& task, int thread);
  template <class PairAt, class ValueAt>
  void offer(Task& task, const Stretch& stretch, size_t count, PairAt pair_at,
             ValueAt value_at) const;

  const Shard& shard_;
  const Codes& codes_;
  std::vector<Task> tasks_;
  std::vector<Scratch> scratch_;
  ListExchange exchange_;
};

}  // namespace exactgbm
