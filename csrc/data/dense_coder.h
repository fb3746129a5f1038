#pragma once

#include "data/codes.h"

namespace exactgbm {

// Gives codes to dense columns, the same on every shard, and writes them into panels.
void code_dense_columns(const CodingSource& source, Codes& codes, ThreadPool& pool, Peers& peers);

}  // namespace exactgbm
