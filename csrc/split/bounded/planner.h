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
  // Whether the widths of a node's bins are much enlarged by their code's rounding, as happens on
  // labels without noise. Once such a node has been refilled, all refills get two pairs a bin.
  bool is_blurred(const SearchNode& node) const;
  // How many pairs a node gets if it has no histogram to inherit.
  size_t fresh_pairs(size_t rows);

 private:
  // Inherited bins are unions of the old ones, as subtraction needs. Measured ones cover only the
  // codes in `ranges_`.
  enum class Bins { kInherited, kFresh, kMeasured };

  WidthCode width_code(size_t rows) const;
  void choose_whole_windows(size_t rows);
  void choose_narrowed_windows(const Histogram& histogram, double scale, Bins bins);
  // These three use the windows that were chosen last.
  std::span<const Window> laid_out(WidthCode widths);
  void give_histogram(SearchNode& node, double centre, WidthCode widths);
  void plan_afresh(SearchNode& node, WidthCode widths);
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
  bool has_met_blur_ = false;
};

}  // namespace exactgbm
