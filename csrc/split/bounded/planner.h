#pragma once

#include "split/histogram/fill_job.h"
#include "split/histogram/fill_kernels.h"
#include "split/histogram/store.h"
#include "tuning/bin_budget.h"

namespace exactgbm {

// Gives nodes their histograms, with windows and a centre, and says how each is to be filled.
//
// Normally the smaller child is filled from its rows, and the larger gets the parent's histogram
// less that one. Both then inherit the parent's centre, and have bins that are no finer. In a
// *lopsided* family the smaller child is so small that it gets few bins and a centre of its own.
class FillPlanner {
 public:
  FillPlanner(const Shard& shard, const Codes& codes, HistogramStore& store,
              const BinBudget& budget);

  // The jobs last until the next call of either function.
  std::span<const FillJob> plan(std::span<const Family> families);
  std::span<const FillJob> plan_refills(std::span<SearchNode* const> nodes);
  // How many pairs a node gets if it has no histogram to inherit.
  size_t fresh_pairs(size_t rows) { return count_pairs(whole_windows(rows)); }

 private:
  // Inherited bins are unions of the old ones, as subtraction needs. Measured ones cover only the
  // codes in `ranges_`.
  enum class Bins { kInherited, kFresh, kMeasured };

  std::span<const Window> with_joint_pairs();
  std::span<const Window> whole_windows(size_t rows);
  std::span<const Window> narrowed_windows(const Histogram& histogram, double scale, Bins bins);
  void plan_afresh(SearchNode& node, std::span<const Window> windows);
  bool is_lopsided(const Family& family, const Histogram& inherited) const;
  void measure_ranges(const NodeRows& rows);
  void plan_lopsided(SearchNode& smaller, SearchNode& larger);
  void plan_children(const Family& family);

  const Shard& shard_;
  const Codes& codes_;
  HistogramStore& store_;
  const BinBudget& budget_;
  std::vector<Window> windows_;
  std::vector<LaneRanges> ranges_;  // by panel
  std::vector<FillJob> jobs_;
};

}  // namespace exactgbm
