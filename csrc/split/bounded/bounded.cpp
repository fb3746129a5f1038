#include "split/bounded/bounded.h"

#include <algorithm>
#include <cassert>

namespace exactgbm {

BoundedSearch::BoundedSearch(const Shard& shard, std::shared_ptr<const Codes> codes)
    : shard_(shard),
      codes_(std::move(codes)),
      budget_(codes_->columns.size(), shard.costs),
      planner_(shard, *codes_, store_, budget_),
      filler_(shard, *codes_, store_),
      refiner_(shard, *codes_),
      uncoded_(shard, codes_->uncoded),
      scratch_(shard.pool.threads()) {}

void BoundedSearch::begin_tree(const FeatureSet& features) {
  assert(store_.lent_bytes() == 0);
  planner_.begin_tree(features);
  budget_.adapt(shard_.all_rows);
}

void BoundedSearch::find_splits(std::span<const Family> families) {
  const std::vector<SearchNode*> nodes = nodes_to_search(families);
  assign_bounds(nodes);

  fill(planner_.plan(families));
  bound(nodes);

  const std::vector<SearchNode*> loose = loose_among(nodes);
  fill(planner_.plan_refills(loose));
  bound(loose);

  refine(nodes);
  uncoded_.search(nodes);
  release_spent(families);
}

// Each column gets its first scan here, while it is still in the cache.
void BoundedSearch::fill(std::span<const FillJob> jobs) {
  for (const FillJob& job : jobs) {
    for (const auto [node, histogram] : {job.filled, job.derived}) {
      if (node && node->may_split) bounds_of(*node).begin(shard_, *codes_, *node, *histogram);
    }
  }
  filler_.fill(jobs, [&](const SearchNode& node, size_t begin, size_t end, int thread) {
    if (node.may_split) bounds_of(node).scan_columns(begin, end, scratch_[thread]);
  });
}

void BoundedSearch::bound(Nodes nodes) {
  size_t nanoseconds = 0;
  for (const SearchNode* node : nodes) {
    nanoseconds += CostModel::bounding_time(node->rows, codes_->columns.size());
  }
  shard_.run(nanoseconds, nodes.size(), [&](size_t index, int thread) {
    bounds_of(*nodes[index]).find_stretches(scratch_[thread]);
  });
}

// Where a node's mean dwarfs its spread, all u share a sign and the boxes grow with the mean.
std::vector<SearchNode*> BoundedSearch::loose_among(Nodes nodes) {
  std::vector<SearchNode*> loose;
  for (SearchNode* node : nodes) {
    double nanoseconds = 0;
    for_each_column(bounds_of(*node).open().stretches,
                    [&](auto stretches) { nanoseconds += refiner_.joint_time(*node, stretches); });
    if (CostModel::refills(node->rows, codes_->columns.size(), nanoseconds)) loose.push_back(node);
  }
  stats_.refills += loose.size();
  return loose;
}

void BoundedSearch::refine(Nodes nodes) {
  std::vector<OpenNode> open;
  for (const SearchNode* node : nodes) {
    open.push_back(bounds_of(*node).open());
    count_work(*node);
  }
  stats_.rows_refined += refiner_.refine(open);
}

// A node that will be split keeps its histogram for its children, if there is room.
void BoundedSearch::release_spent(std::span<const Family> families) {
  for (const Family& family : families) {
    for (const SearchNode* node : {family.smaller, family.larger}) {
      if (!node) continue;
      const bool evicted = node->best.found() && CostModel::evicts(store_.lent_bytes());
      stats_.evictions += evicted;
      if (evicted || !node->best.found()) release(*node);
    }
  }
}

void BoundedSearch::assign_bounds(Nodes nodes) {
  bounds_.resize(std::max(bounds_.size(), nodes.size()));
  for (size_t place = 0; place < nodes.size(); ++place) {
    const size_t index = nodes[place]->index;
    place_in_batch_.resize(std::max(place_in_batch_.size(), index + 1));
    place_in_batch_[index] = place;
  }
}

void BoundedSearch::count_work(const SearchNode& node) {
  const NodeBounds& bounds = bounds_of(node);
  const std::vector<Window>& windows = store_.of(node.index).windows;
  for (size_t column = codes_->thin_columns; column < windows.size(); ++column) {
    const Window& window = windows[column];
    if (!window.many_valued || !bounds.on_offer(column)) continue;
    budget_.count_bins(column, window.bins, node.rows);
    stats_.bins_pruned += window.occupied_end - window.occupied_begin;
  }
  for_each_column(bounds.open().stretches, [&](std::span<const Stretch> stretches) {
    budget_.count_refinement(stretches[0].column, refiner_.joint_time(node, stretches));
    for (const Stretch& stretch : stretches) {
      stats_.bins_pruned -= stretch.bins;
      stats_.bins_refined += stretch.bins;
    }
  });
}

size_t BoundedSearch::batch_size(const SearchNode& node) {
  // Both children of an evicted node start afresh.
  const Histogram& own = store_.of(node.index);
  const size_t pairs = own ? count_pairs(own.windows) : 2 * planner_.fresh_pairs(node.rows);
  return shard_.costs.batch_size(pairs * sizeof(GradientPair), !codes_->uncoded.empty());
}

}  // namespace exactgbm
