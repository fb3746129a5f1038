// All that the core asks of the operating system. posix.cpp and windows.cpp each answer it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace exactgbm {

// Huge pages are quicker to read at random, but take memory even where they are hardly touched.
enum class Pages { kSmall, kHuge };

// Aligned to a cache line. Release it with `free_aligned`, which hands a large block back to the
// system.
void* allocate_aligned(size_t bytes, Pages pages);
void free_aligned(void* memory, size_t bytes);
// Hands the heap's free pages back to the system, where it would keep them.
void trim_heap();

// It is never 0, and changes in a forked child.
using ProcessId = uint32_t;
ProcessId this_process();

// The size of the second-level cache, or 0 if the system does not say.
size_t second_level_cache_bytes();

// Lets a pool's helper of this number run where there is a processor left for it.
void place_this_thread(int number);

// Sleeps until `wake` is called, unless the word no longer has this value. It may return early.
void sleep_while(std::atomic<uint32_t>& word, uint32_t value);
void wake(std::atomic<uint32_t>& word);

}  // namespace exactgbm
