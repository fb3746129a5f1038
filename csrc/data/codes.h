// A *code* is a 16-bit number for a range of a column's values, and a bin is a range of codes.
// Where the ranges end changes only how fast the best split is found, never which it is.
//
// A *many-valued* column has more values than tuning::kFewValues, so its codes cover several each.
// A *thin* column is a sparse one that is kept as a list of entries. A *panel* holds the codes of
// neighbouring dense columns, row by row, in *lanes*. Columns with very few values share a lane, as
// the digits of a *bundle*, so that one addition serves them all.
#pragma once

#include <vector>

#include "data/column.h"
#include "data/lowest_values.h"
#include "data/seating.h"
#include "data/storage.h"
#include "runtime/peers.h"
#include "runtime/thread_pool.h"
#include "tuning/cost_model.h"

namespace exactgbm {

inline constexpr Code kMissingCode = 0xffff;
inline constexpr int kMostCodeBits = 15;
// A *key* is a coarse code of one byte. Kept by column, keys are a quarter or less of the memory
// that values are, so a large table's rows are divided and picked by them.
using Key = uint8_t;
inline constexpr Key kHighestKey = 253, kMissingKey = 255;
// Kernels may read this far beyond the last key.
inline constexpr size_t kKeyPadding = 256;
// The codes of one row that fit in a cache line.
inline constexpr size_t kPanelWidth = 32;

struct CodedColumn {
  FeatureIndex feature = 0;
  // If so, its codes follow the sorted order. Otherwise a code is one value or level.
  bool many_valued = false;
  bool categorical = false;
  uint32_t codes = 0;
  RisingValues highest;          // the highest value that has this code or a lower one
  LowestValues lowest;           // if it is many-valued
  bool any_missing = false;      // few values: on some shard
  uint32_t lane = 0;             // dense: in Codes::lanes
  Code implicit = kMissingCode;  // thin: the code of the rows that have no entry
  std::span<Key> keys{};         // by seat, if it has any
  int key_shift = 0;             // leaves 256 codes at most, even in a column without keys

  Key key_of(uint32_t code) const { return std::min<uint32_t>(code >> key_shift, kHighestKey); }
  // The range of the values that have a key.
  double lowest_of(Key key) const { return many_valued ? lowest.of_key(key) : highest[key]; }
  double highest_of(Key key) const {
    return highest[(key == kHighestKey ? codes : (key + 1u) << key_shift) - 1];
  }
  // In a bundle, the digit after the codes stands for a missing value.
  uint32_t digits() const { return std::max(codes + any_missing, 1u); }
};

// One column, or a bundle of several, of which the first is the lowest digit.
struct Lane {
  uint32_t first, end;  // in Codes::columns
  // A bundle has a *joint pair* for each of its codes. They precede its columns' in a histogram.
  uint32_t joint_pairs = 0;

  bool is_bundle() const { return end - first > 1; }
};

// The codes of up to kPanelWidth neighbouring lanes, row after row.
struct Panel {
  size_t first = 0, width = 0;  // in Codes::lanes
  size_t stride = 0;            // the width, or the next power of two
  std::span<Code> codes;
};

// A histogram has room for whole vectors of bins, and then one bin for missing values.
inline uint32_t padded_bins(uint32_t bins) { return (bins + 7) / 8 * 8; }
inline uint32_t missing_bin(uint32_t bins) { return padded_bins(bins); }
inline uint32_t pairs_for(uint32_t bins, bool two_pairs) {
  return two_pairs ? 2 * missing_bin(bins) + 2 : missing_bin(bins) + 2;
}

struct Codes {
  // The thin columns come first. Their pairs open every histogram, always in the same places.
  std::vector<CodedColumn> columns;
  size_t thin_columns = 0;
  std::vector<size_t> thin_row_starts;
  Buffer<uint32_t> thin_pairs;  // for each row, the pairs of its entries

  std::vector<Lane> lanes;
  std::vector<Panel> panels;
  Buffer<Code> panel_memory;
  Buffer<Key> key_memory;
  std::vector<FeatureIndex> uncoded;  // searched without a histogram

  Seating seating;
  std::vector<const CodedColumn*> keyed;  // by feature; null where a column has no keys

  const Panel& panel_of(size_t column) const { return panels[columns[column].lane / kPanelWidth]; }
  size_t place_in_panel(size_t column) const { return columns[column].lane % kPanelWidth; }
  // The code of a column's lane for each seat.
  Strided<Code> of(size_t column) const {
    const Panel& panel = panel_of(column);
    return {panel.codes.data() + place_in_panel(column), static_cast<ptrdiff_t>(panel.stride)};
  }
  // The mean, rounded down.
  size_t thin_entries_per_row(size_t rows) const {
    return thin_pairs.size() / std::max<size_t>(rows, 1);
  }
};

// What is to be coded, and where the codes go.
struct CodingSource {
  std::span<const Column> columns;
  size_t rows;
  const Storage& storage;
  MemoryLimits limits;
  bool defers_keys;  // leaves them to `add_keys_and_shrink`
};

Codes make_codes(const CodingSource& source, ThreadPool& pool, Peers& peers);
// Gives the system back the scratch memory with which these codes were prepared.
void free_idle_heap(const Codes& codes);

}  // namespace exactgbm
