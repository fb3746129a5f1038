#include "grow/margin_adder.h"

#include <algorithm>

#include "runtime/prefetch.h"
#include "runtime/system/processor.h"

namespace exactgbm {

void MarginAdder::add(Segment rows, NodeIndex leaf) const {
  if (tags_.empty()) {
    return rows.for_each_list(
        [seats = seats_, margins = margins_.data(), value = values_[leaf]](auto some) {
#pragma GCC unroll 4
          for (const RowIndex seat : some) margins[seats.row_in(seat)] += value;
        });
  }
  rows.for_each_list([tags = tags_.data(), first = first_, leaf](auto some) {
#pragma GCC unroll 4
    for (const RowIndex seat : some) tags[seat - first] = leaf;
  });
}

// A row lies within a bay of its seat, so the margins are fetched that far ahead.
void MarginAdder::finish() const {
  constexpr size_t kPerLine = kCacheLine / sizeof(double);
  const Seats seats = seats_;
  const double* values = values_.data();
  double* margins = margins_.data();
  const Tag* tags = tags_.data();
  const size_t count = tags_.size(), first = first_, ahead = std::min(count, tuning::kBayRows);
  const auto add_one = [=](size_t i) { margins[seats.row_in(first + i)] += values[tags[i]]; };
  for (size_t i = 0; i < ahead; i += kPerLine) prefetch_far(margins + first + i);
  size_t i = 0;
  for (; i + kPerLine <= count; i += kPerLine) {
    if (i + ahead < count) prefetch_far(margins + first + i + ahead);
    for (size_t j = 0; j < kPerLine; ++j) add_one(i + j);
  }
  for (; i < count; ++i) add_one(i);
}

}  // namespace exactgbm
