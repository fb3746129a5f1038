#pragma once

#include <optional>

#include "split/categories.h"
#include "split/enumerate/node_entries.h"
#include "split/enumerate/node_tags.h"
#include "split/search.h"

namespace exactgbm {

// The definition of the best split: (12) at every threshold.
//
// One pass over a presorted column serves a whole batch of nodes, each of which keeps the sums of
// its rows so far. A thin column's implicit run gets its sums by subtraction from the node's.
class EnumerateSearch : public Search {
 public:
  // The numeric ones among `features` must be sorted.
  EnumerateSearch(const Shard& shard, std::span<const FeatureIndex> features);
  ~EnumerateSearch() override;

  // Offers the children the splits of these features. It must be shown every family of a tree
  // that has a descendant to search.
  void find_splits(std::span<const Family> families) override;
  // Whether every batch costs a pass over some sorted columns.
  bool sweeps() const { return !dense_.empty() || !thin_.empty(); }

 private:
  class Sweeper;

  void tag_root(SearchNode& root);
  void tag_children(std::span<const Family> families);
  void sweep_batch(std::span<SearchNode* const> nodes);
  template <class ColumnOf>
  void sweep_each(std::span<SearchNode* const> nodes, std::span<const FeatureIndex> features,
                  const ColumnOf& column_of);
  bool gathers(std::span<SearchNode* const> nodes) const;

  const Shard& shard_;
  std::vector<FeatureIndex> dense_, thin_, categorical_;
  size_t thin_entries_ = 0;
  NodeTags tags_{0};
  std::vector<SearchNode*> nodes_;
  std::optional<NodeEntries> gathered_;  // once a batch has been small enough
  std::vector<NodeEntries::Scratch> scratch_;
  std::vector<Sweeper> sweepers_;  // one for each thread
  CategoryTally tally_;
};

}  // namespace exactgbm
