#pragma once

#include <span>
#include <vector>

#include "gradients/value_sums.h"
#include "runtime/buffer.h"

namespace exactgbm {

// Sorts sums by their values. That is quickest where those lie close together.
class ValueSorter {
 public:
  void sort(std::span<ValueSum> sums);

 private:
  void deal(std::span<ValueSum> sums);

  Buffer<ValueSum> dealt_;
  std::vector<uint32_t> starts_;
};

}  // namespace exactgbm
