#pragma once

#include <functional>

#include "data/codes.h"
#include "data/table_copy.h"

namespace exactgbm {

// Gives keys to codes that are final and have none yet, and shrinks the copy's keyed columns. It
// takes a few lanes at a time, so that floats go as keys and remainders come. Any thread may call
// `let_go`, for a feature whose floats the source should no longer hold.
void add_keys_and_shrink(const CodingSource& source, const std::shared_ptr<Codes>& codes,
                         TableCopy& copy, const std::function<void(FeatureIndex)>& let_go,
                         ThreadPool& pool);

}  // namespace exactgbm
