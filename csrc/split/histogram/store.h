#pragma once

#include <array>
#include <deque>

#include "split/histogram/histogram.h"

namespace exactgbm {

// Lends histograms out, and keeps the memory of those that are given back.
//
// One that another store lent may be given back here too, and is then used here until the tree
// ends. So threads pass nodes to each other without sharing a store.
class HistogramStore {
 public:
  // Takes back all that it lent, and lets go of the others.
  void begin_tree();

  // Sets the windows' offsets. The pairs are undefined.
  Histogram* take(std::span<const Window> windows, double centre);
  // Leaves the pointer null. It may be null already.
  void give_back(Histogram*& histogram);
  size_t lent_bytes() const { return lent_bytes_; }

 private:
  void keep_spare(Histogram& histogram);

  std::deque<Histogram> owned_;
  std::array<std::vector<Histogram*>, 35> spare_;  // by the logarithm of their size
  std::atomic<size_t> lent_bytes_ = 0;
};

}  // namespace exactgbm
