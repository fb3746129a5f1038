#pragma once

#include <array>
#include <deque>

#include "split/histogram/histogram.h"

namespace exactgbm {

// Holds the histograms of a tree's nodes, and keeps the memory of those that are given back.
class HistogramStore {
 public:
  // A node's histogram, which is empty until it is given one. The reference lasts.
  Histogram& of(NodeIndex node);

  // Sets the windows' offsets. The pairs are undefined.
  Histogram take(std::span<const Window> windows, double centre);
  void give_back(Histogram& histogram);
  size_t lent_bytes() const { return lent_bytes_; }

 private:
  std::deque<Histogram> by_node_;
  std::array<std::vector<Histogram>, 64> spare_;  // by the logarithm of their size
  size_t lent_bytes_ = 0;
};

}  // namespace exactgbm
