#pragma once

#include <span>
#include <vector>

#include "data/types.h"
#include "runtime/peers.h"

namespace exactgbm {

// Sums several arrays of pairs over the shards. They are copied into messages that stay in the
// cache, unless there is only one, which needs no copy.
class JointSum {
 public:
  void sum(std::span<const std::span<GradientPair>> arrays, Peers& peers);

 private:
  void send(Peers& peers);

  std::vector<GradientPair> message_;
  std::vector<std::span<GradientPair>> sources_;  // of the message, in its order
};

// Replaces each pair by its sum over the shards.
inline void sum_over_shards(std::span<GradientPair> pairs, Peers& peers) {
  if (!pairs.empty()) peers.sum({&pairs[0].g, 2 * pairs.size()});
}

}  // namespace exactgbm
