#pragma once

#include <span>
#include <vector>

#include "data/types.h"
#include "runtime/peers.h"

namespace exactgbm {

// The sums of some rows that share a value or level.
struct ValueSum {
  double value, g, h;

  GradientPair pair() const { return {g, h}; }
};

// Adds up neighbours of equal value, and returns how many sums are left.
size_t merge_equal_values(std::span<ValueSum> sums);

// Appends `sum_at(0)` to `sum_at(count - 1)` with equal values merged. Returns how many that
// leaves.
template <class SumAt>
size_t append_merged(std::vector<ValueSum>& sums, size_t count, const SumAt& sum_at) {
  const size_t first = sums.size();
  sums.resize(first + count);
  for (size_t i = 0; i < count; ++i) sums[first + i] = sum_at(i);
  sums.resize(first + merge_equal_values(std::span(sums).subspan(first)));
  return sums.size() - first;
}

// Merges numbered lists of sums with those of the other shards: post, exchange, read.
//
// It keeps its memory, since on a Dask worker fresh pages cost more than the merging does.
class ListExchange {
 public:
  explicit ListExchange(int threads) : by_thread_(threads) {}

  // Posts the list of `sum_at(0)` to `sum_at(count - 1)`, whose values must not fall.
  template <class SumAt>
  void post(size_t list, size_t count, const SumAt& sum_at, int thread) {
    std::vector<ValueSum>& outbox = by_thread_[thread].outbox;
    // No sum of rows has h = 0, so that marks the entry which ends a list and gives its number.
    if (append_merged(outbox, count, sum_at) > 0)
      outbox.push_back({static_cast<double>(list), 0, 0});
  }

  void exchange(Peers& peers);
  // The list over all shards, ascending and with each value once. The thread's next call ends it.
  std::span<const ValueSum> merged(size_t list, int thread);

 private:
  // One shard's part of a list.
  struct Run {
    size_t list;
    std::span<const ValueSum> sums;
  };

  struct alignas(64) Scratch {
    std::vector<ValueSum> outbox, merged, spare;
  };

  static std::span<const ValueSum> merge(std::span<const Run> runs, ValueSum* to, ValueSum* spare);

  std::vector<Scratch> by_thread_;
  std::vector<ValueSum> inbox_;
  std::vector<Run> runs_;  // by list
};

}  // namespace exactgbm
