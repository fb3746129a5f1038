// A *seat* is a row's place among the codes, the keys and the gradients of a growing tree. Nodes
// list seats. Values, margins and all that the caller sees stay in the order of the table's rows.
#pragma once

#include "data/table.h"
#include "runtime/prefetch.h"

namespace exactgbm {

class Remainders;

// Says which row is in each seat.
struct Seats {
  const int16_t* moves = nullptr;  // by seat: how far on its row is; null if there is no seating

  EXACTGBM_INLINE RowIndex row_in(RowIndex seat) const { return moves ? seat + moves[seat] : seat; }
};

// A column's values of one type, by seat.
template <class Value>
struct Seated {
  const Value* first;
  ptrdiff_t stride;
  Seats seats{};

  EXACTGBM_INLINE const Value& operator[](RowIndex seat) const {
    return first[static_cast<ptrdiff_t>(seats.row_in(seat)) * stride];
  }
  EXACTGBM_INLINE void fetch(RowIndex seat) const { prefetch_far(&(*this)[seat]); }
};

// A dense column's value for each seat.
struct SeatedValues {
  ColumnValues by_row;
  Seats seats{};
  const Remainders* remainders = nullptr;  // if so there is no `by_row`, and the column has keys

  // Calls `function` with a Seated of the right type.
  template <class Function>
  decltype(auto) visit(const Function& function) const {
    return by_row.visit([&]<class Value>(Strided<Value> values) {
      return function(Seated<Value>{values.first, values.stride, seats});
    });
  }
};

}  // namespace exactgbm
