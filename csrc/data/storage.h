#pragma once

#include <functional>
#include <utility>

#include "runtime/buffer.h"

namespace exactgbm {

// Provides the arrays that grow with a table's cells: from the heap, or else from mapped files.
class Storage {
 public:
  // Returns this many bytes on whole pages, which outlive the buffers that are made of them.
  using Map = std::function<void*(size_t bytes)>;

  Storage() = default;
  explicit Storage(Map map) : map_(std::move(map)) {}

  bool is_mapped() const { return static_cast<bool>(map_); }

  // Not for the helpers of a pool. Each call may make a file, so ask for few, large buffers.
  template <class Item>
  Buffer<Item> buffer(size_t size) const {
    if (!map_ || size == 0) return Buffer<Item>(size);
    return Buffer<Item>({static_cast<Item*>(map_(size * sizeof(Item))), size});
  }

 private:
  Map map_;
};

}  // namespace exactgbm
