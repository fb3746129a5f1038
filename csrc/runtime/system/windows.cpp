#ifdef _WIN32

#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <malloc.h>
#include <windows.h>

#include <new>
#include <vector>

#include "runtime/system/processor.h"
#include "runtime/system/system.h"

namespace exactgbm {

// Huge pages need a privilege that users lack.
void* allocate_aligned(size_t bytes, Pages) {
  void* memory = _aligned_malloc(bytes + 1, kCacheLine);
  if (!memory) throw std::bad_alloc();
  return memory;
}

void free_aligned(void* memory, size_t) { _aligned_free(memory); }

void trim_heap() {}

ProcessId this_process() { return GetCurrentProcessId(); }

size_t second_level_cache_bytes() {
  using Part = SYSTEM_LOGICAL_PROCESSOR_INFORMATION;
  DWORD bytes = 0;
  GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<Part> parts(bytes / sizeof(Part));
  if (!GetLogicalProcessorInformation(parts.data(), &bytes)) return 0;
  for (const Part& part : parts) {
    if (part.Relationship == RelationCache && part.Cache.Level == 2) return part.Cache.Size;
  }
  return 0;
}

// Before Windows 11, threads stay in their process's *group* of at most 64 processors. Those for
// which it has no processor move on to the next groups.
void place_this_thread(int number) {
  const WORD groups = GetActiveProcessorGroupCount();
  GROUP_AFFINITY own{};
  if (groups < 2 || !GetThreadGroupAffinity(GetCurrentThread(), &own)) return;
  DWORD place = number % GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  WORD group = own.Group;
  for (; place >= GetActiveProcessorCount(group); group = (group + 1) % groups) {
    place -= GetActiveProcessorCount(group);
  }
  if (group == own.Group) return;
  GROUP_AFFINITY other{};
  other.Group = group;
  other.Mask = ~KAFFINITY{0} >> (64 - GetActiveProcessorCount(group));
  SetThreadGroupAffinity(GetCurrentThread(), &other, nullptr);
}

// Some C++ libraries poll in `atomic::wait` here, with sleeps of milliseconds.
void sleep_while(std::atomic<uint32_t>& word, uint32_t value) {
  WaitOnAddress(&word, &value, sizeof value, INFINITE);
}

void wake(std::atomic<uint32_t>& word) { WakeByAddressSingle(&word); }

}  // namespace exactgbm

#endif
