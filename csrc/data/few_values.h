// Columns with few distinct values, which are found and coded by hashing.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/codes.h"

namespace exactgbm {

// The distinct values in no order, with a NaN among them if one is missing. Nothing if more than
// tuning::kFewValues are present.
std::optional<std::vector<double>> find_few_values(ColumnValues values, size_t rows);

// Adds `factor` times each row's digit to its code. That is its value's place among `distinct`,
// which holds all that are present, or `missing_digit`.
void add_digits(ColumnValues values, std::span<const double> distinct, Code missing_digit,
                Code factor, std::span<Code> codes);

}  // namespace exactgbm
