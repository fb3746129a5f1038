#pragma once

#include "data/codes.h"

namespace exactgbm {

// Gives codes to dense columns, the same on every shard, and writes them into panels.
void code_dense_columns(std::span<const Column> columns, size_t rows, Codes& codes,
                        ThreadPool& pool, Peers& peers);

}  // namespace exactgbm
