// Finds the split that enumeration would, at the cost of a histogram:
//   1. *Fill* each node's histogram (planner.h, histogram/filler.h).
//   2. *Bound* the scores inside its bins. The bins that could beat the best of their edges are
//      *open*, and neighbouring open bins make a *stretch* (node_bounds.h).
//   3. *Refine*: enumerate the thresholds inside the stretches (refine.h).
// A node is *loose* if so much is open that it pays to fill and bound it again before refining.
// *Uncoded* columns have no bins, and are enumerated.
#pragma once

#include "split/bounded/node_bounds.h"
#include "split/bounded/planner.h"
#include "split/bounded/refine.h"
#include "split/enumerate/enumerate.h"
#include "split/histogram/filler.h"

namespace exactgbm {

class BoundedSearch : public Search {
 public:
  BoundedSearch(const Shard& shard, std::shared_ptr<const Codes> codes);

  void begin_tree(const FeatureSet& features) override;
  void find_splits(std::span<const Family> families) override;
  void release(const SearchNode& node) override { store_.give_back(store_.of(node.index)); }
  size_t batch_size(const SearchNode& node) override;
  SearchStats stats() const override { return stats_; }

 private:
  using Nodes = std::span<SearchNode* const>;

  void fill(std::span<const FillJob> jobs);
  void bound(Nodes nodes);
  std::vector<SearchNode*> loose_among(Nodes nodes);
  void refine(Nodes nodes);
  void release_spent(std::span<const Family> families);

  void assign_bounds(Nodes nodes);
  NodeBounds& bounds_of(const SearchNode& node) { return bounds_[place_in_batch_[node.index]]; }
  void count_work(const SearchNode& node);

  const Shard& shard_;
  const std::shared_ptr<const Codes> codes_;
  HistogramStore store_;
  BinBudget budget_;
  FillPlanner planner_;
  Filler filler_;
  Refiner refiner_;
  EnumerateSearch uncoded_;
  std::vector<NodeBounds> bounds_;
  std::vector<size_t> place_in_batch_;  // by node
  std::vector<NodeBounds::Scratch> scratch_;
  SearchStats stats_;
};

}  // namespace exactgbm
