#pragma once

#include <algorithm>
#include <cassert>

#include "partition/segment.h"

namespace exactgbm {

// A *tag* says which node a row is in. The larger child keeps its parent's, so few tags change.
using Tag = uint32_t;
inline constexpr Tag kNoTag = 0, kRootTag = 1;

// The tag of each row.
//
// A walk along a sorted column reads the tags at random, so they should fit in a cache. They take
// one byte each until some tree needs more.
class NodeTags {
 public:
  explicit NodeTags(size_t rows) : narrow_(rows) {}

  // All tags of this tree are below this.
  Tag count() const { return count_; }
  void begin_tree() { count_ = kRootTag + 1; }
  Tag next_tag() {
    if (count_ > UINT8_MAX && !is_wide()) {
      wide_ = Buffer<Tag>(narrow_.size());
      std::ranges::copy(narrow_.span(), wide_.data());
      narrow_ = {};
    }
    return count_++;
  }

  // Calls `function` with the tags by row, as a pointer that lasts until the next new tag.
  template <class Function>
  decltype(auto) visit(const Function& function) const {
    return is_wide() ? function(wide_.data()) : function(narrow_.data());
  }
  void set(Segment rows, Tag tag) {
    assert(tag < count_);
    visit([=](auto* tags) {
      rows.for_each_list([=](std::span<const RowIndex> some) {
        for (const RowIndex row : some) tags[row] = tag;
      });
    });
  }

 private:
  bool is_wide() const { return wide_.data() != nullptr; }

  Buffer<uint8_t> narrow_;
  Buffer<Tag> wide_;
  Tag count_ = kRootTag + 1;
};

}  // namespace exactgbm
