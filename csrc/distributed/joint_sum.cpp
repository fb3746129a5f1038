#include "distributed/joint_sum.h"

#include <algorithm>

#include "tuning/cost_model.h"

namespace exactgbm {

void JointSum::send(Peers& peers) {
  sum_over_shards(message_, peers);
  const GradientPair* next = message_.data();
  for (const auto source : sources_) {
    std::copy_n(next, source.size(), source.begin());
    next += source.size();
  }
  message_.clear();
  sources_.clear();
}

void JointSum::sum(std::span<const std::span<GradientPair>> arrays, Peers& peers) {
  if (arrays.size() == 1) return sum_over_shards(arrays[0], peers);
  const size_t most = CostModel::summed_pairs(peers.shards());
  message_.clear();
  sources_.clear();
  for (auto rest : arrays) {
    while (!rest.empty()) {
      const auto source = rest.first(std::min(rest.size(), most - message_.size()));
      rest = rest.subspan(source.size());
      sources_.push_back(source);
      message_.insert(message_.end(), source.begin(), source.end());
      if (message_.size() == most) send(peers);
    }
  }
  send(peers);
}

}  // namespace exactgbm
