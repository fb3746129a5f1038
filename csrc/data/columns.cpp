#include "data/columns.h"

#include <cmath>
#include <limits>
#include <mutex>
#include <numeric>

#include "data/codes.h"
#include "runtime/cancellation.h"
#include "runtime/errors.h"
#include "tuning/cost_model.h"

namespace exactgbm {

Columns::Columns(const Table& table, std::span<const Category> levels, ThreadPool& pool)
    : table_(table),
      rows_(table.rows),
      columns_(table.features),
      dense_entries_(table.features),
      sorting_(table.features) {
  if (rows_ > std::numeric_limits<int32_t>::max()) refuse("a shard holds at most 2^31 - 1 rows");
  if (levels.size() != columns_.size()) refuse("expected a count of levels for each feature");
  for (FeatureIndex f = 0; f < features(); ++f) columns_[f].levels = levels[f];
  if (table.is_sparse()) {
    spread_sparse(table, pool);
    return;
  }
  if (rows_ > 1 && table.row_stride != 1) refuse("training needs contiguous columns");
  for (FeatureIndex f = 0; f < features(); ++f) {
    columns_[f].by_row = table.values.from(rows_ ? f * table.feature_stride : 0);
  }
}

Columns::~Columns() = default;

void Columns::spread_sparse(const Table& table, ThreadPool& pool) {
  const auto for_each_entry = [&](const auto& visit) {
    pool.run(1, [&](size_t, int) {
      for_each_until_cancelled<256>(rows_, [&](size_t row) {
        table.for_each_entry(row, [&](FeatureIndex f, double value) { visit(row, f, value); });
      });
    });
  };
  std::vector<size_t> counts(features()), next(features());
  for_each_entry([&](size_t, FeatureIndex f, double) { ++counts[f]; });
  filled_columns_.resize(features());
  pool.run(features(), [&](size_t f, int) {
    Column& column = columns_[f];
    column.thin = column.levels == 0 && CostModel::keeps_thin(counts[f], rows_);
    column.absent = table.absent;
    if (column.thin) return;
    filled_columns_[f].assign(rows_, table.absent);
    column.by_row = {filled_columns_[f].data(), true};
    counts[f] = 0;
  });

  std::exclusive_scan(counts.begin(), counts.end(), next.begin(), size_t{0});
  const size_t entries = std::reduce(counts.begin(), counts.end());
  thin_entries_ = Buffer<SortedEntry>(entries);
  thin_values_ = Buffer<double>(entries);
  for_each_entry([&](size_t row, FeatureIndex f, double value) {
    if (counts[f] == 0) {
      filled_columns_[f][row] = value;
      return;
    }
    thin_entries_[next[f]] = SortedEntry::of(row, false);
    thin_values_[next[f]++] = value;
  });

  std::vector<Presorter> presorters(pool.threads());
  pool.run(features(), [&](size_t f, int thread) {
    if (!columns_[f].thin) return;
    columns_[f].sorted = thin_entries_.span().subspan(next[f] - counts[f], counts[f]);
    sort_thin(columns_[f], next[f] - counts[f], presorters[thread]);
  });
}

void Columns::sort_thin(Column& column, size_t first_entry, Presorter& presorter) {
  double* values = thin_values_.data() + first_entry;
  const std::vector<double> unsorted_values(values, values + column.sorted.size());
  const std::vector<SortedEntry> unsorted_rows(column.sorted.begin(), column.sorted.end());
  const std::span<SortedEntry> sorted(thin_entries_.data() + first_entry, column.sorted.size());
  column.set_sorted(sorted, presorter.sort({unsorted_values.data(), true}, sorted));
  column.sorted_values = values;
  for (SortedEntry& entry : sorted) {
    *values++ = unsorted_values[entry.row()];
    entry = SortedEntry::of(unsorted_rows[entry.row()].row(), entry.starts_run());
  }
}

void Columns::sort_dense(FeatureIndex feature, Presorter& presorter) {
  Column& column = columns_[feature];
  if (column.thin || column.levels > 0) return;
  const std::lock_guard lock(sorting_[feature]);
  if (dense_entries_[feature].data()) return;
  Buffer<SortedEntry> entries(rows_);
  column.set_sorted(entries.span(), presorter.sort(column.by_row, entries.span()));
  std::atomic_signal_fence(std::memory_order_release);  // a fork must not see the next step first
  dense_entries_[feature] = std::move(entries);
}

void Columns::sort_all(ThreadPool& pool) {
  std::vector<Presorter> presorters(pool.threads());
  pool.run(features(), [&](size_t f, int thread) { sort_dense(f, presorters[thread]); });
}

std::shared_ptr<const Codes> Columns::codes(ThreadPool& pool, Peers& peers) {
  const auto make = [&] {
    return std::make_shared<const Codes>(make_codes(columns_, rows_, pool, peers));
  };
  // Shards make their codes together, and cannot tell whether the others still have theirs. They
  // take no lock, or two trainings could each hold one shard's and wait for the other shard.
  if (!peers.alone()) return make();
  std::unique_lock lock(coding_, std::defer_lock);
  pool.run(1, [&](size_t, int) { lock.lock(); });  // in a task, the wait can be cancelled
  if (!codes_) codes_ = make();
  return codes_;
}

}  // namespace exactgbm
