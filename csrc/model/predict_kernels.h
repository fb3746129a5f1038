// Batch prediction on codes.
//
// The thresholds of all splits on a feature are its *cuts*, and a value's *code* is the number of
// cuts at or below it. So x >= cut i exactly when code > i, whatever the type of x, and one vector
// compares four times as many codes as doubles. Each feature has two columns of codes: missing is
// the lowest code in the first and the highest in the second. A split reads the one that sends
// missing values its way. A block holds the columns of kBlockRows rows:
//
//   | feature 0, missing left | feature 0, missing right | feature 1, missing left | ...
//
// The *top* of a tree, padded to a perfect tree, is evaluated whole for vectors of rows, with no
// gather. Below it each row walks on its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/simd.h"

namespace exactgbm {

using CellCode = int16_t;

inline constexpr int kBlockRows = 128;
inline constexpr CellCode kNeverRight = 32767;  // a threshold that no code exceeds
inline constexpr int kMostCuts = 32766;
inline constexpr int kCutsPerLine = 16;
inline constexpr int kMostCutTiers = 4;

// A static B-tree over one feature's cuts. The last tier holds them all, and each earlier one
// holds the last cut of every full line of the next. NaN pads each tier's last line.
struct CutIndex {
  uint32_t tier_starts[kMostCutTiers];  // in the array of all features' cuts
  int tiers;
  CellCode missing_right;  // one more than the number of cuts
};

struct TopSplit {
  uint32_t column_start;    // in the block
  uint32_t threshold_pair;  // the threshold twice, since broadcasting 32 bits is a plain load
};

// A node below the top. A leaf is its own left child, and never goes right.
struct LowerNode {
  uint16_t column;
  CellCode threshold;
  uint32_t left;
};

// A row also goes right if bit `first_bit + (code & mask)` of the subset words is set. Only
// categorical splits have a mask; the other nodes all read bit 0, which is clear.
struct LowerSubset {
  uint32_t first_bit, mask;
};

struct CodedTree {
  const TopSplit* top;         // the children of split i are 2i + 1 and 2i + 2
  const LowerNode* lower;      // begins with the 2^top_depth nodes just below the top
  const double* values;        // like `lower`
  const LowerSubset* subsets;  // like `lower`, or null if no split is categorical
  const uint32_t* subset_words;
  int top_depth, lower_depth;
  int output;
};

struct PredictKernels {
  // Write the codes of `count` values, at most kBlockRows, to both columns of their feature.
  void (*encode_floats)(const CutIndex& index, const float* cuts, const float* values, int count,
                        CellCode* columns);
  void (*encode_doubles)(const CutIndex& index, const double* cuts, const double* values, int count,
                         CellCode* columns);
  // Adds each tree in turn to the margins of the block's first `rows` rows.
  void (*add_trees)(const CodedTree* trees, size_t count, const CellCode* block, int rows,
                    double* margins, size_t output_stride);
  int most_top_depth;
};

EXACTGBM_DECLARE_KERNELS(PredictKernels, predict_kernels)

}  // namespace exactgbm
