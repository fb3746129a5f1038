#pragma once

#include "gradients/value_sums.h"
#include "split/bounded/bound_kernels.h"
#include "split/bounded/stretch.h"
#include "split/histogram/histogram.h"

namespace exactgbm {

// What a node's histogram says about its best split.
//
// The *cutoff* is a score that a real candidate has, and a column's *reach* is the highest bound of
// its bins. First each column is scanned, in any order and on any thread; its best bin edge raises
// the cutoff. Then the columns that still reach the cutoff are scanned again, to offer those edges
// and list the stretches that could beat them.
class alignas(64) NodeBounds {
 public:
  struct alignas(64) Scratch {
    Buffer<LiveBin> live;
    std::vector<ValueSum> levels;
  };

  void begin(const Shard& shard, const Codes& codes, SearchNode& node, Histogram& histogram);
  void scan_columns(size_t begin, size_t end, Scratch& scratch);
  void find_stretches(Scratch& scratch);

  OpenNode open() const { return {node_, stretches_}; }
  bool on_offer(size_t column) const;

 private:
  ThresholdOffers offers_for(size_t column) const;
  ScanResult scan(size_t column, double cutoff, LiveBin* live) const;
  void offer_levels(size_t column, Scratch& scratch, Split& best) const;
  void select_bins(size_t column, Scratch& scratch);

  const Shard* shard_ = nullptr;
  const Codes* codes_ = nullptr;
  SearchNode* node_ = nullptr;
  Histogram* histogram_ = nullptr;
  double cutoff_ = 0;          // threads raise it atomically
  std::vector<double> reach_;  // by column
  std::vector<Stretch> stretches_;
};

}  // namespace exactgbm
