// A *code* is a 16-bit number for a range of a column's values, and a bin is a range of codes.
// Where the ranges end changes only how fast the best split is found, never which it is.
//
// A *many-valued* column has more values than tuning::kFewValues, so its codes cover several each.
// A *thin* column is a sparse one that is kept as a list of entries. A *panel* holds the codes of
// neighbouring dense columns, row by row.
#pragma once

#include <functional>
#include <vector>

#include "data/column.h"
#include "runtime/peers.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

using Code = uint16_t;

inline constexpr Code kMissingCode = 0xffff;
inline constexpr int kMostCodeBits = 15;
// The codes of one row that fit in a cache line.
inline constexpr size_t kPanelWidth = 32;

struct CodedColumn {
  FeatureIndex feature = 0;
  // If so, its codes follow the sorted order. Otherwise a code is one value or level.
  bool many_valued = false;
  bool categorical = false;
  uint32_t codes = 0;
  std::vector<double> highest;  // the highest value that has this code or a lower one
  std::vector<double> lowest;   // many-valued: the lowest value that has this code or a higher one
  std::vector<uint32_t>
      start;  // many-valued: where each code starts in the sorted column, and the end
  Code implicit = kMissingCode;  // thin: the code of the rows that have no entry
};

// The codes of up to kPanelWidth neighbouring dense columns, row after row.
struct Panel {
  size_t first = 0, width = 0;  // in Codes::columns
  size_t stride = 0;            // a power of two, so that no row straddles two cache lines
  Buffer<Code> codes;
};

// A histogram has room for whole vectors of bins, and then one bin for missing values.
inline uint32_t padded_bins(uint32_t bins) { return (bins + 7) / 8 * 8; }
inline uint32_t missing_bin(uint32_t bins) { return padded_bins(bins); }
inline uint32_t pairs_for(uint32_t bins, bool many_valued) {
  return many_valued ? 2 * missing_bin(bins) + 2 : missing_bin(bins) + 2;
}

struct Codes {
  // The thin columns come first. Their pairs open every histogram, always in the same places.
  std::vector<CodedColumn> columns;
  size_t thin_columns = 0;
  std::vector<size_t> thin_row_starts;
  Buffer<uint32_t> thin_pairs;  // for each row, the pairs of its entries

  std::vector<Panel> panels;
  std::vector<FeatureIndex> uncoded;  // searched without a histogram

  // The mean, rounded down.
  size_t thin_entries_per_row(size_t rows) const {
    return thin_pairs.size() / std::max<size_t>(rows, 1);
  }
};

// `sort(feature, thread)` presorts a dense column.
Codes make_codes(std::span<const Column> columns, size_t rows,
                 const std::function<void(FeatureIndex, int)>& sort, ThreadPool& pool,
                 Peers& peers);

}  // namespace exactgbm
