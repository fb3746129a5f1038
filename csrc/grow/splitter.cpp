#include "grow/splitter.h"

#include <cassert>
#include <memory>

#include "split/changed_values.h"

namespace exactgbm {
namespace {

// Whether the rows went where the search thought that they would.
[[maybe_unused]] bool divided_as_scored(const Shard& shard, const GrowingNode& parent,
                                        const Division& division) {
  const NodeRows& left = parent.left->own_rows;
  const bool all_here = left.count == division.left_rows;
  return (parent.best.kind == SplitKind::kPresence ||
          division.highest_left < division.lowest_right) &&
         (!all_here || shard.sum_of(left) == parent.best.left);
}

}  // namespace

GrowingNode& Splitter::new_node() {
  if (used_nodes_ == nodes_.size()) nodes_.emplace_back();
  GrowingNode& node = nodes_[used_nodes_++];
  NodeRows memory = std::move(node.own_rows);
  std::destroy_at(&node);
  new (&node) GrowingNode;  // assigning a temporary took 1% of a small table's time
  node.own_rows = std::move(memory);
  return node;
}

std::span<GrowingNode* const> Splitter::split(std::span<GrowingNode* const> parents,
                                              TreeRules& rules, bool search_children) {
  pending_.clear();
  for (GrowingNode* parent : parents) {
    parent->left = &new_node();
    parent->right = &new_node();
    const NodeRows& rows = parent->own_rows;
    RowTest test = row_test(*parent);
    test.offer_keys(search_.keyed(test.feature), rows.count, rows.masked.masks,
                    shard_.columns.rows());
    pending_.push_back(
        {&parent->own_rows, &parent->left->own_rows, &parent->right->own_rows, test});
  }
  const std::span<const Division> divisions = divider_.divide(pending_);

  families_.clear();
  for (size_t i = 0; i < parents.size(); ++i) {
    GrowingNode &parent = *parents[i], &left = *parent.left, &right = *parent.right;
    const Division& division = divisions[i];
    require_unchanged_values(division.left_rows > 0 && division.left_rows < parent.rows);
    assert(divided_as_scored(shard_, parent, division));
    parent.is_split = !rules.is_noise(parent, division.left_rows);
    if (parent.is_split) {
      parent.threshold = threshold_between(division.highest_left, division.lowest_right);
      parent.needs_float64 =
          !survives_float32(division.highest_left, parent.threshold, division.lowest_right);
      rules.start_children(parent, left, right, division.left_rows);
    }
    if (search_children && (left.may_split || right.may_split)) {
      families_.push_back(Family::of(parent, left, right));
    } else {
      search_.release(parent);
    }
  }
  children_.clear();
  if (families_.empty()) return {};
  search_.find_splits(families_);
  for (const Family& family : families_) {
    // The last is split first. If that is the smaller, the histograms that wait shrink quickly.
    for (SearchNode* child : {family.larger, family.smaller}) {
      if (child->best.found()) children_.push_back(static_cast<GrowingNode*>(child));
    }
  }
  return children_;
}

}  // namespace exactgbm
