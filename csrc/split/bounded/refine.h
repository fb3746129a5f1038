#pragma once

#include "split/bounded/stretch_exchange.h"
#include "split/bounded/stretch_rows.h"

namespace exactgbm {

// Enumerates the thresholds inside stretches.
class Refiner {
 public:
  Refiner(const Shard& shard, const Codes& codes);

  // About how many nanoseconds one column's stretches would take, the same on every shard.
  double joint_time(const SearchNode& node, std::span<const Stretch> stretches) const;
  // Offers each node its thresholds. Returns how many rows were looked at.
  size_t refine(std::span<const OpenNode> nodes);

 private:
  // Stretches of one column and node.
  struct alignas(64) Task {
    SearchNode* node;
    std::span<const Stretch> stretches;
    bool picks;            // see StretchRows
    size_t first_stretch;  // its number in the exchange
    Split best;
    size_t rows = 0;
  };

  double plan(const OpenNode& open, size_t& numbered);
  template <class Visit>
  void for_each_stretch(Task& task, int thread, const Visit& visit);
  ThresholdOffers offers_for(const Task& task) const;
  template <class PairAt, class ValueAt>
  GradientPair offer(Task& task, GradientPair below, size_t count, PairAt pair_at,
                     ValueAt value_at) const;
  void offer_own_rows(Task& task, int thread);
  void send_own_rows(Task& task, int thread);
  void offer_all_shards_rows(Task& task, int thread);

  const Shard& shard_;
  const Codes& codes_;
  std::vector<Task> tasks_;
  std::vector<StretchRows> finders_;  // one for each thread
  StretchExchange exchange_;
};

}  // namespace exactgbm
