#pragma once

#include "distributed/list_exchange.h"
#include "split/search.h"

namespace exactgbm {

// Offers the best split of a categorical feature, given the sums of the node's levels in any order.
//
// The missing values, with the levels that the node's guard merges, count as one more level. The
// candidates are the prefixes of the levels in order of G / H, then of name. By convexity the best
// of them is the best of all subsets, as long as min_child_weight does not bind.
void offer_categories(const SearchNode& node, FeatureIndex feature,
                      std::span<const ValueSum> levels, Split& best);

// Searches categorical features without histograms, by adding up each node's rows.
class CategoryTally {
 public:
  explicit CategoryTally(const Shard& shard)
      : shard_(shard), by_level_(shard.pool.threads()), exchange_(shard.pool.threads()) {}

  void search(std::span<SearchNode* const> nodes, std::span<const FeatureIndex> features);

 private:
  std::vector<ValueSum> tally(const SearchNode& node, FeatureIndex feature, int thread);

  const Shard& shard_;
  std::vector<std::vector<GradientPair>> by_level_;  // for each thread; zero between calls
  ListExchange exchange_;
};

}  // namespace exactgbm
