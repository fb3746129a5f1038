#pragma once

#include "data/codes.h"
#include "runtime/scratchpad.h"

namespace exactgbm {

// The rows that one task of a narrowing found near a column's stretches, with their codes. The rows
// of the narrowed stretches are among them, so the node need not be picked a second time.
class NearRows {
 public:
  // Copies the rows to the scratchpad, and returns the room for their codes.
  Code* add(std::span<const RowIndex> rows, Scratchpad& pad) {
    Tile* tile = pad.take<Tile>(1).data();
    *tile = {pad.copy(rows), pad.take<Code>(rows.size()).data(), last_};
    last_ = tile;
    count_ += rows.size();
    return tile->codes;
  }

  size_t count() const { return count_; }

  // Calls visit(row, code) for each, in no order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Tile* tile = last_; tile; tile = tile->before) {
      const auto [rows, codes, before] = *tile;
      for (size_t i = 0; i < rows.size(); ++i) visit(rows[i], codes[i]);
    }
  }

 private:
  struct Tile {
    std::span<const RowIndex> rows;
    Code* codes;
    const Tile* before;
  };

  const Tile* last_ = nullptr;
  size_t count_ = 0;
};

inline size_t count_rows(std::span<const NearRows> lists) {
  size_t count = 0;
  for (const NearRows& list : lists) count += list.count();
  return count;
}

}  // namespace exactgbm
