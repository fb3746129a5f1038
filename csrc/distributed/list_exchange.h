#pragma once

#include "gradients/value_sums.h"
#include "runtime/peers.h"
#include "runtime/system/processor.h"

namespace exactgbm {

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
  struct Part {
    size_t list;
    std::span<const ValueSum> sums;
  };

  struct alignas(kCacheLine) Scratch {
    std::vector<ValueSum> outbox, merged, spare;
  };

  static std::span<const ValueSum> merge(std::span<const Part> parts, ValueSum* to,
                                         ValueSum* spare);

  std::vector<Scratch> by_thread_;
  std::vector<ValueSum> inbox_;
  std::vector<Part> parts_;  // by list
};

}  // namespace exactgbm
