#include "model/walker.h"

#include <limits>
#include <map>

#include "runtime/cancellation.h"
#include "runtime/errors.h"
#include "tuning/constants.h"
#include "tuning/cost_model.h"

namespace exactgbm {
namespace {

// A mask has a bit for each level below kMaskLevels, then one for missing, then kInSubsets.
constexpr Category kMaskLevels = 62;
constexpr uint64_t kInSubsets = uint64_t{1} << 63;

// Acts as a pointer into a table of separate columns: adding moves it by rows, and an index is a
// feature.
struct RowOfColumns {
  const ColumnValues* columns;
  ptrdiff_t row;

  RowOfColumns operator+(ptrdiff_t rows) const { return {columns, row + rows}; }
  double operator[](ptrdiff_t feature) const { return columns[feature][row]; }
};

}  // namespace

Walker::Walker(Ensemble ensemble)
    : ensemble_(std::move(ensemble)), used_features_(ensemble_.used_features()) {
  size_t nodes = 0;
  for (const auto& tree : ensemble_.trees) nodes += tree->nodes.size();
  if (nodes >= size_t{1} << 32) refuse("a model must have fewer than 2^32 nodes");
  Category highest_level = 0;
  for (const auto& tree : ensemble_.trees) {
    for (Category level : tree->categories) highest_level = std::max(highest_level, level);
  }
  has_many_levels_ = CostModel::has_many_levels(highest_level);
  steps_.reserve(nodes);
  values_.reserve(nodes);
  for (const auto& tree : ensemble_.trees) append(*tree);
  if (!masks_.empty()) masks_.resize(nodes);
  lay_out_subsets();
  reads_ahead_ = CostModel::reads_ahead(2 * used_features_.size(), summed_depth_);
}

void Walker::append(const Tree& tree) {
  const auto root = static_cast<uint32_t>(steps_.size());
  for (const Node& node : tree.nodes) {
    Step step{std::numeric_limits<double>::quiet_NaN(), 0, static_cast<uint32_t>(steps_.size())};
    if (!node.is_leaf()) {
      const auto used = std::ranges::lower_bound(used_features_, node.feature);
      step.reading = static_cast<uint32_t>(2 * (used - used_features_.begin()));
      step.left = root + node.left;
      if (node.categorical) {
        append_subset(tree, node);
      } else {
        step.threshold = node.threshold;
        step.reading += !node.missing_left;
      }
    }
    steps_.push_back(step);
    values_.push_back(node.value);
  }
  roots_.push_back({root, tree.depth(), tree.output});
  summed_depth_ += roots_.back().depth;
}

void Walker::append_subset(const Tree& tree, const Node& node) {
  const std::span<const Category> listed = tree.listed(node);
  masks_.resize(steps_.size());
  if (!has_many_levels_ && (listed.empty() || listed.back() < kMaskLevels)) {
    uint64_t mask = uint64_t{!node.missing_left} << kMaskLevels;
    for (const Category level : listed) mask |= uint64_t{1} << level;
    return masks_.push_back(mask);
  }
  masks_.push_back(kInSubsets + subsets_.size());
  subsets_.push_back({0, 0, static_cast<uint32_t>(steps_.size()), 0, !node.missing_left, listed});
}

// Moves the levels from the subsets' lists into bits, as far as those stay in proportion to them.
void Walker::lay_out_subsets() {
  if (subsets_.empty()) return;
  std::map<uint32_t, std::vector<Subset*>> by_feature;
  for (Subset& subset : subsets_) by_feature[steps_[subset.step].reading / 2].push_back(&subset);
  level_bits_.resize(used_features_.size());
  subset_words_.resize(1);
  const auto set = [&](size_t bit, bool on) {
    subset_words_[bit / 64] |= uint64_t{on} << bit % 64;
  };
  for (const auto& [used, subsets] : by_feature) {
    size_t listed = 0, levels = 0;
    for (const Subset* subset : subsets) {
      if (subset->other_levels.empty()) continue;
      listed += subset->other_levels.size();
      levels = std::max(levels, static_cast<size_t>(subset->other_levels.back()) + 1);
    }
    const size_t stride = subsets.size();
    levels =
        std::min(levels, tuning::kMostSubsetBits + tuning::kSubsetBitsPerItem * listed / stride);
    size_t first_bit = 64 * subset_words_.size();
    level_bits_[used] = {stride, static_cast<uint32_t>(levels)};
    subset_words_.resize(subset_words_.size() + (levels + 2) * stride / 64 + 1);
    for (Subset* subset : subsets) {
      std::span<const Category>& others = subset->other_levels;
      for (; !others.empty() && static_cast<size_t>(others[0]) < levels;
           others = others.subspan(1)) {
        set(first_bit + others[0] * stride, true);
      }
      set(first_bit + (levels + 1) * stride, subset->missing_right);
      subset->first_bit = first_bit++;
      subset->stride = stride;
      subset->levels = static_cast<uint32_t>(levels);
    }
  }
  const auto is_all_bits = [](const Subset& subset) { return subset.other_levels.empty(); };
  if (!has_many_levels_ || !std::ranges::all_of(subsets_, is_all_bits)) return;
  first_bits_.resize(steps_.size());
  for (const Subset& subset : subsets_) first_bits_[subset.step] = subset.first_bit;
}

inline bool Walker::goes_right(const Subset& subset, double x) const {
  if (std::isnan(x)) return subset.missing_right;
  if (!subset.other_levels.empty() && x >= subset.levels) {
    return std::binary_search(subset.other_levels.begin(), subset.other_levels.end(), x);
  }
  const auto level = static_cast<uint32_t>(std::min<double>(std::max(x, 0.0), subset.levels));
  const size_t bit = subset.first_bit + level * subset.stride;
  return (subset_words_[bit / 64] >> bit % 64) & (level == x);
}

template <bool kCategorical, class Cells>
inline Walker::Reading Walker::read_value(Cells row, ptrdiff_t stride, uint32_t reading) const {
  static constexpr double kMissing[] = {std::numeric_limits<double>::quiet_NaN(),
                                        std::numeric_limits<double>::infinity()};
  const double x = ensemble_.input(row[used_features_[reading / 2] * stride]);
  if (std::isnan(x)) return {kMissing[reading % 2], uint64_t{1} << kMaskLevels};
  if constexpr (!kCategorical) return {x, 0};
  const auto level = static_cast<int>(std::min(std::max(x, 0.0), kMaskLevels - 1.0));
  return {x, uint64_t{level == x} << level};
}

// Takes each walk `depth` steps down. read(i, reading) returns a reading of the row of walk i.
template <bool kCategorical, int kWalks, class Read>
inline void Walker::walk(uint32_t (&at)[kWalks], int depth, const Read& read) const {
  const Step* steps = steps_.data();
  const auto advance = [&]() __attribute__((always_inline)) {
#pragma GCC unroll 16
    for (int i = 0; i < kWalks; ++i) {
      const Step& step = steps[at[i]];
      const Reading reading = read(i, step.reading);
      const uint64_t mask = kCategorical ? masks_[at[i]] : 0;
      const bool right = mask >= kInSubsets ? goes_right(subsets_[mask - kInSubsets], reading.value)
                                            : (reading.value >= step.threshold) |
                                                  ((mask & reading.level_bit) != 0);
      at[i] = step.left + right;
    }
  };
  for (int left = std::min(depth, tuning::kBlindDepth); left > 0; --left) advance();
  for (int taken = tuning::kBlindDepth; taken < depth; ++taken) {
    bool ended = true;
    for (const uint32_t step : at) ended &= steps[step].left == step;
    if (ended) break;
    advance();
  }
}

// Adds the trees from `first` on, kTrees at a time, and then the rest in smaller groups.
template <bool kCategorical, int kTrees, class Read>
void Walker::add_trees_in_step(size_t first, const Read& read, double* margins,
                               size_t output_stride) const {
  for (; first + kTrees <= roots_.size(); first += kTrees) {
    const Root* roots = &roots_[first];
    uint32_t at[kTrees];
    int depth = 0;
    for (int i = 0; i < kTrees; ++i) {
      at[i] = roots[i].step;
      depth = std::max(depth, roots[i].depth);
    }
    walk<kCategorical>(at, depth, read);
    if (ensemble_.outputs == 1) {  // the sum stays in a register
      double sum = margins[0];
      for (const uint32_t leaf : at) sum += values_[leaf];
      margins[0] = sum;
    } else {
      for (int i = 0; i < kTrees; ++i) margins[roots[i].output * output_stride] += values_[at[i]];
    }
  }
  if constexpr (kTrees > 1)
    add_trees_in_step<kCategorical, kTrees / 4>(first, read, margins, output_stride);
}

template <bool kCategorical, class Cells>
void Walker::add_one(Cells row, ptrdiff_t stride, double* margins, size_t output_stride) const {
  const auto add = [&](const auto& read) {
    add_trees_in_step<kCategorical, tuning::kTreesInStep>(0, read, margins, output_stride);
  };
  const size_t count = 2 * used_features_.size();
  if (!reads_ahead_ || count > tuning::kMostReadingsAhead) {
    return add(
        [&](int, uint32_t reading) { return read_value<kCategorical>(row, stride, reading); });
  }
  double values[tuning::kMostReadingsAhead];  // apart from the bits, which most models never read
  uint64_t level_bits[kCategorical ? tuning::kMostReadingsAhead : 1];
  for (uint32_t reading = 0; reading < count; ++reading) {
    const Reading read = read_value<kCategorical>(row, stride, reading);
    values[reading] = read.value;
    if constexpr (kCategorical) level_bits[reading] = read.level_bit;
  }
  add([&](int, uint32_t reading) {
    return Reading{values[reading], kCategorical ? level_bits[reading] : 0};
  });
}

void Walker::add_row(const double* row, double* margins) const noexcept {
  masks_.empty() ? add_one<false>(row, 1, margins, 1) : add_one<true>(row, 1, margins, 1);
}

template <bool kCategorical, class Cells>
void Walker::add_rows_in_step(const Table& table, Cells values, size_t begin, size_t end,
                              double* margins) const {
  const ptrdiff_t row_stride = table.columns ? 1 : table.row_stride;
  const ptrdiff_t stride = table.columns ? 1 : table.feature_stride;
  const size_t rest = end - (end - begin) % tuning::kRowsInStep;
  for_each_until_cancelled<256>(roots_.size(), [&](size_t tree) {
    const Root& root = roots_[tree];
    double* sums = margins + root.output * table.rows;
    for (size_t first = begin; first < rest; first += tuning::kRowsInStep) {
      const Cells rows = values + static_cast<ptrdiff_t>(first) * row_stride;
      const auto read = [&](int i, uint32_t reading) {
        return read_value<kCategorical>(rows + i * row_stride, stride, reading);
      };
      uint32_t at[tuning::kRowsInStep];
      std::ranges::fill(at, root.step);
      walk<kCategorical>(at, root.depth, read);
      for (int i = 0; i < tuning::kRowsInStep; ++i) sums[first + i] += values_[at[i]];
    }
  });
  for (size_t row = rest; row < end; ++row) {
    add_one<kCategorical>(values + static_cast<ptrdiff_t>(row) * row_stride, stride, margins + row,
                          table.rows);
  }
}

// Reads each cell once for all the trees, and then takes every kind of step without a branch.
void Walker::add_rows_by_bits(const Table& table, size_t begin, size_t end, double* margins) const {
  struct BitReading {
    double value;
    size_t level_start;  // level * stride
  };
  constexpr int kRows = tuning::kRowsInStep;
  const size_t readings = 2 * used_features_.size();
  std::vector<BitReading> ahead((end - begin + kRows - 1) / kRows * kRows * readings);
  for (size_t row = begin; row < end; ++row) {
    for (size_t used = 0; used < used_features_.size(); ++used) {
      const double x = ensemble_.input(table.at(row, used_features_[used]));
      const auto [stride, levels] = level_bits_[used];
      const bool has_bits = x >= 0 && x < levels && static_cast<uint32_t>(x) == x;
      const size_t level = has_bits ? static_cast<uint32_t>(x) : size_t{levels} + std::isnan(x);
      BitReading* both = &ahead[(row - begin) * readings + 2 * used];
      both[0] = {x, level * stride};
      both[1] = {std::isnan(x) ? INFINITY : x, level * stride};
    }
  }
  const Step* steps = steps_.data();
  const size_t* first_bits = first_bits_.data();
  const uint64_t* words = subset_words_.data();
  for_each_until_cancelled<256>(roots_.size(), [&](size_t tree) {
    const Root root = roots_[tree];
    for (size_t first = begin; first < end; first += kRows) {
      const BitReading* rows = &ahead[(first - begin) * readings];
      uint32_t at[kRows];
      std::ranges::fill(at, root.step);
      const auto is_leaf = [&](uint32_t step) { return steps[step].left == step; };
      for (int taken = 0; taken < root.depth; ++taken) {
        if (taken >= tuning::kBlindDepth && std::ranges::all_of(at, is_leaf)) break;
#pragma GCC unroll 16
        for (int i = 0; i < kRows; ++i) {
          const Step& step = steps[at[i]];
          const BitReading& reading = rows[i * readings + step.reading];
          const size_t first_bit = first_bits[at[i]];
          const size_t bit = first_bit + (reading.level_start & -size_t{first_bit != 0});
          at[i] =
              step.left + ((reading.value >= step.threshold) | (words[bit / 64] >> bit % 64 & 1));
        }
      }
      double* sums = margins + root.output * table.rows + first;
      for (size_t i = 0; i < std::min<size_t>(kRows, end - first); ++i) sums[i] += values_[at[i]];
    }
  });
}

void Walker::add_rows(const Table& table, double* margins, ThreadPool& pool) const {
  if (!first_bits_.empty() && reads_ahead_) {
    const size_t grain = CostModel::rows_read_ahead(2 * used_features_.size());
    return pool.run_ranges(table.rows, grain, [&](size_t begin, size_t end, int) {
      add_rows_by_bits(table, begin, end, margins);
    });
  }
  pool.run_ranges(table.rows, tuning::kWalkGrain, [&](size_t begin, size_t end, int) {
    const auto add = [&](const auto values) {
      masks_.empty() ? add_rows_in_step<false>(table, values, begin, end, margins)
                     : add_rows_in_step<true>(table, values, begin, end, margins);
    };
    table.columns ? add(RowOfColumns{table.columns, 0}) : table.values.visit(add);
  });
}

}  // namespace exactgbm
