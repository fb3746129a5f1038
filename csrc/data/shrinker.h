#pragma once

#include <functional>

#include "data/codes.h"

namespace exactgbm {

// Says which features should get remainders, and hears of each that has. Any thread calls them.
struct Shrinking {
  std::function<bool(FeatureIndex)> is_wanted;
  std::function<void(FeatureIndex, const Remainders&)> done;
};

// Gives keys to codes that are final and have none yet, and remainders to their keyed float32
// columns. It takes a few lanes at a time, so that floats can be freed as keys and remainders grow.
void add_keys_and_remainders(const CodingSource& source, Codes& codes, const Shrinking& shrinking,
                             ThreadPool& pool);

}  // namespace exactgbm
