#include "tuning/caches.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "tuning/constants.h"

namespace exactgbm {
namespace {

constinit std::atomic<size_t> known_bytes = 0;

size_t ask_the_system() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) return bytes;
#endif
  return tuning::kCommonCacheBytes;
}

}  // namespace

size_t core_cache_bytes() {
  size_t bytes = known_bytes.load(std::memory_order_relaxed);
  if (bytes == 0) known_bytes = bytes = std::min(ask_the_system(), tuning::kMostCacheBytes);
  return bytes;
}

}  // namespace exactgbm
