// Codes number stretches of a column's sorted values, and histograms have bins of whole codes.
// Where the stretches end changes only how fast the best split is found, never which it is.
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
// A column with at most this many distinct values gets one code for each.
inline constexpr size_t kFewValues = 256;
// The codes of one row that fit in a cache line.
inline constexpr size_t kPanelWidth = 32;

struct CodedColumn {
  FeatureIndex feature = 0;
  // A ranked column's codes follow the ranks and may each cover several values. Otherwise a code is
  // one value or level.
  bool ranked = false;
  bool categorical = false;
  uint32_t codes = 0;
  std::vector<double> highest;   // the highest value that has this code or a lower one
  std::vector<double> lowest;    // ranked: the lowest value that has this code or a higher one
  std::vector<uint32_t> start;   // ranked: where each code starts in the sorted column, and the end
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
inline uint32_t cells_for(uint32_t bins, bool ranked) {
  return ranked ? 2 * missing_bin(bins) + 2 : missing_bin(bins) + 2;
}

struct Codes {
  // The thin columns come first. Their cells open every histogram, always in the same places.
  std::vector<CodedColumn> columns;
  size_t thin_columns = 0;
  std::vector<size_t> thin_row_starts;
  Buffer<uint32_t> thin_cells;  // for each row, the cells of its entries

  std::vector<Panel> panels;
  std::vector<FeatureIndex> uncoded;  // searched without a histogram

  // The mean, rounded down.
  size_t thin_entries_per_row(size_t rows) const {
    return thin_cells.size() / std::max<size_t>(rows, 1);
  }
};

// `sort(feature, thread)` presorts a dense column.
Codes make_codes(std::span<const Column> columns, size_t rows,
                 const std::function<void(FeatureIndex, int)>& sort, ThreadPool& pool,
                 Peers& peers);

}  // namespace exactgbm
