#include "data/columns.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "data/codes.h"
#include "data/shrinker.h"
#include "data/transpose.h"
#include "data/usher.h"
#include "runtime/cancellation.h"
#include "runtime/errors.h"
#include "tuning/constants.h"

namespace exactgbm {

Columns::Columns(const Table& table, std::span<const Category> levels, ThreadPool& pool,
                 Storage storage, Peers* peers)
    : table_(table), rows_(table.rows), columns_(table.features), storage_(std::move(storage)) {
  set_levels(levels);
  if (table.is_sparse()) {
    spread_sparse(table, pool, peers);
    return;
  }
  for (FeatureIndex f = 0; f < features(); ++f) columns_[f].by_row = table.column(f);
  if (!table.columns && table.row_stride != 1 && CostModel::copies_columns(table.stored_cells())) {
    copy_dense(pool);
  }
}

Columns::Columns(std::shared_ptr<TableCopy> copy, std::span<const Category> levels,
                 ThreadPool& pool)
    : table_{.rows = copy->rows(), .features = copy->features(), .values = {}},
      rows_(table_.rows),
      columns_(table_.features),
      copy_(std::move(copy)),
      copied_floats_(table_.features),
      may_shrink_(true) {
  set_levels(levels);
  expand_copy(pool);
}

void Columns::set_levels(std::span<const Category> levels) {
  if (rows_ > std::numeric_limits<int32_t>::max()) refuse("a shard holds at most 2^31 - 1 rows");
  if (levels.size() != columns_.size()) refuse("expected a count of levels for each feature");
  for (FeatureIndex f = 0; f < features(); ++f) columns_[f].levels = levels[f];
}

// Leaves alone the columns that have their floats, since other threads may be reading those.
void Columns::expand_copy(ThreadPool& pool) {
  const auto has_floats = [](const Column& column) { return column.by_row.first.data != nullptr; };
  if (!copy_) return;
  const std::vector<TableCopy::Floats> all = copy_->expand(pool);
  for (FeatureIndex f = 0; f < features(); ++f) {
    if (has_floats(columns_[f])) continue;
    copied_floats_[f] = all[f];
    columns_[f].by_row.first.data = all[f]->data();
  }
}

// For those who read the values without these columns' own codes.
void Columns::stop_shrinking(ThreadPool& pool) {
  const auto lock = lock_for_preparing(pool);
  may_shrink_ = false;
  expand_copy(pool);
}

void Columns::shrink_copy(const CodingSource& source, const std::shared_ptr<Codes>& codes,
                          ThreadPool& pool) {
  const auto let_go = [&](FeatureIndex f) {
    columns_[f].by_row.first.data = nullptr;
    copied_floats_[f].reset();
  };
  add_keys_and_shrink(source, codes, *copy_, let_go, pool);
  free_idle_heap(*codes);
}

void Columns::copy_dense(ThreadPool& pool) {
  const size_t cells = table_.stored_cells();
  const bool is_double = table_.values.is_double;
  own_values_ = storage_.buffer<double>(is_double ? cells : (cells + 1) / 2);
  copy_by_column(table_, own_values_.data(), pool);
  for (FeatureIndex f = 0; f < features(); ++f) {
    columns_[f].by_row = {Values{own_values_.data(), is_double}.from(f * rows_)};
  }
}

Columns::~Columns() = default;

void Columns::spread_sparse(const Table& table, ThreadPool& pool, Peers* peers) {
  const auto for_each_entry = [&](const auto& visit) {
    pool.run(1, [&](size_t, int) {
      for_each_until_cancelled<256>(rows_, [&](size_t row) {
        table.for_each_entry(row, [&](FeatureIndex f, double value) { visit(row, f, value); });
      });
    });
  };
  std::vector<size_t> counts(features()), next(features());
  for_each_entry([&](size_t, FeatureIndex f, double) { ++counts[f]; });
  std::vector<double> all_counts(counts.begin(), counts.end());
  all_counts.push_back(rows_);
  if (peers) peers->sum(all_counts);
  size_t filled = 0;
  for (FeatureIndex f = 0; f < features(); ++f) {
    columns_[f].thin =
        columns_[f].levels == 0 && CostModel::keeps_thin(all_counts[f], all_counts.back());
    columns_[f].absent = table.absent;
    if (!columns_[f].thin) counts[f] = 0;
    filled += !columns_[f].thin;
  }
  own_values_ = storage_.buffer<double>(filled * rows_);
  pool.run_ranges(own_values_.size(), tuning::kCopiedCellsPerTask,
                  [&](size_t begin, size_t end, int) {
                    std::fill(&own_values_[begin], own_values_.data() + end, table.absent);
                  });

  std::exclusive_scan(counts.begin(), counts.end(), next.begin(), size_t{0});
  const size_t entries = std::reduce(counts.begin(), counts.end());
  thin_entries_ = storage_.buffer<SortedEntry>(entries);
  thin_values_ = storage_.buffer<double>(entries);
  for (size_t f = 0, first = 0; f < columns_.size(); ++f) {
    if (columns_[f].thin) continue;
    next[f] = std::exchange(first, first + rows_);
    columns_[f].by_row = {{own_values_.data() + next[f], true}};
  }
  for_each_entry([&](size_t row, FeatureIndex f, double value) {
    if (!columns_[f].thin) {
      own_values_[next[f] + row] = value;
      return;
    }
    thin_entries_[next[f]] = SortedEntry::of(row, false);
    thin_values_[next[f]++] = value;
  });

  std::vector<Presorter> presorters(pool.threads());
  const size_t sorters = CostModel::sorting_threads(
      filled < counts.size() ? std::ranges::max(counts) : 0, memory_limits());
  pool.run_on(sorters, features(), [&](size_t f, int thread) {
    if (!columns_[f].thin) return;
    columns_[f].sorted = thin_entries_.span().subspan(next[f] - counts[f], counts[f]);
    sort_thin(columns_[f], next[f] - counts[f], presorters[thread]);
  });
}

bool Columns::has_room_for_bins() const {
  if (!storage_.is_mapped()) return true;
  size_t bins = 0;
  for (const Column& column : columns_) {
    if (!column.thin) {
      bins += tuning::kFewValues;
    } else if (const size_t codes = column.distinct + 1;
               codes < tuning::kFewValues &&
               CostModel::codes_thin_column(codes, column.sorted.size())) {
      bins += pairs_for(codes, false);
    }
  }
  return bins <= tuning::kMostMappedBins;
}

void Columns::sort_thin(Column& column, size_t first_entry, Presorter& presorter) {
  double* values = thin_values_.data() + first_entry;
  const std::vector<double> unsorted_values(values, values + column.sorted.size());
  const std::vector<SortedEntry> unsorted_rows(column.sorted.begin(), column.sorted.end());
  const std::span<SortedEntry> sorted(thin_entries_.data() + first_entry, column.sorted.size());
  column.set_sorted(sorted, presorter.sort({{unsorted_values.data(), true}}, sorted));
  column.sorted_values = values;
  for (SortedEntry& entry : sorted) {
    *values++ = unsorted_values[entry.row()];
    entry = SortedEntry::of(unsorted_rows[entry.row()].row(), entry.starts_run());
  }
}

std::unique_lock<ForkSafeMutex> Columns::lock_for_preparing(ThreadPool& pool) {
  std::unique_lock lock(preparing_, std::defer_lock);
  pool.run(1, [&](size_t, int) { lock.lock(); });  // in a task, the wait can be cancelled
  return lock;
}

void Columns::sort_all(ThreadPool& pool) {
  if (copy_) stop_shrinking(pool);
  const auto lock = lock_for_preparing(pool);
  if (dense_entries_.data()) return;
  std::vector<Column*> unsorted;
  for (Column& column : columns_) {
    if (!column.thin && column.levels == 0) unsorted.push_back(&column);
  }
  Buffer<SortedEntry> entries = storage_.buffer<SortedEntry>(unsorted.size() * rows_);
  std::vector<Presorter> presorters(pool.threads());
  const size_t sorters = CostModel::sorting_threads(rows_, memory_limits());
  pool.run_on(sorters, unsorted.size(), [&](size_t index, int thread) {
    const std::span<SortedEntry> own = entries.span().subspan(index * rows_, rows_);
    unsorted[index]->set_sorted(own, presorters[thread].sort(unsorted[index]->by_row, own));
  });
  std::atomic_signal_fence(std::memory_order_release);  // a fork must not see the next step first
  dense_entries_ = std::move(entries);
}

void Columns::seat_rows(const std::shared_ptr<Codes>& codes, const FirstUse& first_use,
                        ThreadPool& pool, const Peers& peers) const {
  // Thin columns list their entries by row.
  if (!first_use || codes->panels.empty() || std::ranges::any_of(columns_, &Column::thin)) return;
  if (!CostModel::seats_rows(rows_, codes->panel_memory.span().size_bytes())) return;
  const CostModel costs(pool.threads(), peers.shards(), memory_limits());
  seat_alike_rows(*codes, rows_, first_use(codes), costs, pool);
  free_idle_heap(*codes);
}

std::shared_ptr<const Codes> Columns::codes(ThreadPool& pool, Peers& peers,
                                            const FirstUse& first_use) {
  // Shards make their codes together, and cannot tell whether the others still have theirs. They
  // take no lock, or two trainings could each hold one shard's and wait for the other shard.
  std::unique_lock<ForkSafeMutex> lock;
  if (copy_ && !peers.alone()) stop_shrinking(pool);
  if (peers.alone()) lock = lock_for_preparing(pool);
  if (lock && codes_) return codes_;
  expand_copy(pool);  // an error or a fork may have come while it shrank
  // Remainders need the final codes. Until then there are no keys, which keeps the peak down.
  const CodingSource source{columns_, rows_, storage_, memory_limits(), lock && may_shrink_};
  const auto made = std::make_shared<Codes>(make_codes(source, pool, peers));
  try {
    seat_rows(made, first_use, pool, peers);
    if (source.defers_keys) shrink_copy(source, made, pool);
  } catch (...) {
    if (lock && storage_.is_mapped()) codes_ = made;  // they are sound, and new ones need new files
    throw;
  }
  if (lock) codes_ = made;
  return made;
}

}  // namespace exactgbm
