#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace exactgbm {

// Values that never fall. They are held as floats if that loses nothing.
class RisingValues {
 public:
  RisingValues() = default;
  explicit RisingValues(std::span<const double> values) {
    const auto is_float = [](double value) {
      return std::isinf(value) || (std::fabs(value) <= std::numeric_limits<float>::max() &&
                                   static_cast<float>(value) == value);
    };
    if (std::ranges::all_of(values, is_float)) {
      floats_.assign(values.begin(), values.end());
    } else {
      doubles_.assign(values.begin(), values.end());
    }
  }

  double operator[](size_t index) const {
    return doubles_.empty() ? floats_[index] : doubles_[index];
  }
  std::vector<double> all() const {
    return doubles_.empty() ? std::vector<double>(floats_.begin(), floats_.end()) : doubles_;
  }

  uint32_t count_below(double limit) const {
    const auto count = [=](const auto& values) {
      return std::ranges::partition_point(values, [=](double value) { return value < limit; }) -
             values.begin();
    };
    return doubles_.empty() ? count(floats_) : count(doubles_);
  }

 private:
  std::vector<float> floats_;
  std::vector<double> doubles_;
};

}  // namespace exactgbm
