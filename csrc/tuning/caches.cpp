#include "tuning/caches.h"

#include <algorithm>
#include <atomic>

#include "runtime/system/system.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

constinit std::atomic<size_t> known_bytes = 0;

size_t ask_the_system() {
  const size_t bytes = second_level_cache_bytes();
  return bytes > 0 ? bytes : tuning::kCommonCacheBytes;
}

}  // namespace

size_t core_cache_bytes() {
  size_t bytes = known_bytes.load(std::memory_order_relaxed);
  if (bytes == 0) known_bytes = bytes = std::min(ask_the_system(), tuning::kMostCacheBytes);
  return bytes;
}

}  // namespace exactgbm
