#include "distributed/joint_sum.h"

#include <algorithm>

namespace exactgbm {

void JointSum::sum(std::span<const std::span<GradientPair>> arrays, Peers& peers) {
  if (arrays.size() == 1) return sum_over_shards(arrays[0], peers);
  message_.clear();
  for (const auto array : arrays) message_.insert(message_.end(), array.begin(), array.end());
  sum_over_shards(message_, peers);
  const GradientPair* next = message_.data();
  for (const auto array : arrays) {
    std::copy_n(next, array.size(), array.begin());
    next += array.size();
  }
}

}  // namespace exactgbm
