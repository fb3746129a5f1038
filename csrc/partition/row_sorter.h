#pragma once

#include <span>
#include <vector>

#include "data/table.h"
#include "runtime/buffer.h"

namespace exactgbm {

// Sorts a few rows whose values are present and lie close together.
class RowSorter {
 public:
  void sort(Values values, std::span<RowIndex> rows);

 private:
  struct Item {
    double value;
    RowIndex row, bucket;
  };

  void deal(std::span<Item> items, Item* dealt);

  Buffer<Item> items_;
  std::vector<uint32_t> starts_;
};

}  // namespace exactgbm
