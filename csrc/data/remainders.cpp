#include "data/remainders.h"

#include "runtime/cancellation.h"
#include "tuning/constants.h"

namespace exactgbm {

std::shared_ptr<const Remainders> Remainders::make(const Source& source) {
  auto made = std::make_shared<Remainders>();
  const auto [values, codes, owner, close, code_count, many_valued] = source;
  made->codes_ = codes;
  made->seats_ = values.seats;
  made->owner_ = owner;
  if (many_valued) made->remainders_ = Buffer<uint16_t>(close.size());
  const std::span<uint16_t> room = made->remainders_.span();
  const Code last_code = made->last_code_ = code_count;
  std::vector<uint32_t>&bases = made->bases_, &listed = made->listed_;
  bases.resize(code_count + 1);
  std::vector<uint8_t> has_base(code_count + 1);
  for (size_t first = 0; first < close.size(); first += kPage) {
    stop_if_cancelled();
    const size_t end = std::min(first + kPage, close.size()), start = listed.size();
    if (many_valued) made->page_starts_.push_back(start);
    for (size_t seat = first; seat < end; ++seat) {
      const Code code = std::min(close[seat], last_code);
      const auto bits = std::bit_cast<uint32_t>(values[seat]);
      if (!has_base[code]) [[unlikely]] {
        has_base[code] = true;
        bases[code] = bits;
      }
      uint32_t remainder = bits - bases[code] + kAtBase;
      if (!many_valued) {
        if (remainder == kAtBase) continue;
        return nullptr;
      }
      if (remainder >= kFirstListed) [[unlikely]] {
        remainder = kFirstListed + (listed.size() - start);
        listed.push_back(bits);
      }
      room[seat] = remainder;
    }
    if (listed.size() > tuning::kMostListedShare * close.size()) return nullptr;
  }
  listed.shrink_to_fit();
  return made;
}

}  // namespace exactgbm
