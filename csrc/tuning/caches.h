#pragma once

#include <cstddef>

namespace exactgbm {

// The size of a core's second-level cache, or a common one if the system does not say.
size_t core_cache_bytes();

}  // namespace exactgbm
