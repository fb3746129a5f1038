#include "data/codes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>

#include "data/dense_coder.h"
#include "runtime/cancellation.h"
#include "tuning/constants.h"
#include "tuning/cost_model.h"

namespace exactgbm {
namespace {

// One code for each value of a thin column, unless it is cheaper to enumerate.
std::optional<CodedColumn> code_thin_column(const Column& column, FeatureIndex feature) {
  CodedColumn coded;
  coded.feature = feature;
  std::vector<double>& values = coded.highest;
  for (size_t place = 0; place < column.present && values.size() < tuning::kFewValues; ++place) {
    if (column.sorted[place].starts_run()) values.push_back(column.sorted_values[place]);
  }
  if (!std::isnan(column.absent)) {
    const auto place = std::ranges::lower_bound(values, column.absent);
    coded.implicit = static_cast<Code>(place - values.begin());
    values.insert(place, column.absent);
  }
  coded.codes = values.size();
  const bool cheap = CostModel::codes_thin_column(coded.codes, column.sorted.size());
  return coded.codes < tuning::kFewValues && cheap ? std::optional(std::move(coded)) : std::nullopt;
}

void list_thin_pairs(std::span<const Column> columns, size_t rows, Codes& codes) {
  std::vector<size_t>& starts = codes.thin_row_starts;
  starts.assign(rows + 2, 0);
  for (const CodedColumn& coded : codes.columns) {
    stop_if_cancelled();
    for (SortedEntry entry : columns[coded.feature].sorted) ++starts[entry.row() + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  codes.thin_pairs = Buffer<uint32_t>(starts.back());
  uint32_t first_pair = 0;
  for (const CodedColumn& coded : codes.columns) {
    stop_if_cancelled();
    const Column& column = columns[coded.feature];
    uint32_t code = 0;
    for (size_t place = 0; place < column.sorted.size(); ++place) {
      if (place >= column.present) code = missing_bin(coded.codes);
      while (place < column.present && coded.highest[code] < column.sorted_values[place]) ++code;
      codes.thin_pairs[starts[column.sorted[place].row() + 1]++] = first_pair + code;
    }
    first_pair += pairs_for(coded.codes, false);
  }
}

}  // namespace

Codes make_codes(std::span<const Column> columns, size_t rows, ThreadPool& pool, Peers& peers) {
  Codes codes;
  std::vector<FeatureIndex> dense;
  for (FeatureIndex f = 0; f < std::ssize(columns); ++f) {
    if (!columns[f].thin) {
      (static_cast<size_t>(columns[f].levels) <= tuning::kFewValues ? dense : codes.uncoded)
          .push_back(f);
    } else if (std::optional<CodedColumn> coded = code_thin_column(columns[f], f)) {
      codes.columns.push_back(std::move(*coded));
    } else if (!columns[f].sorted.empty()) {
      codes.uncoded.push_back(f);
    }
  }
  codes.thin_columns = codes.columns.size();
  if (codes.thin_columns > 0)
    pool.run(1, [&](size_t, int) { list_thin_pairs(columns, rows, codes); });
  for (FeatureIndex f : dense) codes.columns.emplace_back().feature = f;
  code_dense_columns(columns, rows, codes, pool, peers);
  codes.keyed.resize(columns.size());
  for (const CodedColumn& coded : codes.columns) {
    if (coded.keys.data()) codes.keyed[coded.feature] = &coded;
  }
  return codes;
}

}  // namespace exactgbm
