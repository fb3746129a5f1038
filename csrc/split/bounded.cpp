#include "split/bounded.h"

#include <algorithm>
#include <cmath>

namespace exactgbm {
namespace {

// Nanoseconds for each row and column of a refill. At 2, step-like labels took 45% longer; at 0.35,
// deep trees took 6% longer.
constexpr double kRefillCost = 0.7;
// A refill must leave less open even where the centre was right, so its bins are finer. 1 did as
// well, and 2.5 took 5% longer.
constexpr double kRefillFineness = 1.5;
// A family is lopsided below this many adds for each of the parent's cells. With 0, 1 and 3, eight
// cases took 1.06, 1.01 and 1 times as long; 6 did no better.
constexpr size_t kLopsidedAddsPerCell = 3;
// Histograms of waiting nodes beyond this are dropped, and their children filled from the rows.
constexpr size_t kMostPoolBytes = size_t{512} << 20;
// A batch's histograms should stay in the caches, unless a batch has a large cost of its own. From
// 0.4 to 8 MB did alike on average over seven tables, and 8 MB held up to 38 MB more memory.
constexpr size_t kCachedBytesPerThread = 1 << 20;

}  // namespace

BoundedSearch::BoundedSearch(const Shard& shard)
    : shard_(shard),
      codes_(shard.columns.codes(shard.pool, shard.peers)),
      filler_(shard, codes_, pool_),
      refiner_(shard, codes_),
      uncoded_(shard, codes_.uncoded),
      resolution_(codes_.columns.size(), shard.peers),
      windows_(codes_.columns.size()),
      scratch_(shard.pool.threads()) {}

size_t BoundedSearch::batch_size(const SearchNode& node) const {
  const bool cheap = shard_.peers.alone() && codes_.uncoded.empty();
  const size_t bytes = cheap ? kCachedBytesPerThread * shard_.pool.threads() : kMostPoolBytes / 4;
  size_t cells = 1;
  for (const Window& window : node.histogram.windows) cells += window.cells();
  return std::max<size_t>(1, bytes / (cells * sizeof(GradientPair)));
}

std::span<const Window> BoundedSearch::whole_windows(size_t rows) {
  const double scale = Resolution::scale_for(rows);
  for (size_t column = 0; column < windows_.size(); ++column) {
    const CodedColumn& coded = codes_.columns[column];
    const bool wanted = column < codes_.thin_columns || contains(tree_features_, coded.feature);
    windows_[column] = fit_window(0, wanted ? coded.codes : 0, 0, coded.ranked,
                                  resolution_.most_bins(column, scale));
  }
  return windows_;
}

// Correlated columns squeeze a deep node into few codes, so the bins go to those that it occupies.
std::span<const Window> BoundedSearch::narrowed_windows(const Histogram& histogram, double scale,
                                                        bool afresh) {
  std::copy_n(histogram.windows.begin(), codes_.thin_columns, windows_.begin());
  for (size_t column = codes_.thin_columns; column < windows_.size(); ++column) {
    const Window& window = histogram.windows[column];
    const uint32_t first = window.code_of(window.occupied_begin);
    uint32_t end = window.code_of(window.occupied_end);
    if (!window.ranked && end == first + 1 && histogram.missing(column).h == 0) end = first;
    if (afresh) end = std::max(first, std::min(end, codes_.columns[column].codes));
    windows_[column] = fit_window(first, end, afresh ? 0 : window.shift, window.ranked,
                                  resolution_.most_bins(column, scale));
  }
  return windows_;
}

NodeBounds* BoundedSearch::bounds_for(SearchNode* node) {
  if (!node || !node->may_split) return nullptr;
  bounds_[bounds_in_use_].begin(shard_, codes_, *node);
  return &bounds_[bounds_in_use_++];
}

void BoundedSearch::plan_afresh(SearchNode& node, std::span<const Window> windows,
                                NodeBounds* bounds) {
  node.histogram = pool_.take(windows, node.centre());
  steps_.push_back({{&node}, nullptr, bounds, nullptr});
}

// Whether the smaller child is better off with few bins of its own, although its rows must then be
// read again to take them out of the parent's histogram.
bool BoundedSearch::is_lopsided(const Family& family) const {
  if (!shard_.peers.alone() || !family.larger->may_split) return false;
  const size_t thin_entries = codes_.thin_entries_per_row(shard_.columns.rows());
  const size_t adds = family.smaller->rows * (windows_.size() - codes_.thin_columns + thin_entries);
  size_t ranked_cells = 0;
  for (const Window& window : family.parent->histogram.windows) {
    if (window.ranked) ranked_cells += 2 * (window.occupied_end - window.occupied_begin);
  }
  return adds < kLopsidedAddsPerCell * ranked_cells;
}

void BoundedSearch::plan(const Family& family) {
  const auto [parent, smaller, larger] = family;
  if (!parent || !parent->histogram) {
    for (SearchNode* node : nodes_to_search({&family, 1})) {
      plan_afresh(*node, whole_windows(node->rows), bounds_for(node));
    }
    return;
  }
  const Histogram& inherited = parent->histogram;
  if (is_lopsided(family)) {
    if (smaller->may_split) {
      plan_afresh(*smaller, narrowed_windows(inherited, Resolution::scale_for(smaller->rows), true),
                  bounds_for(smaller));
    }
    larger->histogram = std::move(parent->histogram);
    steps_.push_back({{larger, smaller}, nullptr, bounds_for(larger), nullptr});
  } else if (smaller->may_split || larger->may_split) {
    // Children inherit the centre, so that each row stays in its cell and subtraction is exact.
    const double scale = Resolution::scale_for(larger->rows);
    smaller->histogram = pool_.take(narrowed_windows(inherited, scale, false), inherited.centre);
    if (larger->may_split) larger->histogram = std::move(parent->histogram);
    steps_.push_back(
        {{smaller}, larger->may_split ? larger : nullptr, bounds_for(smaller), bounds_for(larger)});
  }
  release(*parent);
}

void BoundedSearch::fill_and_bound() {
  std::vector<FillJob> jobs;
  std::vector<NodeBounds*> bounded;
  size_t work = 0;
  for (const Step& step : steps_) {
    jobs.push_back(step.fill);
    for (NodeBounds* bounds : {step.filled_bounds, step.subtracted_bounds}) {
      if (!bounds) continue;
      bounded.push_back(bounds);
      work += 32 * std::sqrt(bounds->open().node->rows) + 2 * windows_.size();
    }
  }
  filler_.fill(jobs, [&](size_t job, size_t begin, size_t end, int thread) {
    const Step& step = steps_[job];
    if (step.filled_bounds) step.filled_bounds->bound_columns(begin, end, scratch_[thread]);
    if (!step.subtracted) return;
    for (size_t column = begin; column < end; ++column) {
      step.subtracted->histogram.subtract(column, step.fill.histogram());
    }
    step.subtracted_bounds->bound_columns(begin, end, scratch_[thread]);
  });
  shard_.run(work, bounded.size(),
             [&](size_t index, int thread) { bounded[index]->select(scratch_[thread]); });
  steps_.clear();
}

// Where a node's mean dwarfs its spread, all u share a sign and the boxes grow with the mean.
void BoundedSearch::plan_refills() {
  for (NodeBounds& bounds : std::span(bounds_).first(bounds_in_use_)) {
    SearchNode& node = *bounds.open().node;
    const double adds = (node.rows + 16 * std::sqrt(node.rows) + 32) * (windows_.size() + 2);
    double cost = 0;
    for_each_column(bounds.open().stretches,
                    [&](auto stretches) { cost += refiner_.cost(node, stretches); });
    if (cost <= kRefillCost * adds) continue;
    const std::span<const Window> windows =
        narrowed_windows(node.histogram, kRefillFineness * Resolution::scale_for(node.rows), true);
    release(node);
    bounds.begin(shard_, codes_, node);
    plan_afresh(node, windows, &bounds);
    ++stats_.refills;
  }
}

void BoundedSearch::count_work(const NodeBounds& bounds) {
  const SearchNode& node = *bounds.open().node;
  for (size_t column = codes_.thin_columns; column < windows_.size(); ++column) {
    const Window& window = node.histogram.windows[column];
    if (!window.ranked || !bounds.on_offer(column)) continue;
    resolution_.count_bins(column, window.bins, node.rows);
    stats_.bins_pruned += window.occupied_end - window.occupied_begin;
  }
  for_each_column(bounds.open().stretches, [&](std::span<const Stretch> stretches) {
    resolution_.count_refinement(stretches[0].column, refiner_.cost(node, stretches));
  });
  stats_.bins_pruned -= bounds.open_bins();
  stats_.bins_refined += bounds.open_bins();
}

void BoundedSearch::begin_tree(const FeatureSet& features) {
  tree_features_ = features;
  resolution_.adapt(shard_.all_rows);
}

void BoundedSearch::find_splits(std::span<const Family> families) {
  const std::vector<SearchNode*> nodes = nodes_to_search(families);
  bounds_.resize(std::max(bounds_.size(), nodes.size()));
  bounds_in_use_ = 0;
  for (const Family& family : families) plan(family);
  fill_and_bound();
  plan_refills();
  fill_and_bound();

  std::vector<OpenNode> open;
  for (const NodeBounds& bounds : std::span(bounds_).first(bounds_in_use_)) {
    open.push_back(bounds.open());
    count_work(bounds);
  }
  stats_.rows_refined += refiner_.refine(open);
  uncoded_.search(nodes);

  for (const Family& family : families) {
    for (SearchNode* node : {family.smaller, family.larger}) {
      if (node && (!node->best.found() || pool_.lent_bytes() > kMostPoolBytes)) release(*node);
    }
  }
}

}  // namespace exactgbm
