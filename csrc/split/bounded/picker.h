#pragma once

#include "data/codes.h"
#include "gradients/value_sum.h"
#include "split/bounded/stretch.h"

namespace exactgbm {

// *Picks* for one thread: tests each of a node's rows, and lists those inside some stretches.
//
// One pass tests two ranges in a column. If it has several stretches, each range covers some of
// them, and the rows that were found are picked again for each. So are those found by keys.
class Picker {
 public:
  using Segments = std::span<const std::span<RowIndex>>;

  // What is read of each row. A column without keys has its values read instead.
  enum class Way { kValues, kKeys, kCodes };

  Picker(const Shard& shard, const Codes& codes) : shard_(shard), codes_(codes) {}

  // Calls visit(stretch, rows) with the value, g and h of the rows in each stretch, in no order.
  // The stretches lie in one column or, if codes are read, in one panel.
  template <class Visit>
  void pick(Segments segments, std::span<const Stretch> stretches, Way way, const Visit& visit) {
    const bool by_codes = way == Way::kCodes;
    if (by_codes) pick_by_codes(segments, stretches);
    for_each_column(stretches, [&](std::span<const Stretch> own) {
      const bool by_keys = way == Way::kKeys && codes_.keyed[own[0].feature];
      const auto near = by_codes  ? pick_lane(own[0].column)
                        : by_keys ? pick_by_keys(segments, own)
                                  : pick_by_value(segments, own);
      for (const Stretch& stretch : own) {
        visit(stretch, gather(by_keys || own.size() > 1 ? pick_again(near, stretch) : near,
                              stretch.feature));
      }
    });
  }

 private:
  void pick_by_codes(Segments segments, std::span<const Stretch> stretches);
  std::span<const RowIndex> pick_lane(size_t column);
  std::span<const RowIndex> pick_by_keys(Segments segments, std::span<const Stretch> stretches);
  std::span<const RowIndex> pick_by_value(Segments segments, std::span<const Stretch> stretches);
  std::span<const RowIndex> pick_again(std::span<const RowIndex> near, const Stretch& stretch);
  std::span<ValueSum> gather(std::span<const RowIndex> rows, FeatureIndex feature);

  const Shard& shard_;
  const Codes& codes_;
  Buffer<RowIndex> in_panel_, in_column_, in_stretch_;
  Buffer<uint32_t> hits_;  // like in_panel_
  size_t in_panel_count_ = 0;
  Buffer<Key> keys_;
  Buffer<ValueSum> gathered_;
};

}  // namespace exactgbm
