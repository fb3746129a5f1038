#pragma once

#include <algorithm>

#include "data/types.h"
#include "runtime/buffer.h"

namespace exactgbm {

// Names a node in RowLabels. The larger child keeps its parent's, so few rows are relabelled.
using Label = uint32_t;
inline constexpr Label kNoLabel = 0, kRootLabel = 1;

// Which node each row is in.
//
// A walk along a sorted column reads the labels at random, so they should fit in a cache. They take
// one byte each until some tree needs more.
class RowLabels {
 public:
  explicit RowLabels(size_t rows) : narrow_(rows) {}

  // All labels of this tree are below this.
  Label count() const { return count_; }
  void begin_tree() { count_ = kRootLabel + 1; }
  Label next_label() {
    if (count_ > UINT8_MAX && !is_wide()) {
      wide_ = Buffer<Label>(narrow_.size());
      std::ranges::copy(narrow_.span(), wide_.data());
      narrow_ = {};
    }
    return count_++;
  }

  // Calls `function` with the labels by row, as a pointer that lasts until the next new label.
  template <class Function>
  decltype(auto) visit(const Function& function) const {
    return is_wide() ? function(wide_.data()) : function(narrow_.data());
  }
  void set(std::span<const RowIndex> rows, Label label) {
    visit([=](auto* labels) {
      for (RowIndex row : rows) labels[row] = label;
    });
  }
  Label operator[](RowIndex row) const { return is_wide() ? wide_[row] : narrow_[row]; }

 private:
  bool is_wide() const { return wide_.data() != nullptr; }

  Buffer<uint8_t> narrow_;
  Buffer<Label> wide_;
  Label count_ = 0;
};

}  // namespace exactgbm
