#include "split/bounded/bounded.h"

#include <algorithm>
#include <cassert>

namespace exactgbm {
namespace {

std::shared_ptr<BinBudget> new_budget(const Codes& codes, const CostModel& costs) {
  const size_t many_valued = std::ranges::count_if(codes.columns, &CodedColumn::many_valued);
  return std::make_shared<BinBudget>(codes.columns.size(), costs.most_bins(many_valued));
}

std::vector<Workbench> new_benches(const Shard& shard, const Codes& codes, Arena& arena,
                                   size_t count) {
  std::vector<Workbench> benches;
  benches.reserve(count);
  while (benches.size() < count)
    benches.push_back({{shard, codes}, {arena, shard.costs.scratchpad_bytes()}});
  return benches;
}

// Those that need the other shards' entries, or the rest.
std::vector<FeatureIndex> uncoded_features(const Codes& codes, const Shard& shard, bool joint) {
  std::vector<FeatureIndex> features;
  for (const FeatureIndex feature : codes.uncoded) {
    if (joint == (shard.columns[feature].thin && shard.costs.exchanges()))
      features.push_back(feature);
  }
  return features;
}

}  // namespace

BoundedSearch::BoundedSearch(const Shard& shard, std::shared_ptr<const Codes> codes, Arena& arena,
                             BoundedSearch* leads, int thread)
    : shard_(shard),
      codes_(std::move(codes)),
      budget_(leads ? leads->budget_ : new_budget(*codes_, shard.costs)),
      arena_(arena),
      stores_(leads ? leads->solos_.size() : 1),
      own_benches_(new_benches(shard, *codes_, arena_, leads ? 0 : shard.pool.threads())),
      benches_(leads ? leads->benches_.subspan(thread, 1) : own_benches_),
      bin_costs_(codes_->columns.size(), shard.costs),
      store_(arena_, shard.costs),
      planner_(shard, *codes_, store_, *budget_),
      joint_skimmer_(shard, *codes_, benches_),
      filler_(shard, *codes_, arena_, joint_skimmer_.first_column()),
      bounder_(shard, *codes_, benches_),
      narrower_(shard, *codes_, arena_, benches_),
      refiner_(shard, *codes_, benches_),
      direct_(shard, *codes_),
      uncoded_(shard, uncoded_features(*codes_, shard, false)),
      uncoded_jointly_(shard, uncoded_features(*codes_, shard, true)),
      solos_(shard.pool.threads()) {}

void BoundedSearch::begin_tree() {
  for (Workbench& bench : benches_) bench.pad.forget();
  store_.begin_tree();
  bounder_.begin_tree();
  budget_->take(bin_costs_);
  for (const auto& solo : solos_) {
    if (!solo) continue;
    solo->store_.begin_tree();
    solo->bounder_.begin_tree();
    budget_->take(solo->bin_costs_);
  }
  budget_->adapt(shard_.tree.all_rows);
}

void BoundedSearch::find_splits(std::span<const Family> families) {
  list_nodes_to_search(families, searched_);
  nodes_.clear();
  direct_nodes_.clear();
  for (SearchNode* node : searched_) {
    node->is_direct = direct_.takes(*node);
    (node->is_direct ? direct_nodes_ : nodes_).push_back(node);
  }
  direct_.find_splits(direct_nodes_);
  bounder_.begin(nodes_);

  fill(planner_.plan(families));
  bounder_.find_stretches(nodes_);

  loose_ = nodes_;
  refill_loose_nodes();
  std::erase_if(loose_, [&](const SearchNode* node) { return !planner_.is_blurred(*node); });
  refill_loose_nodes();

  refine();
  uncoded_.find_splits(families);
  uncoded_jointly_.find_splits(searched_);
  release_spent(families);
}

// Each column is scanned here, while it is still in the cache.
void BoundedSearch::fill(std::span<const FillJob> jobs) {
  const size_t skimmed = joint_skimmer_.first_column();
  joint_skimmer_.begin(jobs);
  filler_.fill(jobs, [&](const SearchNode& node, size_t begin, size_t end, int thread) {
    if (!node.needs_bins()) return;
    if (begin < skimmed) bounder_.scan_columns(node, begin, std::min(end, skimmed), thread);
    if (end > skimmed) joint_skimmer_.add_groups(node, std::max(begin, skimmed), end);
  });
  joint_skimmer_.scan(bounder_);
}

// What finer bins could save, the same on every shard: one column is picked however fine they are.
double BoundedSearch::refinement_time(const OpenNode& open) const {
  size_t columns = 0;
  for_each_column(open.stretches, [&](auto) { ++columns; });
  return CostModel::further_picks_time(open.node->rows, shard_.tree.all_rows, columns) +
         CostModel::sifting_time(shard_.tree.all_rows, open.rows_in(open.stretches),
                                 open.stretches.size());
}

// Where a node's mean dwarfs its spread, all u share a sign and the boxes grow with the mean.
// Keeps only such nodes in `loose_`.
void BoundedSearch::refill_loose_nodes() {
  std::erase_if(loose_, [&](const SearchNode* node) {
    return !CostModel::refills(node->rows, codes_->columns.size(),
                               refinement_time(bounder_.open(*node)));
  });
  if (loose_.empty()) return;
  stats_.refills += loose_.size();
  fill(planner_.plan_refills(loose_));
  bounder_.find_stretches(loose_);
}

void BoundedSearch::refine() {
  open_.clear();
  for (const SearchNode* node : nodes_) open_.push_back(bounder_.open(*node));
  narrower_.narrow(open_);
  stats_.rows_refined += refiner_.refine(open_);
  for (const OpenNode& open : open_) {
    assert(open.node->best.score >= open.cutoff);
    count_work(bounder_.open(*open.node));
  }
}

// A node that will be split keeps its histogram for its children, if there is room.
void BoundedSearch::release_spent(std::span<const Family> families) {
  for (const Family& family : families) {
    for (SearchNode* node : {family.smaller, family.larger}) {
      if (node && node->is_direct) release(*node);
      if (!node || !node->histogram) continue;
      node->histogram_bytes = count_pairs(node->histogram->windows) * sizeof(GradientPair);
      const bool evicted = node->best.found() && shard_.costs.evicts(store_.lent_bytes() * stores_);
      stats_.evictions += evicted;
      // Its children will start from whole windows.
      if (evicted) node->histogram_bytes = planner_.fresh_pairs(node->rows) * sizeof(GradientPair);
      if (evicted || !node->best.found()) release(*node);
    }
  }
}

void BoundedSearch::count_work(const OpenNode& open) {
  const SearchNode& node = *open.node;
  const std::vector<Window>& windows = node.histogram->windows;
  for (size_t column = codes_->thin_columns; column < windows.size(); ++column) {
    const Window& window = windows[column];
    if (!window.many_valued || window.occupied_begin == window.occupied_end) continue;
    if (!contains(node.features, codes_->columns[column].feature)) continue;
    bin_costs_.count_bins(column, window.bins, node.rows);
    stats_.bins_pruned += window.occupied_end - window.occupied_begin;
  }
  size_t columns = 0;
  for_each_column(open.stretches, [&](auto) { ++columns; });
  const double pick_time = CostModel::further_picks_time(node.rows, shard_.tree.all_rows, columns) /
                           std::max<size_t>(columns - 1, 1);
  for_each_column(open.stretches, [&](std::span<const Stretch> stretches) {
    const bool won = stretches[0].feature == node.best.feature;
    const double sift_time = CostModel::sifting_time(shard_.tree.all_rows, open.rows_in(stretches),
                                                     stretches.size() - won);
    bin_costs_.count_refinement(stretches[0].column, sift_time, won ? 0 : pick_time);
    for (const Stretch& stretch : stretches) {
      stats_.bins_pruned -= std::min<size_t>(stretch.bins, stats_.bins_pruned);
      stats_.bins_refined += stretch.bins;
    }
  });
}

double BoundedSearch::share_of_batch(const SearchNode& node) const {
  return 1.0 * node.histogram_bytes / shard_.costs.batch_bytes(!codes_->uncoded.empty());
}

bool BoundedSearch::goes_solo(const SearchNode& node, bool best_first) const {
  if (uncoded_.sweeps()) return false;
  const size_t adds_per_row = codes_->lanes.size() + codes_->uncoded.size() +
                              codes_->thin_entries_per_row(shard_.columns.rows());
  return shard_.costs.goes_solo(
      {node.rows, shard_.tree.all_rows, adds_per_row, node.histogram_bytes, best_first},
      shard_.pool.active_threads());
}

Search* BoundedSearch::solo(int thread, const Shard& own) {
  solos_[thread] = std::make_unique<BoundedSearch>(own, codes_, arena_, this, thread);
  return solos_[thread].get();
}

SearchStats BoundedSearch::stats() const {
  SearchStats stats = stats_;
  for (const auto& solo : solos_) {
    if (solo) stats += solo->stats_;
  }
  return stats;
}

}  // namespace exactgbm
