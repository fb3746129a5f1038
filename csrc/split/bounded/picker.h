#pragma once

#include "data/codes.h"
#include "gradients/value_sum.h"
#include "split/bounded/stretch.h"

namespace exactgbm {

// *Picks* for one thread: tests each of a node's rows, and lists those inside some stretches.
//
// The test is coarse, so it finds the rows that are *near* a column's stretches. Only their values
// are read, and those settle which stretch each is in, if any.
class Picker {
 public:
  using Segments = std::span<const Segment>;

  Picker(const Shard& shard, const Codes& codes) : shard_(&shard), codes_(&codes) {}

  // Calls visit(stretches, rows) for each column in turn, with its near rows in no order. The
  // stretches lie in one column or, for codes, in one panel. A column without keys has
  // its values read instead.
  template <class Visit>
  void find_near(Segments segments, std::span<const Stretch> stretches, PickWay way,
                 const Visit& visit) {
    if (way == PickWay::kCodes) pick_by_codes(segments, stretches);
    for_each_column(stretches, [&](std::span<const Stretch> own) {
      visit(own, pick_near(segments, own, way));
    });
  }

  // Calls visit(stretch, rows) with the value, g and h of the rows in each stretch.
  template <class Visit>
  void pick(RowsPart rows, std::span<const Stretch> stretches, PickWay way, const Visit& visit) {
    segments_.clear();
    rows.for_each_segment([&](Segment segment) { segments_.push_back(segment); });
    find_near(segments_, stretches, way,
              [&](std::span<const Stretch> own, std::span<const RowIndex> near) {
                sort_out(near, own, visit);
              });
  }

  // The same for one column, among the rows that a narrowing has remembered.
  template <class Visit>
  void pick(std::span<const NearRows> lists, std::span<const Stretch> stretches,
            const Visit& visit) {
    sort_out(pick_among(lists, stretches), stretches, visit);
  }

  void free_scratch() { *this = {*shard_, *codes_}; }

 private:
  template <class Visit>
  void sort_out(std::span<const RowIndex> near, std::span<const Stretch> stretches,
                const Visit& visit) {
    read_values(near, stretches[0].feature);
    for (const Stretch& stretch : stretches) visit(stretch, gather(near, stretch));
  }

  std::span<RowIndex> pick_among(std::span<const NearRows> lists,
                                 std::span<const Stretch> stretches);
  void pick_by_codes(Segments segments, std::span<const Stretch> stretches);
  std::span<const RowIndex> pick_near(Segments segments, std::span<const Stretch> stretches,
                                      PickWay way);
  std::span<RowIndex> pick_lane(size_t column);
  std::span<RowIndex> pick_by_keys(Segments segments, std::span<const Stretch> stretches);
  std::span<RowIndex> pick_by_value(Segments segments, std::span<const Stretch> stretches);
  void read_values(std::span<const RowIndex> near, FeatureIndex feature);
  std::span<ValueSum> gather(std::span<const RowIndex> near, const Stretch& stretch);

  const Shard* shard_;
  const Codes* codes_;
  std::vector<Segment> segments_;
  Buffer<RowIndex> in_panel_, near_;
  Buffer<uint32_t> hits_;  // like in_panel_
  size_t in_panel_count_ = 0;
  Buffer<Key> keys_;
  std::vector<uint8_t> is_open_;      // by code, from that of the first stretch on
  Buffer<double> values_;             // of the near rows
  std::vector<uint32_t> all_places_;  // 0, 1, 2, ...
  Buffer<uint32_t> places_;
  Buffer<ValueSum> gathered_;
};

}  // namespace exactgbm
