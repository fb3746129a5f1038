#pragma once

#include "data/codes.h"

namespace exactgbm {

// Gives room to the columns that are to have keys.
void lay_out_keys(const CodingSource& source, Codes& codes);

// Writes the keys of a lane's columns from its codes, and enters those columns in `Codes::keyed`.
void make_keys(const Lane& lane, std::span<const Code> lane_codes, Codes& codes);

}  // namespace exactgbm
