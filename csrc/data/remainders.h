// A code says roughly what a cell's value is, so 16 more bits, its *remainder*, can say which float
// it is. That halves the memory of a column that has codes anyway.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <span>
#include <vector>

#include "data/seats.h"
#include "runtime/buffer.h"
#include "runtime/prefetch.h"

namespace exactgbm {

// A float32 column by seat, bit for bit.
//
// A remainder is the distance of a value's bits from its code's *base*, which is the first value
// that had the code. Near zero floats lie too densely for that, so some values are *listed*, and
// their remainder is their place in the list of their *page* of seats.
class Remainders {
 public:
  struct Source {
    Seated<float> values;
    Strided<Code> codes;                // which never change
    std::shared_ptr<const void> owner;  // of the codes and the seats
    std::span<const Code> close;        // a copy of the codes, side by side
    size_t code_count;                  // higher codes count as one more
    bool many_valued;                   // otherwise every value must equal its base
  };

  // Returns null if that would save little.
  static std::shared_ptr<const Remainders> make(const Source& source);

  Seats seats() const { return seats_; }

  float operator[](RowIndex seat) const {
    const uint32_t remainder = remainders_.data() ? remainders_[seat] : kAtBase;
    if (remainder >= kFirstListed) [[unlikely]]
      return std::bit_cast<float>(listed_[page_starts_[seat / kPage] + remainder - kFirstListed]);
    return std::bit_cast<float>(bases_[std::min(codes_[seat], last_code_)] + remainder - kAtBase);
  }

  EXACTGBM_INLINE void fetch(RowIndex seat) const {
    prefetch_far(&codes_[seat]);
    if (remainders_.data()) prefetch_far(&remainders_[seat]);
  }

 private:
  static constexpr uint32_t kPage = 256, kFirstListed = 0x10000 - kPage, kAtBase = kFirstListed / 2;

  Strided<Code> codes_{};
  Code last_code_ = 0;
  Seats seats_;
  std::shared_ptr<const void> owner_;
  Buffer<uint16_t> remainders_;
  std::vector<uint32_t> bases_, listed_, page_starts_;
};

// Calls `function` with the values in whichever form they have. All have `operator[]` and `fetch`.
template <class Function>
void visit_any_form(SeatedValues values, const Function& function) {
  values.remainders ? function(*values.remainders) : values.visit(function);
}

}  // namespace exactgbm
