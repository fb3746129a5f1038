#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace exactgbm {

// Values that never fall. They are held as floats if that loses nothing.
class RisingValues {
 public:
  RisingValues() = default;
  explicit RisingValues(std::span<const double> values) {
    const auto is_float = [](double value) {
      return std::isinf(value) ||
             (std::fabs(value) <= FLT_MAX && static_cast<float>(value) == value);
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
    return count_while([=](double value) { return value < limit; });
  }
  uint32_t count_up_to(double limit) const {
    return count_while([=](double value) { return value <= limit; });
  }

 private:
  template <class Holds>
  uint32_t count_while(const Holds& holds) const {
    return doubles_.empty() ? std::ranges::partition_point(floats_, holds) - floats_.begin()
                            : std::ranges::partition_point(doubles_, holds) - doubles_.begin();
  }

  std::vector<float> floats_;
  std::vector<double> doubles_;
};

}  // namespace exactgbm
