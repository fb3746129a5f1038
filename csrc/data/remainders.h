// A code says roughly what a cell's value is, so 16 more bits, its *remainder*, can say which float
// it is. That halves the memory of a column that has codes anyway.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <span>
#include <vector>

#include "data/seats.h"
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
    Strided<Code> codes;          // which must outlive the remainders, and never change
    std::span<const Code> close;  // a copy of them, side by side
    size_t code_count;            // higher codes count as one more
  };

  // Returns null if that would save little. Without `room`, every value must equal its base.
  static std::unique_ptr<Remainders> make(const Source& source, std::span<uint16_t> room);

  Seats seats() const { return seats_; }

  float operator[](RowIndex seat) const {
    const uint32_t remainder = remainders_ ? remainders_[seat] : kAtBase;
    if (remainder >= kFirstListed) [[unlikely]]
      return std::bit_cast<float>(listed_[page_starts_[seat / kPage] + remainder - kFirstListed]);
    return std::bit_cast<float>(bases_[std::min(codes_[seat], last_code_)] + remainder - kAtBase);
  }

  EXACTGBM_INLINE void fetch(RowIndex seat) const {
    prefetch_far(&codes_[seat]);
    if (remainders_) prefetch_far(remainders_ + seat);
  }

 private:
  static constexpr uint32_t kPage = 256, kFirstListed = 0x10000 - kPage, kAtBase = kFirstListed / 2;

  Strided<Code> codes_{};
  Code last_code_ = 0;
  Seats seats_;
  const uint16_t* remainders_ = nullptr;
  std::vector<uint32_t> bases_, listed_, page_starts_;
};

}  // namespace exactgbm
