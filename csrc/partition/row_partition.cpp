#include "partition/row_partition.h"

#include <algorithm>
#include <cassert>

namespace exactgbm {

void RowPartition::pack(NodeRows& rows) {
  if (rows.segments.size() == 1) return;
  // The children of a packed node are packed too, so no row comes here twice.
  const size_t first = packed_rows_.fetch_add(rows.count);
  assert(first + rows.count <= packed_.size());
  RowIndex* next = packed_.data() + first;
  for_each_list(rows.segments,
                [&](std::span<const RowIndex> some) { next = std::ranges::copy(some, next).out; });
  rows.segments.assign(1, packed_.span().subspan(first, rows.count));
  rows.add_up();
}

Segment RowPartition::in_block(const NodeRows& rows, size_t block) const {
  if (rows.segments.size() == blocks_) return rows.segments[block];
  const std::span<RowIndex> all = rows.segments[0].list();
  const auto begin = std::ranges::lower_bound(all, block_begin(block));
  return std::span(begin, std::lower_bound(begin, all.end(), block_begin(block + 1)));
}

}  // namespace exactgbm
