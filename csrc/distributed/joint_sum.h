#pragma once

#include <span>
#include <vector>

#include "data/types.h"
#include "runtime/peers.h"

namespace exactgbm {

// Sums several arrays of pairs over the shards in one exchange, and keeps the message's memory.
class JointSum {
 public:
  void sum(std::span<const std::span<GradientPair>> arrays, Peers& peers);

 private:
  std::vector<GradientPair> message_;
};

// Replaces each pair by its sum over the shards.
inline void sum_over_shards(std::span<GradientPair> pairs, Peers& peers) {
  if (!pairs.empty()) peers.sum({&pairs[0].g, 2 * pairs.size()});
}

}  // namespace exactgbm
