#include "split/bounded/planner.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace exactgbm {

FillPlanner::FillPlanner(const Shard& shard, const Codes& codes, HistogramStore& store,
                         const BinBudget& budget)
    : shard_(shard),
      codes_(codes),
      store_(store),
      budget_(budget),
      windows_(codes.columns.size()) {}

WidthCode FillPlanner::width_code(size_t rows) const {
  const double h = shard_.tree.common_h;
  const bool can = h > 0 && rows <= WidthCode::kMostRows;
  return can && CostModel::codes_widths(rows) ? WidthCode(h, rows) : WidthCode();
}

std::span<const Window> FillPlanner::laid_out(WidthCode widths) {
  for (Window& window : windows_) window.two_pairs = window.many_valued && !widths;
  for (const Lane& lane : codes_.lanes) {
    if (lane.is_bundle()) windows_[lane.first].joint_pairs = lane.joint_pairs;
  }
  return windows_;
}

void FillPlanner::give_histogram(SearchNode& node, double centre, WidthCode widths) {
  assert(!node.histogram);
  node.histogram = store_.take(laid_out(widths), centre);
  node.histogram->widths = widths;
}

size_t FillPlanner::fresh_pairs(size_t rows) {
  choose_whole_windows(rows);
  return count_pairs(laid_out(width_code(rows)));
}

void FillPlanner::choose_whole_windows(size_t rows) {
  const double scale = BinBudget::scale_for(rows);
  for (size_t column = 0; column < windows_.size(); ++column) {
    const CodedColumn& coded = codes_.columns[column];
    const bool wanted =
        column < codes_.thin_columns || contains(shard_.tree.features, coded.feature);
    windows_[column] = fit_window(0, wanted ? coded.codes : 0, 0, coded.many_valued,
                                  coded.many_valued ? budget_.most_bins(column, scale) : 0);
  }
}

// Correlated columns squeeze a deep node into few codes, so the bins go to those that it occupies.
void FillPlanner::choose_narrowed_windows(const Histogram& histogram, double scale, Bins bins) {
  std::copy_n(histogram.windows.begin(), codes_.thin_columns, windows_.begin());
  for (size_t column = codes_.thin_columns; column < windows_.size(); ++column) {
    const Window& window = histogram.windows[column];
    uint32_t first = window.code_of(window.occupied_begin);
    uint32_t end = window.code_of(window.occupied_end);
    const size_t lane = codes_.columns[column].lane;
    if (bins == Bins::kMeasured && first < end && !codes_.lanes[lane].is_bundle()) {
      const LaneRanges& ranges = ranges_[lane / kPanelWidth];
      end = ranges.end[lane % kPanelWidth];
      first = std::min<uint32_t>(ranges.first[lane % kPanelWidth], end);
    }
    if (!window.many_valued && end == first + 1 && histogram.missing(column).h == 0) end = first;
    if (bins != Bins::kInherited)
      end = std::max(first, std::min(end, codes_.columns[column].codes));
    windows_[column] =
        fit_window(first, end, bins == Bins::kInherited ? window.shift : 0, window.many_valued,
                   window.many_valued ? budget_.most_bins(column, scale) : 0);
  }
}

void FillPlanner::plan_afresh(SearchNode& node, WidthCode widths) {
  give_histogram(node, node.centre(), widths);
  jobs_.push_back({&node});
}

bool FillPlanner::is_lopsided(const Family& family, const Histogram& inherited) const {
  const size_t entries_per_row =
      codes_.lanes.size() + codes_.thin_entries_per_row(shard_.columns.rows());
  size_t pairs = 0;
  for (const Window& window : inherited.windows) {
    if (window.many_valued) pairs += 2 * (window.occupied_end - window.occupied_begin);
  }
  return shard_.costs.is_lopsided(family.smaller->rows * entries_per_row, pairs);
}

