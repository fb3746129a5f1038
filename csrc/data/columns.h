#pragma once

#include <memory>
#include <vector>

#include "data/column.h"
#include "runtime/fork_safe_mutex.h"
#include "runtime/peers.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

struct Codes;

// A shard's features, arranged for finding splits. Several trainings may share them.
class Columns {
 public:
  // The table's arrays must outlive this, and a dense one must have contiguous columns. `levels`
  // has one entry a feature.
  Columns(const Table& table, std::span<const Category> levels, ThreadPool& pool);
  ~Columns();

  const Table& table() const { return table_; }
  size_t rows() const { return rows_; }
  FeatureIndex features() const { return static_cast<FeatureIndex>(columns_.size()); }
  bool is_sparse() const { return thin_entries_.data() != nullptr; }
  bool any_categorical() const { return std::ranges::any_of(columns_, &Column::levels); }
  const Column& operator[](FeatureIndex feature) const { return columns_[feature]; }

  // Readies the columns for enumeration: every numeric one is then sorted.
  void sort_all(ThreadPool& pool);
  // Readies them for the bounded search, which sorts none.
  std::shared_ptr<const Codes> codes(ThreadPool& pool, Peers& peers);

 private:
  void spread_sparse(const Table& table, ThreadPool& pool);
  void sort_thin(Column& column, size_t first_entry, Presorter& presorter);
  void sort_dense(FeatureIndex feature, Presorter& presorter);

  Table table_;
  size_t rows_;
  std::vector<Column> columns_;
  std::vector<Buffer<SortedEntry>> dense_entries_;
  std::vector<std::vector<double>> filled_columns_;
  Buffer<SortedEntry> thin_entries_;
  Buffer<double> thin_values_;
  std::shared_ptr<const Codes> codes_;  // of this shard on its own
  ForkSafeMutex coding_;
  std::vector<ForkSafeMutex> sorting_;  // by feature
};

}  // namespace exactgbm
