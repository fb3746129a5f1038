#pragma once

#include "runtime/system/processor.h"
#include "split/search.h"

namespace exactgbm {

// The thin columns, cut down to the rows of a few nodes. It reads those rows of the sparse table,
// so its time follows the nodes' entries and not the columns'.
class NodeEntries {
 public:
  struct alignas(kCacheLine) Scratch {
    std::vector<SortedEntry> sorted;
    std::vector<double> values;
  };

  // Only `features` are gathered.
  NodeEntries(const Shard& shard, std::span<const FeatureIndex> features);

  void gather(std::span<SearchNode* const> nodes);
  // Those in which the nodes have an entry.
  std::span<const FeatureIndex> features() const { return found_; }
  // Sorts one of them. The column lasts as long as `scratch` is not used again.
  Column sorted(FeatureIndex feature, Scratch& scratch);

 private:
  struct Entry {
    double value;
    RowIndex row;
  };
  struct Range {
    size_t end = 0;
    uint32_t count = 0;
    bool wanted = false;
  };

  template <class Visit>
  void for_each_entry(std::span<SearchNode* const> nodes, const Visit& visit);

  const Shard& shard_;
  std::vector<Range> ranges_;  // by feature, in `entries_`
  std::vector<FeatureIndex> found_;
  Buffer<Entry> entries_;
};

}  // namespace exactgbm
