#pragma once

#include <vector>

#include "model/forest.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

// Predicts from the features' own values, with hardly a branch that depends on them.
//
// A walk is a chain of loads that wait for each other, so several advance in step: many trees for
// one row, or many rows in one tree. A leaf leads to itself, so a walk that has ended can go on.
class Walker {
 public:
  explicit Walker(Ensemble ensemble);

  const Ensemble& ensemble() const { return ensemble_; }
  const std::vector<FeatureIndex>& used_features() const { return used_features_; }
  size_t summed_depth() const { return summed_depth_; }
  // Whether a split lists a level beyond the first few thousand. There are no masks then.
  bool has_many_levels() const { return has_many_levels_; }

  // (1) for one row of `features` values: adds the trees one by one to `outputs` margins.
  void add_row(const double* row, double* margins) const noexcept;
  // The same for a dense table, and margins of the shape (outputs, rows).
  void add_rows(const Table& table, double* margins, ThreadPool& pool) const;

 private:
  // A value at or above the threshold goes right. Each used feature has two *readings*, which
  // differ where it is missing: the even one holds NaN, which never goes right, and the odd one
  // infinity, which always does.
  struct Step {
    double threshold;  // NaN at a leaf or a categorical split
    uint32_t reading, left;
  };
  struct Reading {
    double value;
    uint64_t level_bit;  // its bit in the masks of categorical splits, if it has one
  };
  // Categories that are too high for a mask. A listed level below `levels` is the bit
  // `first_bit + level * stride` of `subset_words_`. So the bits of one level for all of a
  // feature's splits are adjacent, and a row misses the cache once for many trees, not at every
  // step.
  struct Subset {
    size_t first_bit, stride;
    uint32_t step;
    uint32_t levels;
    bool missing_right;
    std::span<const Category> other_levels;
  };
  // The bits that a used feature's subsets share. Two more levels follow the `levels`: one that is
  // never listed, and one for missing values. A numeric feature has a stride of 0.
  struct LevelBits {
    size_t stride = 0;
    uint32_t levels = 0;
  };
  struct Root {
    uint32_t step;
    int depth, output;
  };

  void append(const Tree& tree);
  void append_subset(const Tree& tree, const Node& node);
  void lay_out_subsets();
  void add_rows_by_bits(const Table& table, size_t begin, size_t end, double* margins) const;
  bool goes_right(const Subset& subset, double x) const;
  template <bool kCategorical, class Cells>
  Reading read_value(Cells row, ptrdiff_t stride, uint32_t reading) const;
  template <bool kCategorical, int kWalks, class Read>
  void walk(uint32_t (&at)[kWalks], int depth, const Read& read) const;
  template <bool kCategorical, int kTrees, class Read>
  void add_trees_in_step(size_t first, const Read& read, double* margins,
                         size_t output_stride) const;
  template <bool kCategorical, class Cells>
  void add_one(Cells row, ptrdiff_t stride, double* margins, size_t output_stride) const;
  template <bool kCategorical, class Cells>
  void add_rows_in_step(const Table& table, Cells values, size_t begin, size_t end,
                        double* margins) const;

  Ensemble ensemble_;
  std::vector<FeatureIndex> used_features_;
  std::vector<Step> steps_;
  std::vector<double> values_;  // by step
  // By step, and empty if no split is categorical: the level bits that go right, or else
  // kInSubsets plus a place in `subsets_`.
  std::vector<uint64_t> masks_;
  std::vector<Root> roots_;
  std::vector<Subset> subsets_;
  std::vector<uint64_t> subset_words_;
  std::vector<LevelBits> level_bits_;  // by used feature
  // By step: its subset's first bit, or 0, which is never set. Empty unless the model has many
  // levels, and bits for all that it lists.
  std::vector<size_t> first_bits_;
  size_t summed_depth_ = 0;
  bool has_many_levels_ = false, reads_ahead_ = false;
};

}  // namespace exactgbm
