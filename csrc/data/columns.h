#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "data/column.h"
#include "data/storage.h"
#include "data/table_copy.h"
#include "runtime/fork_safe_mutex.h"
#include "runtime/peers.h"
#include "runtime/thread_pool.h"
#include "tuning/cost_model.h"

namespace exactgbm {

struct Codes;
struct CodingSource;

// A shard's features, arranged for finding splits. Several trainings may share them.
class Columns {
 public:
  // The table's arrays must outlive this. `levels` has one entry a feature. The shards of a
  // sparse table need their `peers`, to agree on which columns are thin.
  Columns(const Table& table, std::span<const Category> levels, ThreadPool& pool,
          Storage storage = {}, Peers* peers = nullptr);
  // The bounded search will shrink the copy, and `table` then gives only the shape.
  Columns(std::shared_ptr<TableCopy> copy, std::span<const Category> levels, ThreadPool& pool);
  ~Columns();

  const Table& table() const { return table_; }
  size_t rows() const { return rows_; }
  FeatureIndex features() const { return static_cast<FeatureIndex>(columns_.size()); }
  bool is_sparse() const { return thin_entries_.data() != nullptr; }
  bool any_categorical() const { return std::ranges::any_of(columns_, &Column::levels); }
  MemoryLimits memory_limits() const {
    return CostModel::memory_limits(table_.stored_cells(), storage_.is_mapped());
  }
  // Whether the bounded search, which needs kilobytes for each column, can keep to those limits.
  bool has_room_for_bins() const;
  const Column& operator[](FeatureIndex feature) const { return columns_[feature]; }

  // With a copy, the bounded search must read the values from these. Otherwise there are none.
  std::vector<TableCopy::Held> hold_copy() const {
    return copy_ ? copy_->hold() : std::vector<TableCopy::Held>();
  }

  // Readies the columns for enumeration: every numeric one is then sorted.
  void sort_all(ThreadPool& pool);
  // May grow some trees from new codes. Returns how much of the table each feature has split.
  using FirstUse = std::function<std::vector<double>(const std::shared_ptr<const Codes>&)>;
  // Readies them for the bounded search, which sorts none. If the codes are new, `first_use` may be
  // called, and the rows then get their seats. Other trainings see the codes only after that.
  std::shared_ptr<const Codes> codes(ThreadPool& pool, Peers& peers,
                                     const FirstUse& first_use = {});

 private:
  void spread_sparse(const Table& table, ThreadPool& pool, Peers* peers);
  void sort_thin(Column& column, size_t first_entry, Presorter& presorter);
  void copy_dense(ThreadPool& pool);
  void set_levels(std::span<const Category> levels);
  void expand_copy(ThreadPool& pool);
  void stop_shrinking(ThreadPool& pool);
  void shrink_copy(const CodingSource& source, const std::shared_ptr<Codes>& codes,
                   ThreadPool& pool);
  void seat_rows(const std::shared_ptr<Codes>& codes, const FirstUse& first_use, ThreadPool& pool,
                 const Peers& peers) const;
  std::unique_lock<ForkSafeMutex> lock_for_preparing(ThreadPool& pool);

  Table table_;
  size_t rows_;
  std::vector<Column> columns_;
  Storage storage_;
  const std::shared_ptr<TableCopy> copy_;
  std::vector<TableCopy::Floats> copied_floats_;  // that the columns look into
  bool may_shrink_ = false;
  Buffer<SortedEntry> dense_entries_;  // once all columns are sorted
  Buffer<double> own_values_;          // of the dense columns that the table does not hold so
  Buffer<SortedEntry> thin_entries_;
  Buffer<double> thin_values_;
  std::shared_ptr<const Codes> codes_;  // of this shard on its own
  ForkSafeMutex preparing_;
};

}  // namespace exactgbm
