#pragma once

#include <deque>

#include "grow/node_divider.h"
#include "grow/tree_rules.h"

namespace exactgbm {

// Splits batches of nodes on the threads of a shard, and searches their children.
class Splitter {
 public:
  Splitter(const Shard& shard, Search& search) : shard_(shard), search_(search), divider_(shard) {}

  // Ends the life of the nodes that it has made, and uses their memory again.
  void begin_tree() { used_nodes_ = 0; }
  GrowingNode& new_node();

  // Returns the children that have a split in turn. The next call overwrites the list.
  std::span<GrowingNode* const> split(std::span<GrowingNode* const> parents, TreeRules& rules,
                                      bool search_children);

 private:
  const Shard& shard_;
  Search& search_;
  NodeDivider divider_;
  std::deque<GrowingNode> nodes_;
  size_t used_nodes_ = 0;
  std::vector<PendingSplit> pending_;
  std::vector<Family> families_;
  std::vector<GrowingNode*> children_;
};

}  // namespace exactgbm
