#pragma once

#include <memory>
#include <span>
#include <vector>

#include "split/category_guard.h"
#include "split/shard.h"
#include "split/split.h"

namespace exactgbm {

// Features on offer: a flag for each, or null for all of them.
using FeatureSet = std::shared_ptr<const std::vector<bool>>;

inline bool contains(const FeatureSet& set, FeatureIndex feature) {
  return !set || (*set)[feature];
}

// A node, as the searches see it.
struct SearchNode {
  NodeIndex index = 0;
  Tag tag = kNoTag;
  size_t rows = 0;  // in all shards
  NodeRule rule{};
  CategoryGuard guard;
  FeatureSet features;
  bool may_split = false;
  Split best;

  // The centre for bins that are filled from this node's own rows.
  double centre() const { return rule.total.g / rule.total.h; }
  // About how many of its rows, over all shards, make up `h`.
  double rows_in(double h) const { return h / rule.total.h * rows; }

  // Where none were seen, missing values go to the child with the larger H.
  bool sends_missing_left() const {
    if (best.kind == SplitKind::kNoMissing) return 2 * best.left.h >= rule.total.h;
    return best.kind != SplitKind::kMissingRight;
  }
};

// The children of one split, or the root: that is a smaller child with no sibling or parent.
struct Family {
  SearchNode *parent, *smaller, *larger;

  static Family of(SearchNode& parent, SearchNode& left, SearchNode& right) {
    return left.rows <= right.rows ? Family{&parent, &left, &right}
                                   : Family{&parent, &right, &left};
  }
};

// How much work the bound saved.
struct SearchStats {
  size_t bins_pruned = 0, bins_refined = 0, rows_refined = 0, refills = 0, evictions = 0;

  void operator+=(const SearchStats& more) {
    bins_pruned += more.bins_pruned;
    bins_refined += more.bins_refined;
    rows_refined += more.rows_refined;
    refills += more.refills;
    evictions += more.evictions;
  }
};

// A way to find the best split. All ways find the same one.
class Search {
 public:
  virtual ~Search() = default;

  // Starts a tree whose splits use only `features`.
  virtual void begin_tree(const FeatureSet& /*features*/) {}
  // Sets `best` in the children that may split.
  virtual void find_splits(std::span<const Family> families) = 0;
  // Says that a node will not be split.
  virtual void release(const SearchNode& /*node*/) {}
  // How many nodes like this one are best split together.
  virtual size_t batch_size(const SearchNode& /*node*/) { return SIZE_MAX; }
  virtual SearchStats stats() const { return {}; }
};

// The children that may split.
inline std::vector<SearchNode*> nodes_to_search(std::span<const Family> families) {
  std::vector<SearchNode*> nodes;
  for (const Family& family : families) {
    for (SearchNode* node : {family.smaller, family.larger}) {
      if (node && node->may_split) nodes.push_back(node);
    }
  }
  return nodes;
}

}  // namespace exactgbm
