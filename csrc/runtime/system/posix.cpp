#ifndef _WIN32

#include <sys/mman.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

#include <cstdlib>
#include <new>

#include "runtime/system/processor.h"
#include "runtime/system/system.h"

namespace exactgbm {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

// The heap would keep such a block when it is freed, and serve smaller ones from its pages.
bool is_mapped_apart([[maybe_unused]] size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  return false;  // it watches only the heap
#else
  return bytes >= kHugePage / 2;
#endif
}

size_t in_huge_pages(size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

}  // namespace

void* allocate_aligned(size_t bytes, [[maybe_unused]] Pages pages) {
  void* memory = nullptr;
  if (!is_mapped_apart(bytes)) {
    if (posix_memalign(&memory, kCacheLine, bytes + 1) != 0) throw std::bad_alloc();
    return memory;
  }
  if (bytes > SIZE_MAX / 2) throw std::bad_alloc();
  const size_t size = in_huge_pages(bytes);
  memory = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  const size_t before = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
  char* start = static_cast<char*>(memory) + before;
  if (before > 0) munmap(memory, before);
  munmap(start + size, kHugePage - before);
#ifdef MADV_HUGEPAGE
  const size_t huge = pages == Pages::kHuge ? bytes / kHugePage * kHugePage : 0;
  if (huge > 0) madvise(start, huge, MADV_HUGEPAGE);
  if (huge < size) madvise(start + huge, size - huge, MADV_NOHUGEPAGE);
#endif
  return start;
}

void free_aligned(void* memory, size_t bytes) {
  is_mapped_apart(bytes) ? void(munmap(memory, in_huge_pages(bytes))) : std::free(memory);
}

void trim_heap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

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
