#include "data/table_copy.h"

#include <atomic>
#include <mutex>

#include "data/transpose.h"
#include "runtime/errors.h"
#include "tuning/constants.h"
#include "tuning/cost_model.h"

namespace exactgbm {
namespace {

// The columns take turns at a tile of seats, whose codes then stay in the cache.
void add_floats(std::span<TableCopy::Held> columns, size_t rows, ThreadPool& pool) {
  for (TableCopy::Held& column : columns) column.floats = std::make_shared<Buffer<float>>(rows);
  pool.run_ranges(rows, tuning::kPanelGrain, [&](size_t begin, size_t end, int) {
    for (const auto& [floats, remainders] : columns) {
      const Seats seats = remainders->seats();
      float* to = floats->data();
      for (size_t seat = begin; seat < end; ++seat) to[seats.row_in(seat)] = (*remainders)[seat];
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
    slots_.push_back({{std::make_shared<Buffer<float>>(rows_)}});
    starts.push_back(slots_.back().floats->data());
  }
  copy_by_column(table, starts, pool);
}

size_t TableCopy::shrunk_columns() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(slots_, &Slot::is_shrunk);
}

std::vector<TableCopy::Held> TableCopy::hold() const {
  const std::lock_guard lock(mutex_);
  std::vector<Held> all;
  for (const Slot& slot : slots_)
    all.push_back(slot.is_shrunk ? Held{nullptr, slot.remainders} : Held{slot.floats});
  return all;
}

// A few columns at a time, so that the remainders go as the floats come.
std::vector<TableCopy::Floats> TableCopy::expand(ThreadPool& pool) {
  std::vector<Floats> all(slots_.size());
  const size_t at_once = CostModel::lanes_shrunk_at_once(pool.threads());
  for (size_t first = 0, end = 0; first < slots_.size(); first = end) {
    std::vector<Held> shrunk;
    for (const std::lock_guard lock(mutex_); end < slots_.size() && shrunk.size() < at_once;
         ++end) {
      was_expanded_ |= slots_[end].is_shrunk;
      if (slots_[end].is_shrunk)
        shrunk.push_back({nullptr, slots_[end].remainders});
      else
        all[end] = slots_[end].floats;
    }
    if (shrunk.empty()) break;
    add_floats(shrunk, rows_, pool);
    const std::lock_guard lock(mutex_);
    for (size_t feature = first, next = 0; feature < end; ++feature) {
      if (all[feature]) continue;
      Slot& slot = slots_[feature];
      const Floats& made = shrunk[next++].floats;
      if (slot.is_shrunk) slot.floats = made;  // or else another thread was quicker
      publish(slot.is_shrunk, false);
      slot.remainders.reset();
      all[feature] = slot.floats;
    }
    shrunk.clear();
    trim_heap();  // where the remainders of short columns lay
  }
  return all;
}

bool TableCopy::may_shrink(FeatureIndex feature) const {
  const std::lock_guard lock(mutex_);
  return can_shrink(slots_[feature]);
}

bool TableCopy::shrink(FeatureIndex feature, std::shared_ptr<const Remainders> remainders) {
  const std::lock_guard lock(mutex_);
  Slot& slot = slots_[feature];
  if (!can_shrink(slot)) return false;
  slot.remainders = std::move(remainders);
  publish(slot.is_shrunk, true);
  slot.floats.reset();
  return true;
}

}  // namespace exactgbm
