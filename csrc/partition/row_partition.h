#pragma once

#include <cassert>
#include <span>
#include <vector>

#include "data/columns.h"
#include "partition/partition_kernels.h"

namespace exactgbm {

// Which rows a split sends left.
struct RowTest {
  FeatureIndex feature;
  double cut;  // x <= cut goes left; NaN sends every present value right
  bool missing_left;
  std::span<const Category> right_levels;  // of a categorical feature, ascending
};

// The rows of each node of a growing tree.
//
// Rows are cut into blocks, one or more a thread, and every block is partitioned by itself. So a
// split needs no merging, and a thread's rows stay in its own cache. With two blocks of four rows:
//
//   root        0 1 2 3 | 4 5 6 7
//   children    1 3 0 2 | 6 4 5 7      left: {1 3} {6}, right: {0 2} {4 5 7}
//
// A node's rows stay together when its children are divided.
class RowPartition {
 public:
  RowPartition(const Columns& columns, size_t blocks, int threads);

  size_t blocks() const { return blocks_; }
  RowIndex block_begin(size_t block) const { return columns_.rows() * block / blocks_; }

  // Starts a tree: the caller lists the root's rows of each block here, and says how many.
  RowIndex* block_room(size_t block) { return rows_.data() + block_begin(block); }
  void set_root(size_t block, size_t count) { segment(0, block) = {block_room(block), count}; }

  void reserve_nodes(size_t nodes);
  std::span<const RowIndex> rows(NodeIndex node, size_t block) const {
    assert(block < blocks_ && node * blocks_ + block < segments_.size());
    return segments_[node * blocks_ + block];
  }
  size_t count(NodeIndex node) const;

  // Divides one block of a node between the nodes `left` and `left + 1`.
  Division divide(NodeIndex node, NodeIndex left, size_t block, const RowTest& test, int thread);

 private:
  struct Scratch {
    Buffer<RowIndex> right_rows;
    std::vector<double> thin_values;   // by row; `absent` between calls
    std::vector<uint8_t> level_right;  // by level + 1, after missing; zero between calls
  };

  std::span<RowIndex>& segment(NodeIndex node, size_t block) {
    return segments_[node * blocks_ + block];
  }
  Division divide_by_value(std::span<RowIndex> rows, Values values, const RowTest& test,
                           Scratch& scratch);
  Division divide_thin(std::span<RowIndex> rows, const RowTest& test, Scratch& scratch);
  Division divide_by_level(std::span<RowIndex> rows, const RowTest& test, Scratch& scratch);

  const Columns& columns_;
  size_t blocks_;
  Buffer<RowIndex> rows_;
  std::vector<std::span<RowIndex>> segments_;
  std::vector<Scratch> scratch_;
};

}  // namespace exactgbm
