#pragma once

#include "split/bound_kernels.h"
#include "split/stretch.h"
#include "split/value_sums.h"

namespace exactgbm {

// What a node's histogram says about its best split.
//
// First each column is bounded, in any order and on any thread; its best bin edge raises the
// cutoff. Then the columns that still reach the cutoff are looked at again, to offer those edges
// and list the stretches that could beat them.
class alignas(64) NodeBounds {
 public:
  struct alignas(64) Scratch {
    Buffer<LiveBin> live;
    std::vector<ValueSum> levels;
  };

  void begin(const Shard& shard, const Codes& codes, SearchNode& node);
  void bound_columns(size_t begin, size_t end, Scratch& scratch);
  void select(Scratch& scratch);

  OpenNode open() const { return {node_, stretches_}; }
  bool on_offer(size_t column) const;
  size_t open_bins() const { return open_bins_; }

 private:
  ThresholdOffers offers_for(size_t column) const;
  ScanResult scan(size_t column, double cutoff, LiveBin* live) const;
  void offer_levels(size_t column, Scratch& scratch, Split& best) const;
  void select_bins(size_t column, Scratch& scratch);

  const Shard* shard_ = nullptr;
  const Codes* codes_ = nullptr;
  SearchNode* node_ = nullptr;
  double cutoff_ = 0;          // a real candidate scores this; threads raise it atomically
  std::vector<double> reach_;  // by column: none of its candidates that matter scores higher
  std::vector<Stretch> stretches_;
  size_t open_bins_ = 0;
};

}  // namespace exactgbm
