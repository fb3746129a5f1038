#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

#include "runtime/system/system.h"

namespace exactgbm {

// A large array whose items start out undefined, so that its pages are first touched in parallel.
template <class Item>
class Buffer {
  static_assert(std::is_trivially_copyable_v<Item>);

 public:
  Buffer() = default;
  explicit Buffer(size_t size, Pages pages = Pages::kHuge)
      : items_(static_cast<Item*>(allocate_aligned(size * sizeof(Item), pages)),
               {true, size * sizeof(Item)}),
        size_(size) {}
  // In memory that somebody else owns.
  explicit Buffer(std::span<Item> items) : items_(items.data(), {false, 0}), size_(items.size()) {}

  size_t size() const { return items_ ? size_ : 0; }
  Item* data() const { return items_.get(); }
  Item& operator[](size_t index) const { return data()[index]; }
  std::span<Item> span() const { return {data(), size()}; }

  // Makes room for at least `wanted` items, of which few may be used. The old ones may be lost.
  Item* reserve(size_t wanted) {
    if (wanted > size()) *this = Buffer(wanted + size() / 2, Pages::kSmall);
    return data();
  }

 private:
  struct Free {
    bool owns;
    size_t bytes;
    void operator()(Item* items) const {
      if (owns) free_aligned(items, bytes);
    }
  };

  std::unique_ptr<Item, Free> items_;
  size_t size_ = 0;
};

}  // namespace exactgbm
