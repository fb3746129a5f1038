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

// A thin column on all shards.
struct ThinSummary {
  size_t entries = 0;
  std::vector<double> values;  // the lowest few that are present, once for each shard that has them
};

std::vector<ThinSummary> summarise_thin(std::span<const Column> columns, Peers& peers) {
  std::vector<double> message;
  for (FeatureIndex f = 0; f < std::ssize(columns); ++f) {
    const Column& column = columns[f];
    if (!column.thin || column.sorted.empty()) continue;
    const size_t count = std::min(column.distinct, tuning::kFewValues);
    message.insert(message.end(), {1.0 * f, 1.0 * column.sorted.size(), 1.0 * count});
    for (size_t place = 0, end = message.size() + count; message.size() < end; ++place) {
      if (column.sorted[place].starts_run()) message.push_back(column.sorted_values[place]);
    }
  }
  message = peers.concatenate(std::move(message));
  std::vector<ThinSummary> summaries(columns.size());
  for (auto next = message.begin(); next != message.end();) {
    ThinSummary& summary = summaries[static_cast<size_t>(*next++)];
    summary.entries += static_cast<size_t>(*next++);
    const auto count = static_cast<ptrdiff_t>(*next++);
    summary.values.insert(summary.values.end(), next, next + count);
    next += count;
  }
  return summaries;
}

// One code for each value of a thin column, unless it is cheaper to enumerate.
std::optional<CodedColumn> code_thin_column(const Column& column, FeatureIndex feature,
                                            ThinSummary& summary) {
  CodedColumn coded;
  coded.feature = feature;
  std::vector<double> values = std::move(summary.values);
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  if (!std::isnan(column.absent)) {
    const auto place = std::ranges::lower_bound(values, column.absent);
    coded.implicit = static_cast<Code>(place - values.begin());
    values.insert(place, column.absent);
  }
  coded.codes = values.size();
  coded.highest = RisingValues(values);
  const bool cheap = CostModel::codes_thin_column(coded.codes, summary.entries);
  return coded.codes < tuning::kFewValues && cheap ? std::optional(std::move(coded)) : std::nullopt;
}

void list_thin_pairs(const CodingSource& source, Codes& codes) {
  const std::span<const Column> columns = source.columns;
  std::vector<size_t>& starts = codes.thin_row_starts;
  starts.assign(source.rows + 2, 0);
  for (const CodedColumn& coded : codes.columns) {
    stop_if_cancelled();
    for (SortedEntry entry : columns[coded.feature].sorted) ++starts[entry.row() + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  codes.thin_pairs = source.storage.buffer<uint32_t>(starts.back());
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

// Each thread has a heap of its own, where preparing a large table leaves megabytes.
void free_idle_heap(const Codes& codes) {
  if (codes.panel_memory.size() > tuning::kMostCellsUntrimmed) trim_heap();
}

Codes make_codes(const CodingSource& source, ThreadPool& pool, Peers& peers) {
  const std::span<const Column> columns = source.columns;
  Codes codes;
  std::vector<FeatureIndex> dense;
  std::vector<ThinSummary> thin;
  if (std::ranges::any_of(columns, &Column::thin)) thin = summarise_thin(columns, peers);
  for (FeatureIndex f = 0; f < std::ssize(columns); ++f) {
    if (!columns[f].thin) {
      (static_cast<size_t>(columns[f].levels) <= tuning::kFewValues ? dense : codes.uncoded)
          .push_back(f);
    } else if (std::optional<CodedColumn> coded = code_thin_column(columns[f], f, thin[f])) {
      codes.columns.push_back(std::move(*coded));
    } else if (thin[f].entries > 0) {
      codes.uncoded.push_back(f);
    }
  }
  codes.thin_columns = codes.columns.size();
  if (codes.thin_columns > 0) pool.run(1, [&](size_t, int) { list_thin_pairs(source, codes); });
  for (FeatureIndex f : dense) codes.columns.emplace_back().feature = f;
  codes.keyed.resize(columns.size());
  code_dense_columns(source, codes, pool, peers);
  free_idle_heap(codes);
  return codes;
}

}  // namespace exactgbm
