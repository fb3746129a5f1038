#include "partition/key_divider.h"

#include <algorithm>
#include <cmath>

#include "runtime/prefetch.h"
#include "runtime/select.h"
#include "tuning/cost_model.h"

namespace exactgbm {
namespace {

// No row has this key, so it can mark those that share the key of the cut and go right.
constexpr Key kRightKey = kHighestKey + 1;

// One list of rows on its way to a division.
struct KeyedRows {
  const CodedColumn& coded;
  SeatedValues values;
  double cut;
  std::span<const RowIndex> rows;
  Key* keys;
  uint32_t* places;
  Division division{0, -INFINITY, INFINITY};

  bool has_one_value(Key key) const { return !(coded.lowest_of(key) < coded.highest_of(key)); }

  std::span<const uint32_t> find(Key key) const {
    return {places, key_kernels().find_keys(keys, rows.size(), {key, key}, {key, key}, places)};
  }

  void meet(double value) {
    division.highest_left = larger(value <= cut ? value : -INFINITY, division.highest_left);
    division.lowest_right = smaller(value <= cut ? INFINITY : value, division.lowest_right);
  }

  void read(std::span<const uint32_t> some) {
    values.visit([&](const auto value) {
      for (const uint32_t place : some) prefetch_far(&value[rows[place]]);
      for (const uint32_t place : some) {
        const double x = value[rows[place]];
        meet(x);
        keys[place] = x <= cut ? keys[place] : kRightKey;
      }
    });
  }

  // Some row must have the key.
  void meet_all(Key key) { has_one_value(key) ? meet(coded.highest_of(key)) : read(find(key)); }

  // The neighbour on one side is among these keys, unless it has been met.
  void meet_neighbour(Interval within, bool left) {
    if (left ? division.highest_left > -INFINITY : division.lowest_right < INFINITY) return;
    const Interval found = key_kernels().occupied(keys, rows.size(), within);
    if (found.first <= found.last) meet_all(left ? found.last : found.first);
  }
};

}  // namespace

std::optional<Division> KeyDivider::divide(const CodedColumn& coded, SeatedValues values,
                                           double cut, bool missing_left, std::span<RowIndex> rows,
                                           RowIndex* spare) {
  KeyedRows keyed{coded, values, cut, rows, keys_.reserve(rows.size()), spare};
  key_kernels().gather(coded.keys.data(), rows.data(), rows.size(), keyed.keys);
  uint32_t first_right = 0;
  if (!std::isnan(cut)) {
    const Key key = coded.key_of(std::min(coded.highest.count_below(cut), coded.codes - 1));
    first_right = key + (coded.lowest_of(key) <= cut);
    if (coded.lowest_of(key) <= cut && cut < coded.highest_of(key)) {
      const std::span<const uint32_t> undecided = keyed.find(key);
      if (!CostModel::divides_by_keys(undecided.size(), rows.size())) return std::nullopt;
      keyed.read(undecided);
    }
    if (first_right > 0) keyed.meet_neighbour({0, first_right - 1}, /*left=*/true);
    if (first_right <= kHighestKey)
      keyed.meet_neighbour({first_right, kHighestKey}, /*left=*/false);
  }
  constexpr Interval kNone{1, 0}, kMissing{kMissingKey, kMissingKey};
  keyed.division.left_rows =
      key_kernels().divide(keyed.keys, first_right > 0 ? Interval{0, first_right - 1} : kNone,
                           missing_left ? kMissing : kNone, rows.data(), rows.size(), spare);
  return keyed.division;
}

}  // namespace exactgbm
