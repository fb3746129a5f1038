#pragma once

#include <span>

#include "data/table.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

// Copies a dense table into `columns`, one column after another, in the type of its values.
void copy_by_column(const Table& table, void* columns, ThreadPool& pool);
// The same, where each column has a place of its own.
void copy_by_column(const Table& table, std::span<void* const> columns, ThreadPool& pool);

}  // namespace exactgbm
