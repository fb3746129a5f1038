#include "data/transpose.h"

#include "tuning/constants.h"

namespace exactgbm {
namespace {

// A tile's rows are fetched from memory once, and then stay in the cache for all its columns.
template <class Value>
void copy_tiles(const Table& table, const Value* values, std::span<void* const> columns,
                ThreadPool& pool) {
  using tuning::kCopiedTileColumns, tuning::kCopiedTileRows;
  const size_t rows = table.rows, features = table.features;
  const ptrdiff_t stride = table.row_stride;
  const size_t grain =
      (tuning::kCopiedCellsPerTask / (features + 1) / kCopiedTileRows + 1) * kCopiedTileRows;
  pool.run_ranges(rows, grain, [&](size_t begin, size_t end, int) {
    for (size_t first = 0; first < features; first += kCopiedTileColumns) {
      for (size_t top = begin; top < end; top += kCopiedTileRows) {
        const ptrdiff_t bottom = std::min(end, top + kCopiedTileRows);
        for (size_t f = first; f < std::min(features, first + kCopiedTileColumns); ++f) {
          const Value* from = values + static_cast<ptrdiff_t>(f) * table.feature_stride;
          Value* to = static_cast<Value*>(columns[f]);
          for (ptrdiff_t row = top; row < bottom; ++row) to[row] = from[row * stride];
        }
      }
    }
  });
}

}  // namespace

void copy_by_column(const Table& table, std::span<void* const> columns, ThreadPool& pool) {
  table.values.visit([&](const auto* values) { copy_tiles(table, values, columns, pool); });
}

void copy_by_column(const Table& table, void* columns, ThreadPool& pool) {
  const size_t bytes = table.rows * (table.values.is_double ? sizeof(double) : sizeof(float));
  std::vector<void*> starts;
  for (FeatureIndex f = 0; f < table.features; ++f)
    starts.push_back(static_cast<char*>(columns) + f * bytes);
  copy_by_column(table, starts, pool);
}

}  // namespace exactgbm
