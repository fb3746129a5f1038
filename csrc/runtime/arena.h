#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/buffer.h"
#include "runtime/spin_lock.h"

namespace exactgbm {

// Lends blocks of any size to any thread, and touches hardly more memory than is lent at once.
//
// A block goes into the first gap that fits, and gaps that meet are joined. The heap would either
// keep each thread's most, or hand the pages back and fault them in again.
class Arena {
 public:
  // Takes back all blocks. No other thread may be using it.
  void clear();

  // The block starts a cache line, and is rounded up to whole ones.
  std::span<std::byte> take(size_t bytes);
  // The block's size may also be the one that was asked for.
  void give_back(std::span<std::byte> block) noexcept;

 private:
  struct Slab {
    Buffer<std::byte> memory;
    std::vector<std::span<std::byte>>
        gaps;  // ascending, with capacity for what giving back may add
    size_t blocks = 0;
  };

  Slab& add_slab(size_t bytes);

  SpinLock lock_;
  std::vector<Slab> slabs_;
  size_t bytes_ = 0;
};

// Items in an arena, which start out undefined and are given back at the end of a scope.
template <class Item>
class Loan {
 public:
  Loan(Arena& arena, size_t size)
      : arena_(arena),
        block_(size > 0 ? arena.take(size * sizeof(Item)) : std::span<std::byte>()) {}
  Loan(const Loan&) = delete;
  ~Loan() {
    if (!block_.empty()) arena_.give_back(block_);
  }

  Item* data() const { return reinterpret_cast<Item*>(block_.data()); }

 private:
  Arena& arena_;
  std::span<std::byte> block_;
};

}  // namespace exactgbm
