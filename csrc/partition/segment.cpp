#include "partition/segment.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "tuning/cost_model.h"

namespace exactgbm {
namespace {

constexpr size_t kPlacesPerMask = sizeof(RowMask) / sizeof(RowIndex);

bool is_worth_masking(size_t rows, size_t masks) {
  return masks > 0 && masks * kPlacesPerMask <= rows &&
         CostModel::masks_rows(rows, masks, mask_kernels().are_quick);
}

// For all rows from `first` to `last`.
size_t masks_spanning(RowIndex first, RowIndex last) {
  return last / kMaskBits + 1 - first / kMaskBits;
}

void list_into(std::span<RowIndex> room, std::span<const RowMask> masks, Buffer<RowIndex>& spare) {
  RowIndex* rows = spare.reserve(room.size() + kMaskBits);
  mask_kernels().list(masks.data(), masks.size(), SIZE_MAX, rows);
  std::copy_n(rows, room.size(), room.data());
}

}  // namespace

Segment Segment::of_range(std::span<RowIndex> room, RowIndex first, bool may_mask) {
  const RowIndex last = first + room.size() - 1;
  const size_t count = may_mask && !room.empty() ? masks_spanning(first, last) : 0;
  if (!is_worth_masking(room.size(), count)) {
    std::iota(room.begin(), room.end(), first);
    return room;
  }
  RowMask* masks = reinterpret_cast<RowMask*>(room.data());
  for (size_t i = 0; i < count; ++i)
    masks[i] = {UINT64_MAX, static_cast<RowIndex>((first / kMaskBits + i) * kMaskBits)};
  masks[0].bits &= UINT64_MAX << first % kMaskBits;
  masks[count - 1].bits &= UINT64_MAX >> (kMaskBits - 1 - last % kMaskBits);
  return {room, count};
}

Segment Segment::of_masks(std::span<RowIndex> room, std::span<const RowMask> masks,
                          Buffer<RowIndex>& spare) {
  if (!is_worth_masking(room.size(), masks.size())) {
    list_into(room, masks, spare);
    return room;
  }
  std::memcpy(room.data(), masks.data(), masks.size_bytes());
  return {room, masks.size()};
}

void Segment::mask() {
  if (is_masked() || rows_ == 0) return;
  const size_t most = masks_spanning(room_[0], room_[rows_ - 1]);
  if (!is_worth_masking(rows_, most)) return;
  const Buffer<RowMask> made(most, Pages::kSmall);
  masks_ = mask_kernels().make(room_, rows_, made.data());
  std::memcpy(room_, made.data(), masks_ * sizeof(RowMask));
}

void Segment::unmask(Buffer<RowIndex>& spare) {
  if (is_masked()) list_into(room(), masks(), spare);
  masks_ = 0;
}

Segment Segment::take(size_t rows) {
  MaskCount taken{masks_, rows_};
  if (rows < rows_) {
    taken = is_masked() ? mask_kernels().skip(masks().data(), masks_, rows)
                        : MaskCount{0, static_cast<uint32_t>(rows)};
  }
  const Segment front({room_, taken.rows}, taken.masks);
  room_ += is_masked() ? taken.masks * kPlacesPerMask : taken.rows;
  rows_ -= taken.rows;
  masks_ -= taken.masks;
  return front;
}

}  // namespace exactgbm
