#pragma once

#include <functional>

#include "grow/splitter.h"
#include "grow/tree_rows.h"
#include "runtime/task_trees.h"

namespace exactgbm {

// Splits nodes and their descendants, in whichever order suits the threads.
//
// Large nodes come first, and all threads share each step of their work. The others then *go solo*:
// one thread splits a node from start to end, and nobody waits for it. But while they are too few
// to keep the threads busy, they are shared like large ones. A node's split does not depend on when
// it is made, so this changes only the speed.
class Expander {
 public:
  // Any thread may be asked whether a child that has a split is to be split too.
  using GoesOn = std::function<bool(GrowingNode& child)>;

  Expander(TreeRows& rows, Search& search);

  // Starts a tree, and searches its root. The nodes of the tree before are gone.
  GrowingNode& start(TreeRules& rules, const GradientPair* gradients);
  void expand(std::span<GrowingNode* const> nodes, TreeRules& rules, bool search_children,
              const GoesOn& goes_on);

 private:
  // What one thread needs to split nodes by itself.
  struct Solo {
    Solo(const Shard& shared, Search& leads, int thread);

    CostModel costs;
    ThreadPool pool{1};
    Peers alone;
    Shard shard;
    Splitter splitter;
  };

  bool is_packed(const GrowingNode& node) const;
  void share_small_nodes();
  std::span<GrowingNode* const> next_batch();
  void expand_solo(TreeRules& rules, bool search_children, const GoesOn& goes_on);

  TreeRows& rows_;
  Search& search_;
  Splitter shared_;
  std::vector<std::unique_ptr<Solo>> solos_;  // by thread, once it has needed one
  TaskTrees tasks_;
  std::vector<GrowingNode*> large_;
  std::vector<TaskTrees::Task> small_;
};

}  // namespace exactgbm
