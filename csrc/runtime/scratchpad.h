#pragma once

#include <algorithm>

#include "runtime/arena.h"

namespace exactgbm {

// Holds one thread's lists, which stay in place until all are dropped at once.
//
// It owns a little memory, and borrows the rest from an arena. Vectors of its own would leave every
// thread holding as much as the largest task needed.
class Scratchpad {
 public:
  Scratchpad(Arena& arena, size_t own_bytes) : arena_(arena), own_bytes_(own_bytes) {}

  // The items start out undefined.
  template <class Item>
  std::span<Item> take(size_t count) {
    static_assert(alignof(Item) <= kAlignment && std::is_trivially_copyable_v<Item>);
    const size_t bytes = (count * sizeof(Item) + kAlignment - 1) / kAlignment * kAlignment;
    if (bytes > room_.size()) find_room(bytes);
    Item* items = reinterpret_cast<Item*>(room_.data());
    room_ = room_.subspan(bytes);
    return {items, count};
  }

  template <class Item>
  std::span<Item> copy(std::span<const Item> items) {
    const std::span<Item> own = take<Item>(items.size());
    std::ranges::copy(items, own.begin());
    return own;
  }

  // Drops the lists, and gives back what was borrowed.
  void clear() {
    if (borrowed_.empty() && room_.size() == own_.size()) return;  // its owner keeps the cache line
    for (const std::span<std::byte> block : borrowed_) arena_.give_back(block);
    forget();
  }

  // The same where the arena has been cleared.
  void forget() {
    borrowed_.clear();
    room_ = own_.span();
  }

 private:
  static constexpr size_t kAlignment = 16;

  void find_room(size_t bytes) {
    if (own_.size() == 0 && bytes <= own_bytes_) {
      own_ = Buffer<std::byte>(own_bytes_, Pages::kSmall);
      room_ = own_.span();
    } else {
      room_ = borrowed_.emplace_back(arena_.take(std::max(bytes, own_bytes_)));
    }
  }

  Arena& arena_;
  size_t own_bytes_;
  Buffer<std::byte> own_;
  std::span<std::byte> room_;
  std::vector<std::span<std::byte>> borrowed_;
};

}  // namespace exactgbm
