#include "partition/key_divider.h"

#include <algorithm>
#include <cmath>

#include "data/remainders.h"
#include "runtime/select.h"
#include "tuning/cost_model.h"

namespace exactgbm {
namespace {

// The two forms of rows can each do these:
//   find       list the *places* of the rows that have a key;
//   outermost  as MaskKernels::outermost;
//   send       let the row in a place go right, whatever its key, if that is asked for.
struct KeyedList {
  // No row has this key, so it can mark those that share the key of the cut and go right.
  static constexpr Key kRightKey = kHighestKey + 1;

  std::span<const RowIndex> rows;
  Key* keys;
  uint32_t* places;

  RowIndex row_in(uint32_t place) const { return rows[place]; }
  std::span<const uint32_t> find(Key key) const {
    return {places, key_kernels().find_keys(keys, rows.size(), {key, key}, {key, key}, places)};
  }
  int outermost(Interval within, bool highest) const {
    return key_kernels().outermost(keys, rows.size(), within, highest);
  }
  void send(uint32_t place, bool right) const { keys[place] = right ? kRightKey : keys[place]; }
};

// A row is its own place.
struct KeyedMasks {
  std::span<const RowMask> masks;
  const Key* keys;
  uint32_t* places;
  uint64_t* barred;
  RowIndex first = masks[0].first;

  RowIndex row_in(uint32_t place) const { return place; }
  std::span<const uint32_t> find(Key key) const {
    KeySet set;
    set.add({key, key});
    return {places, mask_kernels().comb(keys, set, masks.data(), masks.size(), places)};
  }
  int outermost(Interval within, bool highest) const {
    return mask_kernels().outermost(keys, within, highest, masks.data(), masks.size());
  }
  void send(uint32_t row, bool right) const {
    barred[(row - first) / kMaskBits] |= uint64_t{right} << row % kMaskBits;
  }
};

// Settles the rows that have the key of the cut, and finds the cut's neighbours.
template <class Rows>
class CutReader {
 public:
  CutReader(const KeyedTest& test, Rows rows) : test_(test), rows_(rows) {}

  // Returns the lowest key whose rows all go right, unless too many rows are undecided.
  std::optional<uint32_t> settle(size_t count) {
    const auto& [coded, values, cut, missing_left] = test_;
    if (std::isnan(cut)) return 0;
    const Key key = coded.key_of(std::min(coded.highest.count_below(cut), coded.codes - 1));
    const uint32_t first_right = key + (coded.lowest_of(key) <= cut);
    const bool is_parted = coded.lowest_of(key) <= cut && cut < coded.highest_of(key);
    if (is_parted) {
      const std::span<const uint32_t> undecided = rows_.find(key);
      if (!values.remainders && !CostModel::divides_by_keys(undecided.size(), count))
        return std::nullopt;
      read(undecided);
    }
    if (const uint32_t left_keys = first_right - is_parted;
        left_keys > 0 && highest_left_ == -INFINITY)
      meet_all(rows_.outermost({0, left_keys - 1}, /*highest=*/true));
    if (first_right <= kHighestKey && lowest_right_ == INFINITY)
      meet_all(rows_.outermost({first_right, kHighestKey}, /*highest=*/false));
    return first_right;
  }

  Division division(size_t left_rows) const { return {left_rows, highest_left_, lowest_right_}; }

 private:
  void meet(double value) {
    highest_left_ = larger(value <= test_.cut ? value : -INFINITY, highest_left_);
    lowest_right_ = smaller(value <= test_.cut ? INFINITY : value, lowest_right_);
  }

  void read(std::span<const uint32_t> places) {
    CutReader own = *this;  // a copy that the stores cannot touch
    visit_any_form(test_.values, [&](const auto& value) {
      for (const uint32_t place : places) value.fetch(own.rows_.row_in(place));
      for (const uint32_t place : places) {
        const double x = value[own.rows_.row_in(place)];
        own.meet(x);
        own.rows_.send(place, !(x <= own.test_.cut));
      }
    });
    highest_left_ = own.highest_left_;
    lowest_right_ = own.lowest_right_;
  }

  // Some row has the key, unless that is -1.
  void meet_all(int key) {
    if (key < 0) return;
    const double highest = test_.coded.highest_of(key);
    test_.coded.lowest_of(key) < highest ? read(rows_.find(key)) : meet(highest);
  }

  KeyedTest test_;
  Rows rows_;
  double highest_left_ = -INFINITY, lowest_right_ = INFINITY;
};

}  // namespace

std::optional<DividedSegment> KeyDivider::divide(const KeyedTest& test, Segment rows,
                                                 Buffer<RowIndex>& spare) {
  spare.reserve(rows.size());
  return rows.is_masked() ? divide_masks(test, rows, spare)
                          : divide_list(test, rows.list(), spare.data());
}

std::optional<DividedSegment> KeyDivider::divide_list(const KeyedTest& test,
                                                      std::span<RowIndex> rows, RowIndex* spare) {
  Key* keys = keys_.reserve(rows.size());
  key_kernels().gather(test.coded.keys.data(), rows.data(), rows.size(), keys);
  CutReader reader(test, KeyedList{rows, keys, spare});
  const std::optional<uint32_t> first_right = reader.settle(rows.size());
  if (!first_right) return std::nullopt;
  constexpr Interval kNone{1, 0}, kMissing{kMissingKey, kMissingKey};
  const size_t left_rows =
      key_kernels().divide(keys, *first_right > 0 ? Interval{0, *first_right - 1} : kNone,
                           test.missing_left ? kMissing : kNone, rows.data(), rows.size(), spare);
  return DividedSegment::of_list(rows, reader.division(left_rows));
}

std::optional<DividedSegment> KeyDivider::divide_masks(const KeyedTest& test, Segment rows,
                                                       Buffer<RowIndex>& spare) {
  const std::span<const RowMask> masks = rows.masks();
  const Key* keys = test.coded.keys.data();
  RowMask *left = sides_.reserve(2 * masks.size()), *right = left + masks.size();
  barred_.resize(std::max(barred_.size(), (masks.back().first - masks[0].first) / kMaskBits + 1));
  CutReader reader(test, KeyedMasks{masks, keys, spare.data(), barred_.data()});
  const std::optional<uint32_t> first_right = reader.settle(rows.size());
  if (!first_right) return std::nullopt;
  const MaskSides sides =
      mask_kernels().divide(keys, *first_right, test.missing_left, barred_.data(), masks.data(),
                            masks.size(), left, right);
  const std::span<RowIndex> room = rows.room();
  return DividedSegment{
      reader.division(sides.left.rows),
      Segment::of_masks(room.first(sides.left.rows), {left, sides.left.masks}, spare),
      Segment::of_masks(room.last(sides.right.rows), {right, sides.right.masks}, spare)};
}

}  // namespace exactgbm
