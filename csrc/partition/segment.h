#pragma once

#include <cassert>
#include <span>

#include "partition/mask_kernels.h"
#include "runtime/buffer.h"
#include "tuning/constants.h"

namespace exactgbm {

// Some of a node's seats, ascending, in the room that a list of them takes.
//
// Where they lie close together, that room holds *masks* instead of the list. The 64 keys of a mask
// are tested at once, so dividing and picking then cost as much for a mask as for a few rows.
class Segment {
 public:
  Segment() = default;
  // The room holds this many masks, or else the list.
  Segment(std::span<RowIndex> room, size_t masks = 0)
      : room_(room.data()), rows_(room.size()), masks_(masks) {}
  // Fills the room with all the seats from `first` on.
  static Segment of_range(std::span<RowIndex> room, RowIndex first, bool may_mask);
  // Fills the room with the rows of some masks. `spare` is scratch memory.
  static Segment of_masks(std::span<RowIndex> room, std::span<const RowMask> masks,
                          Buffer<RowIndex>& spare);

  size_t size() const { return rows_; }
  bool is_masked() const { return masks_ > 0; }
  std::span<RowIndex> room() const { return {room_, rows_}; }
  std::span<RowIndex> list() const {
    assert(!is_masked());
    return room();
  }
  std::span<const RowMask> masks() const { return {reinterpret_cast<RowMask*>(room_), masks_}; }

  // Both change the form in place. The first does so only if that pays.
  void mask();
  void unmask(Buffer<RowIndex>& spare);

  // Takes this many rows off the front, or as few more as whole masks allow. Both pieces can then
  // only be read.
  Segment take(size_t rows);

  // Calls `visit` with one list of rows after another, none of them empty.
  template <class Visit>
  void for_each_list(const Visit& visit) const {
    if (!is_masked() && rows_ > 0) visit(std::span<const RowIndex>(list()));
    RowIndex tile[tuning::kListedTileRows + 2 * kMaskBits];
    for (auto rest = masks(); !rest.empty();) {
      const MaskCount listed =
          mask_kernels().list(rest.data(), rest.size(), tuning::kListedTileRows, tile);
      visit(std::span<const RowIndex>(tile, listed.rows));
      rest = rest.subspan(listed.masks);
    }
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_list([&](std::span<const RowIndex> rows) {
      for (const RowIndex row : rows) visit(row);
    });
  }

 private:
  RowIndex* room_ = nullptr;
  uint32_t rows_ = 0, masks_ = 0;
};

template <class Visit>
void for_each_list(std::span<const Segment> segments, const Visit& visit) {
  for (const Segment& segment : segments) segment.for_each_list(visit);
}

}  // namespace exactgbm
