#include "runtime/buffer.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace exactgbm {

void* allocate_aligned(size_t bytes, Pages pages) {
  constexpr size_t kCacheLine = 64, kHugePage = size_t{2} << 20;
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

}  // namespace exactgbm
