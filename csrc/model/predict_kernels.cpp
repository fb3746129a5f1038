#include "model/predict_kernels.h"

#include "runtime/lanes.h"
#include "tuning/constants.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

constexpr int kCodeLanes = 4 * kLanes;
constexpr int kMostTopDepth = tuning::most_top_depth(kLanes);
constexpr int kVectorsInStep = tuning::vectors_in_step(kLanes);

using Codes = CellCode __attribute__((vector_size(8 * kLanes)));
using CodePairs = uint32_t __attribute__((vector_size(8 * kLanes)));

// The number of cuts in a line that are at or below x.
#if defined(__AVX512F__)
EXACTGBM_INLINE int count_reached(const float* line, float x) {
  return __builtin_popcount(
      _mm512_cmp_ps_mask(_mm512_set1_ps(x), _mm512_loadu_ps(line), _CMP_GE_OQ));
}
EXACTGBM_INLINE int count_reached(const double* line, double x) {
  const auto half = [x](const double* cuts) {
    return _mm512_cmp_pd_mask(_mm512_set1_pd(x), _mm512_loadu_pd(cuts), _CMP_GE_OQ);
  };
  return __builtin_popcount(_mm512_kunpackb(half(line + 8), half(line)));
}
#elif defined(__AVX2__)
template <class Value>
EXACTGBM_INLINE int count_reached(const Value* line, Value x) {
  typedef Value Values __attribute__((vector_size(32)));
  int bytes = 0;
  for (int i = 0; i < kCutsPerLine; i += 32 / sizeof(Value)) {
    bytes += __builtin_popcount(_mm256_movemask_epi8(__m256i(load<Values>(line + i) <= x)));
  }
  return static_cast<unsigned>(bytes) / sizeof(Value);
}
#elif defined(__aarch64__)
template <class Value>
EXACTGBM_INLINE int count_reached(const Value* line, Value x) {
  typedef Value Values __attribute__((vector_size(16)));
  int32x4_t words{};  // a true comparison is -1 in each of its words
  for (int i = 0; i < kCutsPerLine; i += 16 / sizeof(Value)) {
    words -= int32x4_t(load<Values>(line + i) <= x);
  }
  return static_cast<unsigned>(vaddvq_s32(words)) / (sizeof(Value) / 4);
}
#else
template <class Value>
EXACTGBM_INLINE int count_reached(const Value* line, Value x) {
  int count = 0;
  for (int half = kCutsPerLine / 2; half > 0; half /= 2) {
    count += half * (line[count + half - 1] <= x);
  }
  return count + (line[count] <= x);
}
#endif

template <class Value>
void encode(const CutIndex& index, const Value* cuts, const Value* values, int count,
            CellCode* __restrict columns) {
  const Value* first_line = cuts + index.tier_starts[0];
  for (int i = 0; i < count; ++i) columns[i] = count_reached(first_line, values[i]);
  for (int tier = 1; tier < index.tiers; ++tier) {
    const Value* lines = cuts + index.tier_starts[tier];
    for (int i = 0; i < count; ++i) {
      const size_t passed = static_cast<size_t>(columns[i]) * kCutsPerLine;
      columns[i] = passed + count_reached(lines + passed, values[i]);
    }
  }
  const CellCode missing_right = index.missing_right;
  for (int i = 0; i < count; ++i) {
    const CellCode code = columns[i];
    columns[kBlockRows + i] = values[i] != values[i] ? missing_right : code;
  }
}

struct Exits {
  Codes vectors[kVectorsInStep];
};

// Where each row leaves the subtree of depth kDepth that begins at `split`, counted from the left.
template <int kDepth>
EXACTGBM_INLINE Exits find_exits(const TopSplit* top, int split, const CellCode* rows) {
  if constexpr (kDepth == 0) {
    return {};
  } else {
    Exits exits = find_exits<kDepth - 1>(top, 2 * split + 1, rows);
    const Exits right = find_exits<kDepth - 1>(top, 2 * split + 2, rows);
    const CellCode* column = rows + top[split].column_start;
    const auto threshold = Codes(CodePairs{} + top[split].threshold_pair);
    constexpr CellCode kLeftExits = 1 << (kDepth - 1);
    for (int v = 0; v < kVectorsInStep; ++v) {
      const Codes codes = load<Codes>(column + v * kCodeLanes);
      exits.vectors[v] = codes > threshold ? right.vectors[v] + kLeftExits : exits.vectors[v];
    }
    return exits;
  }
}

template <int kDepth = kMostTopDepth>
void cross_top(const CodedTree& tree, const CellCode* block, int rows, CellCode* __restrict exits) {
  if constexpr (kDepth > 0) {
    if (tree.top_depth < kDepth) return cross_top<kDepth - 1>(tree, block, rows, exits);
  }
  const TopSplit* top = tree.top;
  for (int first = 0; first < rows; first += kVectorsInStep * kCodeLanes) {
    // Keeps the compiler from hoisting every split out of the loop: 0.73 µs against 1.08.
    asm("" : "+r"(top));
    const Exits found = find_exits<kDepth>(top, 0, block + first);
    for (int v = 0; v < kVectorsInStep; ++v) {
      store(exits + first + v * kCodeLanes, found.vectors[v]);
    }
  }
}

void add_exit_values(const double* __restrict values, const CellCode* exits, int rows,
                     double* __restrict sums) {
#pragma GCC unroll 4
  for (int row = 0; row < rows; ++row) sums[row] += values[exits[row]];
}

template <bool kCategorical>
void walk_lower(const CodedTree& tree, const CellCode* block, const CellCode* exits, int rows,
                double* __restrict sums) {
  const LowerNode* lower = tree.lower;
  uint32_t at[kBlockRows];
  for (int row = 0; row < rows; ++row) at[row] = exits[row];
  for (int depth = 0; depth < tree.lower_depth; ++depth) {
    if (depth >= tuning::kBlindDepthBelowTop) {
      int row = 0;
      while (row < rows && lower[at[row]].left == at[row]) ++row;
      if (row == rows) break;
    }
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) {
      const LowerNode& node = lower[at[row]];
      const uint16_t code = block[size_t{node.column} * kBlockRows + row];
      uint32_t right = code > static_cast<uint16_t>(node.threshold);
      if constexpr (kCategorical) {
        const LowerSubset& subset = tree.subsets[at[row]];
        const uint32_t bit = subset.first_bit + (code & subset.mask);
        right |= tree.subset_words[bit / 32] >> bit % 32 & 1;
      }
      at[row] = node.left + right;
    }
  }
  for (int row = 0; row < rows; ++row) sums[row] += tree.values[at[row]];
}

void add_trees(const CodedTree* trees, size_t count, const CellCode* block, int rows,
               double* margins, size_t output_stride) {
  alignas(64) CellCode exits[kBlockRows];
  for (const CodedTree* tree = trees; tree < trees + count; ++tree) {
    double* sums = margins + tree->output * output_stride;
    cross_top(*tree, block, rows, exits);
    if (tree->lower_depth == 0) {
      add_exit_values(tree->values, exits, rows, sums);
    } else if (tree->subsets) {
      walk_lower<true>(*tree, block, exits, rows, sums);
    } else {
      walk_lower<false>(*tree, block, exits, rows, sums);
    }
  }
}

}  // namespace

const PredictKernels kPredictKernels{encode<float>, encode<double>, add_trees, kMostTopDepth};

}  // namespace exactgbm::EXACTGBM_TARGET
