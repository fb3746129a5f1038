#pragma once

#include <algorithm>

#include "data/table.h"
#include "objective/shared_numbers.h"

namespace exactgbm {

// Shared like SharedNumbers. They may be floats, which hold classes and counts in half the memory.
class Labels : public Values {
 public:
  Labels() = default;
  Labels(Values values, size_t size, std::shared_ptr<const void> owner)
      : Values(values), size_(size), owner_(std::move(owner)) {}
  Labels(std::vector<double> labels) : Labels(std::make_shared<SharedNumbers>(std::move(labels))) {}

  size_t size() const { return size_; }
  std::vector<double> copy(size_t begin, size_t end) const {
    return visit([=](const auto* all) { return std::vector<double>(all + begin, all + end); });
  }

 private:
  explicit Labels(const std::shared_ptr<SharedNumbers>& labels)
      : Labels({labels->data(), true}, labels->size(), labels) {}

  size_t size_ = 0;
  std::shared_ptr<const void> owner_;
};

// Calls visit(first, count, doubles) until it has had the labels from `begin` to `end`.
template <class Visit>
void as_doubles(Values labels, size_t begin, size_t end, const Visit& visit) {
  if (labels.is_double) return visit(begin, end - begin, labels.doubles() + begin);
  constexpr size_t kTile = 512;
  double tile[kTile];
  for (; begin < end; begin += kTile) {
    const size_t count = std::min(kTile, end - begin);
    std::copy_n(labels.floats() + begin, count, tile);
    visit(begin, count, tile);
  }
}

}  // namespace exactgbm
