#pragma once

#include "split/enumerate.h"
#include "split/filler.h"
#include "split/node_bounds.h"
#include "split/refine.h"
#include "split/resolution.h"

namespace exactgbm {

// Finds the split that enumeration would, at the cost of a histogram:
//   1. fill the smaller child's histogram, and get the larger one's by subtraction (filler.h);
//   2. score the bins' edges, and bound the scores inside the bins (node_bounds.h);
//   3. where that leaves much open, refill with a new centre and finer bins, and bound again;
//   4. enumerate inside the bins that remain (refine.h).
// Columns without codes are enumerated.
class BoundedSearch : public Search {
 public:
  explicit BoundedSearch(const Shard& shard);

  void begin_tree(const FeatureSet& features) override;
  void find_splits(std::span<const Family> families) override;
  void release(SearchNode& node) override { pool_.give_back(node.histogram); }
  size_t batch_size(const SearchNode& node) const override;
  SearchStats stats() const override { return stats_; }

 private:
  // A histogram to fill, and the nodes to bound once it is.
  struct Step {
    FillJob fill;
    SearchNode* subtracted;
    NodeBounds *filled_bounds, *subtracted_bounds;
  };

  std::span<const Window> whole_windows(size_t rows);
  std::span<const Window> narrowed_windows(const Histogram& histogram, double scale, bool afresh);
  NodeBounds* bounds_for(SearchNode* node);
  void plan_afresh(SearchNode& node, std::span<const Window> windows, NodeBounds* bounds);
  bool is_lopsided(const Family& family) const;
  void plan(const Family& family);
  void fill_and_bound();
  void plan_refills();
  void count_work(const NodeBounds& bounds);

  const Shard& shard_;
  const Codes& codes_;
  HistogramPool pool_;
  Filler filler_;
  Refiner refiner_;
  EnumerateSearch uncoded_;
  Resolution resolution_;
  FeatureSet tree_features_;
  std::vector<Window> windows_;
  std::vector<Step> steps_;
  std::vector<NodeBounds> bounds_;
  size_t bounds_in_use_ = 0;
  std::vector<NodeBounds::Scratch> scratch_;
  SearchStats stats_;
};

}  // namespace exactgbm
