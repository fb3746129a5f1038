#ifndef _WIN32

#include <sys/mman.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

#include <cstdlib>
#include <new>

#include "runtime/system/processor.h"
#include "runtime/system/system.h"

namespace exactgbm {

void* allocate_aligned(size_t bytes, Pages pages) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const bool huge = pages == Pages::kHuge && bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : kCacheLine, bytes + 1) != 0) {
    throw std::bad_alloc();
  }
#ifdef MADV_HUGEPAGE
  if (huge) madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
  return memory;
}

void free_aligned(void* memory) { std::free(memory); }

ProcessId this_process() { return getpid(); }

size_t second_level_cache_bytes() {
  int64_t bytes = 0;
#if defined(__APPLE__)
  size_t size = sizeof bytes;
  sysctlbyname("hw.l2cachesize", &bytes, &size, nullptr, 0);
#elif defined(_SC_LEVEL2_CACHE_SIZE)
  bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
  return bytes > 0 ? bytes : 0;
}

void place_this_thread(int) {}

void sleep_while(std::atomic<uint32_t>& word, uint32_t value) { word.wait(value); }
void wake(std::atomic<uint32_t>& word) { word.notify_one(); }

}  // namespace exactgbm

#endif
