#pragma once

#include "split/search.h"

namespace exactgbm {

// Enumerates thin columns whose rows lie on several shards. Each shard adds its entries up by node,
// feature and value, and every shard reads the merged list, a piece at a time.
class JointThinSearch {
 public:
  JointThinSearch(const Shard& shard, std::span<const FeatureIndex> features);

  void find_splits(std::span<SearchNode* const> nodes);

 private:
  struct Entry {
    uint32_t node;
    FeatureIndex feature;
    double value;  // NaN sorts last
    GradientPair sum;
  };

  static bool precedes(const Entry& a, const Entry& b);
  static void append(std::vector<Entry>& entries, const Entry& next);
  std::vector<Entry> list_entries(const SearchNode& node, uint32_t place) const;
  void offer_thresholds(SearchNode& node, std::vector<Entry>& column) const;

  const Shard& shard_;
  std::vector<bool> searched_;  // by feature; empty if none is
};

}  // namespace exactgbm
