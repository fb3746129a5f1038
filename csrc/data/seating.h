#pragma once

#include <cstring>

#include "data/seats.h"
#include "runtime/buffer.h"

namespace exactgbm {

// Owns the seats of a shard's rows. A row moves only within its *bay*, a range of seats whose
// gradients fit in a cache, so that moving them there in every round is cheap.
class Seating {
 public:
  static constexpr size_t kMostBayRows = size_t{1} << 15;

  // Every row stays where it is, and there are no bays.
  Seating() = default;
  // The rows stay where they are until their bay is given an order.
  Seating(size_t rows, size_t bays) : moves_(rows), bays_(bays) {
    std::memset(moves_.data(), 0, rows * sizeof(int16_t));
  }

  Seats seats() const { return {moves_.data()}; }
  size_t bays() const { return bays_; }
  size_t bay_begin(size_t bay) const { return moves_.size() * bay / bays_; }
  size_t bay_rows(size_t bay) const { return bay_begin(bay + 1) - bay_begin(bay); }
  size_t most_bay_rows() const { return moves_.size() / bays_ + 1; }

  // `order` has the row for each seat. Both count from the start of the bay.
  void set_order(size_t bay, std::span<const uint16_t> order) {
    int16_t* moves = moves_.data() + bay_begin(bay);
    for (size_t seat = 0; seat < order.size(); ++seat) moves[seat] = order[seat] - seat;
  }

  // Copies `width` items for each row of a bay to its seat. Both arrays start with the bay.
  template <class Item>
  EXACTGBM_INLINE void arrange(size_t bay, const Item* by_row, Item* by_seat,
                               size_t width = 1) const {
    const int16_t* moves = moves_.data() + bay_begin(bay);
#pragma GCC unroll 4
    for (size_t seat = 0, count = bay_rows(bay); seat < count; ++seat) {
      std::memcpy(by_seat + seat * width, by_row + (seat + moves[seat]) * width,
                  width * sizeof(Item));
    }
  }

 private:
  Buffer<int16_t> moves_;
  size_t bays_ = 0;
};

}  // namespace exactgbm
