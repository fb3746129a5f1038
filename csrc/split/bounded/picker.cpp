#include "split/bounded/picker.h"

#include "partition/key_kernels.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

size_t count_rows(Picker::Segments segments) {
  size_t count = 0;
  for (const auto segment : segments) count += segment.size();
  return count;
}

KeySet keys_of(const CodedColumn& coded, std::span<const Stretch> stretches) {
  KeySet set;
  for (const Stretch& stretch : stretches) {
    set.add({coded.key_of(stretch.first_code), coded.key_of(stretch.end_code - 1)});
  }
  return set;
}

// Calls take(i, items[seat_of(i)]) for each i, and fetches ahead if the items are `far`.
template <class Items, class SeatOf, class Take>
EXACTGBM_INLINE void for_each_fetched(const Items& items, size_t count, bool far, SeatOf seat_of,
                                      Take take) {
  const size_t ahead = far ? std::min(count, tuning::kPairsAhead) : 0;
  for (size_t i = 0; i < ahead; ++i) items.fetch(seat_of(i));
  size_t i = 0;
  for (; far && i + ahead < count; ++i) {
    items.fetch(seat_of(i + ahead));
    take(i, items[seat_of(i)]);
  }
  for (; i < count; ++i) take(i, items[seat_of(i)]);
}

}  // namespace

std::span<RowIndex> Picker::pick_among(std::span<const NearRows> lists,
                                       std::span<const Stretch> stretches) {
  const uint32_t first = stretches.front().first_code, outside = stretches.back().end_code - first;
  is_open_.assign(outside + 1, 0);
  for (const Stretch& stretch : stretches)
    std::fill(&is_open_[stretch.first_code - first], &is_open_[stretch.end_code - first], 1);
  const uint8_t* is_open = is_open_.data();
  RowIndex* picked = near_.reserve(count_rows(lists));
  size_t count = 0;
  for (const NearRows& list : lists) {
    list.for_each([&](RowIndex row, Code code) {
      picked[count] = row;
      count += is_open[std::min(code - first, outside)];
    });
  }
  return {picked, count};
}

void Picker::pick_by_codes(Segments segments, std::span<const Stretch> stretches) {
  const Panel& panel = codes_->panel_of(stretches[0].column);
  PanelRanges ranges{panel.codes.data(), panel.stride, panel.width, {}, {}};
  for_each_column(stretches, [&](std::span<const Stretch> own) {
    const size_t lane = codes_->place_in_panel(own[0].column);
    const auto sides = divide_at_widest_gap(own);
    for (size_t i = 0; i < 2 && !sides[i].empty(); ++i) {
      ranges.first[i][lane] = sides[i].front().first_code;
      ranges.width[i][lane] = sides[i].back().end_code - sides[i].front().first_code;
    }
  });
  RowIndex* picked = in_panel_.reserve(count_rows(segments));
  uint32_t* hits = hits_.reserve(in_panel_.size());
  size_t count = 0;
  for_each_list(segments, [&](std::span<const RowIndex> rows) {
    count += partition_kernels().pick_by_codes(ranges, rows.data(), rows.size(), picked + count,
                                               hits + count);
  });
  in_panel_count_ = count;
}

std::span<RowIndex> Picker::pick_lane(size_t column) {
  RowIndex* picked = near_.reserve(in_panel_count_);
  return {picked, partition_kernels().pick_lane(codes_->place_in_panel(column), hits_.data(),
                                                in_panel_.data(), in_panel_count_, picked)};
}

std::span<RowIndex> Picker::pick_by_keys(Segments segments, std::span<const Stretch> stretches) {
  const CodedColumn& coded = codes_->columns[stretches[0].column];
  const KeySet set = keys_of(coded, stretches);
  // The rows may be in this buffer already, and then it does not move.
  RowIndex* picked = near_.reserve(count_rows(segments));
  size_t count = 0;
  for (const Segment& segment : segments) {
    if (const std::span<const RowMask> masks = segment.masks(); !masks.empty()) {
      count +=
          mask_kernels().comb(coded.keys.data(), set, masks.data(), masks.size(), picked + count);
      continue;
    }
    const std::span<const RowIndex> rows = segment.list();
    Key* keys = keys_.reserve(rows.size());
    key_kernels().gather(coded.keys.data(), rows.data(), rows.size(), keys);
    count += key_kernels().pick(keys, set, rows.data(), rows.size(), picked + count);
  }
  return {picked, count};
}

std::span<RowIndex> Picker::pick_by_value(Segments segments, std::span<const Stretch> stretches) {
  const SeatedValues values = shard_->values(stretches[0].feature);
  const auto [lower, upper] = divide_at_widest_gap(stretches);
  const ValueRange first{lower.front().values.low, lower.back().values.high};
  const ValueRange second =
      upper.empty() ? first : ValueRange{upper.front().values.low, upper.back().values.high};
  RowIndex* picked = near_.reserve(count_rows(segments));
  size_t count = 0;
  for_each_list(segments, [&](std::span<const RowIndex> rows) {
    count +=
        partition_kernels().pick(values, first, second, rows.data(), rows.size(), picked + count);
  });
  return {picked, count};
}

std::span<const RowIndex> Picker::pick_near(Segments segments, std::span<const Stretch> stretches,
                                            PickWay way) {
  const CodedColumn* keyed = codes_->keyed[stretches[0].feature];
  if (way != PickWay::kCodes) {
    const bool by_keys =
        keyed && (way == PickWay::kKeys || shard_->values(keyed->feature).remainders);
    return by_keys ? pick_by_keys(segments, stretches) : pick_by_value(segments, stretches);
  }
  // Two ranges of codes take in all that lies between their stretches.
  const Segment rows = pick_lane(stretches[0].column);
  return keyed && stretches.size() > 2 ? pick_by_keys({&rows, 1}, stretches) : rows.list();
}

void Picker::read_values(std::span<const RowIndex> near, FeatureIndex feature) {
  double* read = values_.reserve(near.size());
  const SeatedValues column = shard_->values(feature);
  const bool far = column.by_row.stride != 1 ||
                   CostModel::fetches_ahead(shard_->columns.rows() * sizeof(GradientPair));
  visit_any_form(column, [=](const auto& values) {
    for_each_fetched(
        values, near.size(), far, [=](size_t i) { return near[i]; },
        [=](size_t i, auto value) { read[i] = value; });
  });
  while (all_places_.size() < near.size()) all_places_.push_back(all_places_.size());
}

std::span<ValueSum> Picker::gather(std::span<const RowIndex> near, const Stretch& stretch) {
  const double* values = values_.data();
  uint32_t* places = places_.reserve(near.size());
  const size_t count = partition_kernels().pick({{{values, true}}}, stretch.values, stretch.values,
                                                all_places_.data(), near.size(), places);
  ValueSum* sums = gathered_.reserve(count);
  const Seated<GradientPair> gradients{shard_->tree.gradients, 1};
  const bool far = CostModel::fetches_ahead(shard_->columns.rows() * sizeof(GradientPair));
  for_each_fetched(
      gradients, count, far, [=](size_t i) { return near[places[i]]; },
      [=](size_t i, const GradientPair& pair) { sums[i] = {values[places[i]], pair.g, pair.h}; });
  return {sums, count};
}

}  // namespace exactgbm
