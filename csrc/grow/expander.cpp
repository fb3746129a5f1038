#include "grow/expander.h"

#include <algorithm>

namespace exactgbm {

Expander::Solo::Solo(const Shard& shared, Search& leads, int thread)
    : costs(shared.costs.for_one_thread()),
      shard{shared.columns, shared.tree, costs, pool, alone},
      splitter(shard, *leads.solo(thread, shard)) {}

Expander::Expander(TreeRows& rows, Search& search)
    : rows_(rows),
      search_(search),
      shared_(rows.shard(), search),
      solos_(rows.shard().pool.threads()),
      tasks_(rows.shard().pool) {}

GrowingNode& Expander::start(TreeRules& rules, const GradientPair* gradients) {
  shared_.begin_tree();
  for (const auto& solo : solos_) {
    if (solo) solo->splitter.begin_tree();
  }
  GrowingNode& root = shared_.new_node();
  rows_.start(root, rules, gradients);
  search_.begin_tree();
  const Family family{nullptr, &root, nullptr};
  search_.find_splits({&family, 1});
  return root;
}

// Only a solo search can take a node whose rows are packed.
bool Expander::is_packed(const GrowingNode& node) const {
  return node.own_rows.segments.size() < rows_.partition().blocks();
}

// While they are too few to keep the threads busy, small nodes fill the gaps between large ones.
void Expander::share_small_nodes() {
  const auto shared = std::ranges::partition(
      small_, [&](TaskTrees::Task task) { return is_packed(*static_cast<GrowingNode*>(task)); });
  for (TaskTrees::Task task : shared) large_.push_back(static_cast<GrowingNode*>(task));
  small_.erase(shared.begin(), shared.end());
}

// As many of the last large nodes as the search has room for.
std::span<GrowingNode* const> Expander::next_batch() {
  size_t count = 1;
  for (double full = search_.share_of_batch(*large_.back()); count < large_.size(); ++count) {
    full += search_.share_of_batch(*large_[large_.size() - 1 - count]);
    if (full > 1) break;
  }
  return std::span(large_).last(count);
}

void Expander::expand(std::span<GrowingNode* const> nodes, TreeRules& rules, bool search_children,
                      const GoesOn& goes_on) {
  large_.clear();
  small_.clear();
  const auto add = [&](GrowingNode* node) {
    const bool solo = is_packed(*node) || search_.goes_solo(*node, rules.params().max_leaves > 0);
    solo ? small_.push_back(node) : large_.push_back(node);
  };
  std::ranges::for_each(nodes, add);
  while (true) {
    if (CostModel::are_few_for_solos(small_.size(), rows_.shard().pool.active_threads()))
      share_small_nodes();
    if (large_.empty()) break;
    const auto batch = next_batch();
    const auto children = shared_.split(batch, rules, search_children);
    large_.resize(large_.size() - batch.size());
    for (GrowingNode* child : children) {
      if (goes_on(*child)) add(child);
    }
  }
  expand_solo(rules, search_children, goes_on);
}

void Expander::expand_solo(TreeRules& rules, bool search_children, const GoesOn& goes_on) {
  const auto rows_of = [](TaskTrees::Task task) { return static_cast<GrowingNode*>(task)->rows; };
  std::ranges::sort(small_, std::greater(), rows_of);
  tasks_.run(small_, [&](TaskTrees::Task task, int thread, auto& more) {
    if (!solos_[thread]) solos_[thread] = std::make_unique<Solo>(rows_.shard(), search_, thread);
    GrowingNode* const node = static_cast<GrowingNode*>(task);
    NodeRows& rows = node->own_rows;
    if (rules.may_search_below(*node) &&
        rows_.shard().costs.packs_rows(rows.count, rows.segments.size(),
                                       rules.params().max_leaves > 0)) {
      rows_.partition().pack(rows);
    }
    for (GrowingNode* child : solos_[thread]->splitter.split({&node, 1}, rules, search_children)) {
      if (goes_on(*child)) more.push_back(child);
    }
  });
}

}  // namespace exactgbm
