#include "data/table_copy.h"

#include <atomic>
#include <mutex>
#include <numeric>

#include "data/transpose.h"
#include "runtime/errors.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

struct Expansion {
  std::shared_ptr<const Remainders> from;
  float* to;
};

// The columns take turns at a tile of seats, whose codes then stay in the cache.
void write_floats(std::span<const Expansion> expansions, size_t rows, ThreadPool& pool) {
  pool.run_ranges(rows, tuning::kPanelGrain, [&](size_t begin, size_t end, int) {
    for (const auto& [from, to] : expansions) {
      const Seats seats = from->seats();
      for (size_t seat = begin; seat < end; ++seat) to[seats.row_in(seat)] = (*from)[seat];
    }
  });
}

void publish(bool& flag, bool value) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  flag = value;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace

TableCopy::TableCopy(const Table& table, ThreadPool& pool) : rows_(table.rows) {
  if (table.is_sparse() || table.columns || table.values.is_double)
    refuse("only one array of float32 can be copied this way");
  std::vector<void*> starts;
  for (FeatureIndex f = 0; f < table.features; ++f) {
    columns_.push_back({std::make_shared<Buffer<float>>(rows_)});
    starts.push_back(columns_.back().floats->data());
  }
  copy_by_column(table, starts, pool);
}

std::vector<TableCopy::Floats> TableCopy::read(std::span<const FeatureIndex> wanted,
                                               ThreadPool& pool) const {
  std::vector<Floats> all;
  std::vector<Expansion> expansions;
  for (const FeatureIndex feature : wanted) {
    if (feature < 0 || feature >= features()) refuse("there is no feature ", feature);
    const std::lock_guard lock(mutex_);
    const Held& held = columns_[feature];
    all.push_back(held.has_floats ? held.floats : std::make_shared<Buffer<float>>(rows_));
    if (!held.has_floats) expansions.push_back({held.remainders, all.back()->data()});
  }
  if (!expansions.empty()) write_floats(expansions, rows_, pool);
  return all;
}

std::vector<TableCopy::Floats> TableCopy::expand(ThreadPool& pool) {
  std::vector<FeatureIndex> every(columns_.size());
  std::iota(every.begin(), every.end(), 0);
  const std::vector<Floats> all = read(every, pool);
  const std::lock_guard lock(mutex_);
  for (const FeatureIndex feature : every) {
    Held& held = columns_[feature];
    if (held.has_floats) continue;
    held.floats = all[feature];
    publish(held.has_floats, true);
    held.remainders.reset();
  }
  return all;
}

void TableCopy::shrink(FeatureIndex feature, std::shared_ptr<const Remainders> remainders) {
  const std::lock_guard lock(mutex_);
  Held& held = columns_[feature];
  if (!held.has_floats) return;
  held.remainders = std::move(remainders);
  publish(held.has_floats, false);
  held.floats.reset();
}

}  // namespace exactgbm