void FillPlanner::measure_ranges(const NodeRows& rows) {
  LaneRanges empty{};
  std::ranges::fill(empty.first, kMissingCode);
  ranges_.assign(codes_.panels.size(), empty);
  for_each_list(rows.segments, [&](std::span<const RowIndex> some) {
    for (size_t index = 0; index < ranges_.size(); ++index) {
      const Panel& panel = codes_.panels[index];
      fill_kernels().widen_ranges(panel.codes.data(), panel.stride, some.data(), some.size(),
                                  ranges_[index]);
    }
  });
}

// A small child may occupy little of its parent's range, and would then have to be filled again.
void FillPlanner::plan_lopsided(SearchNode& smaller, SearchNode& larger) {
  if (smaller.needs_bins()) {
    const bool measures = CostModel::measures_ranges(smaller.rows * codes_.panels.size(),
                                                     shard_.pool.active_threads());
    if (measures) measure_ranges(smaller.own_rows);
    choose_narrowed_windows(*larger.histogram, BinBudget::scale_for(smaller.rows),
                            measures ? Bins::kMeasured : Bins::kFresh);
    plan_afresh(smaller, width_code(smaller.rows));
  }
  jobs_.push_back({.filled = &larger, .sibling = &smaller});
}

void FillPlanner::plan_children(const Family& family) {
  SearchNode &smaller = *family.smaller, &larger = *family.larger;
  if (!smaller.needs_bins() && !larger.needs_bins())
    return store_.give_back(family.parent->histogram);
  larger.histogram = std::exchange(family.parent->histogram, nullptr);
  const Histogram& inherited = *larger.histogram;
  if (larger.needs_bins() && is_lopsided(family, inherited)) return plan_lopsided(smaller, larger);
  choose_narrowed_windows(inherited, BinBudget::scale_for(larger.rows), Bins::kInherited);
  // With these each row adds the same to the same pair, so that subtraction is exact.
  give_histogram(smaller, inherited.centre, inherited.widths);
  jobs_.push_back({&smaller, larger.needs_bins() ? &larger : nullptr});
  if (!larger.needs_bins()) store_.give_back(larger.histogram);
}

std::span<const FillJob> FillPlanner::plan(std::span<const Family> families) {
  jobs_.clear();
  for (const Family& family : families) {
    if (family.parent && family.parent->histogram) {
      plan_children(family);
      continue;
    }
    // This is the root, or the parent's histogram was evicted.
    for (SearchNode* node : {family.smaller, family.larger}) {
      if (!node || !node->needs_bins()) continue;
      choose_whole_windows(node->rows);
      plan_afresh(*node, width_code(node->rows));
    }
  }
  return jobs_;
}

// Every dense column that has bins counts each row once.
bool FillPlanner::is_blurred(const SearchNode& node) const {
  const Histogram& histogram = *node.histogram;
  if (!histogram.widths) return false;
  const auto dense = std::span(histogram.windows).subspan(codes_.thin_columns);
  const auto window = std::ranges::find_if(dense, &Window::bins);
  if (window == dense.end()) return false;
  const double coded =
      histogram.joint_coded_h > 0
          ? histogram.joint_coded_h
          : fill_kernels().sum(&histogram.pairs[window->offset], missing_bin(window->bins) + 1).h;
  return CostModel::is_blurred(histogram.widths.units_in(coded) / node.rows);
}

std::span<const FillJob> FillPlanner::plan_refills(std::span<SearchNode* const> nodes) {
  jobs_.clear();
  for (SearchNode* node : nodes) {
    choose_narrowed_windows(*node->histogram, BinBudget::refill_scale_for(node->rows),
                            Bins::kFresh);
    has_met_blur_ |= is_blurred(*node);
    store_.give_back(node->histogram);
    plan_afresh(*node, has_met_blur_ ? WidthCode() : width_code(node->rows));
  }
  return jobs_;
}

}  // namespace exactgbm
