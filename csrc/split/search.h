#pragma once

#include <memory>
#include <span>
#include <vector>

#include "split/category_guard.h"
#include "split/shard.h"
#include "split/split.h"

namespace exactgbm {

struct CodedColumn;
struct Histogram;

// A node, as the searches see it.
struct SearchNode {
  NodeRows own_rows;
  size_t rows = 0;  // in all shards
  NodeRule rule{};
  CategoryGuard guard;
  FeatureSet features;
  bool may_split = false;
  Split best;

  // Only the searches use these.
  Histogram* histogram = nullptr;
  size_t histogram_bytes = 0;  // even if it has been evicted
  uint32_t tag = 0;            // see NodeTags
  uint32_t place = 0;          // in the batch
  bool is_direct = false;      // see DirectSearch

  bool needs_bins() const { return may_split && !is_direct; }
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

  // Forgets the nodes of the tree before.
  virtual void begin_tree() {}
  // Sets `best` in the children that may split.
  virtual void find_splits(std::span<const Family> families) = 0;
  // Says that a node will not be split.
  virtual void release(SearchNode& /*node*/) {}
  // Nodes are best split together if their shares add up to at most 1. All shards must agree.
  virtual double share_of_batch(const SearchNode& /*node*/) const { return 0; }
  // The column of a feature, if it has keys that rows can be divided by.
  virtual const CodedColumn* keyed(FeatureIndex /*feature*/) const { return nullptr; }

  // Whether a node, and those split along with it, are better left to one thread each.
  virtual bool goes_solo(const SearchNode& /*node*/, bool /*best_first*/) const { return false; }
  // If so, this is the search with which a thread takes such nodes over. `own` has a pool of one.
  virtual Search* solo(int /*thread*/, const Shard& /*own*/) { return nullptr; }

  virtual SearchStats stats() const { return {}; }
};

// Lists the children that may split.
inline void list_nodes_to_search(std::span<const Family> families,
                                 std::vector<SearchNode*>& nodes) {
  nodes.clear();
  for (const Family& family : families) {
    for (SearchNode* node : {family.smaller, family.larger}) {
      if (node && node->may_split) nodes.push_back(node);
    }
  }
}

}  // namespace exactgbm
