#pragma once

#include <array>
#include <deque>

#include "runtime/arena.h"
#include "split/histogram/histogram.h"

namespace exactgbm {

// Lends histograms out to one thread. Large ones lie in an arena that all threads share. Small ones
// are too quickly used for a lock, so the store keeps their memory when they are given back.
//
// One that another store lent may be given back here too, and is then used here until the tree
// ends. So threads pass nodes to each other without sharing a store.
class HistogramStore {
 public:
  HistogramStore(Arena& arena, const CostModel& costs) : arena_(arena), costs_(costs) {}

  // Takes back all that it lent, and lets go of the others. The arena must be cleared too.
  void begin_tree();

  // Sets the windows' offsets. The pairs are undefined.
  Histogram* take(std::span<const Window> windows, double centre);
  // Leaves the pointer null. It may be null already.
  void give_back(Histogram*& histogram);
  size_t lent_bytes() const { return lent_bytes_; }

 private:
  Histogram& take_small(size_t pairs);
  Histogram& take_large(size_t pairs);
  void keep_spare(Histogram& histogram);

  Arena& arena_;
  const CostModel& costs_;
  std::deque<Histogram> owned_;
  // By the logarithm of the size of their own memory. Those at 0 have none, and use the arena's.
  std::array<std::vector<Histogram*>, 35> spare_;
  std::atomic<size_t> lent_bytes_ = 0;
};

}  // namespace exactgbm
