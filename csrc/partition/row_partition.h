#pragma once

#include <algorithm>
#include <atomic>
#include <span>
#include <utility>
#include <vector>

#include "partition/segment.h"

namespace exactgbm {

// The seats of a node's rows on this shard, ascending, in a *segment* for each block or else
// *packed* into one.
struct NodeRows {
  std::vector<Segment> segments;
  size_t count = 0;
  MaskCount masked{};  // of all the segments

  // Works the counts out.
  void add_up() {
    count = 0;
    masked = {};
    for (const Segment& segment : segments) {
      count += segment.size();
      masked.masks += segment.masks().size();
      masked.rows += segment.is_masked() ? segment.size() : 0;
    }
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Segment& segment : segments) segment.for_each(visit);
  }
};

// A node's rows from one place in their order to another. A mask belongs to the part in which it
// begins.
struct RowsPart {
  const NodeRows& rows;
  size_t first, end;

  // One of several nearly equal parts.
  static RowsPart of(const NodeRows& rows, size_t index, size_t parts) {
    return {rows, rows.count * index / parts, rows.count * (index + 1) / parts};
  }

  template <class Visit>
  void for_each_segment(const Visit& visit) const {
    size_t place = 0;
    for (Segment segment : rows.segments) {
      const size_t start = std::exchange(place, place + segment.size());
      if (place <= first || start >= end) continue;
      const size_t from = start + segment.take(std::max(first, start) - start).size();
      if (from < std::min(end, place)) visit(segment.take(end - from));
    }
  }

  template <class Visit>
  void for_each_list(const Visit& visit) const {
    for_each_segment([&](Segment segment) { segment.for_each_list(visit); });
  }
};

// The memory in which the nodes of a growing tree list their rows.
//
// Rows are cut into blocks, one or more a thread, and every block is partitioned by itself. So a
// split needs no merging, and a thread's rows stay in its own cache. With two blocks of four rows:
//
//   root        0 1 2 3 | 4 5 6 7
//   children    1 3 0 2 | 6 4 5 7      left: {1 3} {6}, right: {0 2} {4 5 7}
//
// The children take over their parent's room, so only a node that is undivided can be read.
class RowPartition {
 public:
  RowPartition(size_t rows, size_t blocks)
      : blocks_(blocks), rows_(rows), packed_(blocks > 1 ? rows : 0, Pages::kSmall) {}

  size_t blocks() const { return blocks_; }
  RowIndex block_begin(size_t block) const { return rows_.size() * block / blocks_; }

  void begin_tree() { packed_rows_ = 0; }
  // Where the root's rows of a block are to be listed.
  RowIndex* block_room(size_t block) { return rows_.data() + block_begin(block); }

  // Joins the segments of a node that has not been divided. Any thread may call it.
  void pack(NodeRows& rows);
  // The rows of such a node that lie in one block.
  Segment in_block(const NodeRows& rows, size_t block) const;

 private:
  size_t blocks_;
  Buffer<RowIndex> rows_, packed_;
  std::atomic<size_t> packed_rows_ = 0;
};

}  // namespace exactgbm
