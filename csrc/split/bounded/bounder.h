#pragma once

#include "gradients/value_sums.h"
#include "runtime/system/processor.h"
#include "split/bounded/workbench.h"
#include "split/histogram/histogram.h"

namespace exactgbm {

// Finds out what the histograms of a batch of nodes say about their best splits.
//
// A node's *cutoff* is a score that its best split is known to reach. Columns are scanned in any
// order and on any thread. Each raises the cutoff to its best bin edge, and notes the bins that are
// live so far. Those that are still live at the end are the same for every order.
class Bounder {
 public:
  Bounder(const Shard& shard, const Codes& codes, std::span<Workbench> benches)
      : shard_(shard), codes_(codes), benches_(benches), scratch_(shard.pool.threads()) {}

  void begin_tree();
  void begin(std::span<SearchNode* const> nodes);
  void scan_columns(const SearchNode& node, size_t begin, size_t end, int thread);
  // These two take the results of a scan that was made elsewhere, and had reached `cutoff`.
  void note(const SearchNode& node, size_t column, const Surroundings& around,
            std::span<const LiveBin> live, double cutoff, int thread);
  void raise_cutoff(const SearchNode& node, double cutoff);
  // For the nodes that were scanned since the last call: offers the splits that the bins settle,
  // and makes stretches of the others.
  void find_stretches(std::span<SearchNode* const> nodes);

  OpenNode open(const SearchNode& node) const;

 private:
  struct alignas(kCacheLine) Record {
    SearchNode* node;
    double cutoff;  // threads raise it atomically
    std::vector<Stretch> stretches;
  };

  // A column that reached its node's cutoff when it was scanned.
  struct Contender {
    uint32_t place, column;
    double reach;  // its highest bound
    GradientPair missing{};
    std::span<LiveBin> live{};
  };

  struct alignas(kCacheLine) Scratch {
    std::vector<Contender> contenders;
    std::vector<ValueSum> levels;
  };

  Surroundings surroundings(const SearchNode& node, size_t column, GradientPair missing) const;
  double scan_bins(const SearchNode& node, size_t column, double cutoff, int thread);
  void offer_levels(const SearchNode& node, size_t column, int thread, Split& best);
  void settle(const Contender& contender, int thread);

  const Shard& shard_;
  const Codes& codes_;
  const std::span<Workbench> benches_;  // by thread
  std::vector<Record> records_;         // by place
  std::vector<Scratch> scratch_;
  std::vector<Contender> contenders_;
  std::vector<std::span<const Contender>> by_node_;
};

}  // namespace exactgbm
