#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/rising_values.h"

namespace exactgbm {

// Says how low the values of a many-valued column's codes are, in one bit a code.
//
// A code's values lie above the highest of the code before, which is close enough unless a wide gap
// lies between them. A code that holds one value needs to be known for that, since no threshold can
// part it.
class LowestValues {
 public:
  LowestValues() = default;
  // By code: the lowest value that has it or a higher one, and the highest that has it or a lower.
  // Only the first code may hold -inf.
  LowestValues(std::span<const double> lowest, std::span<const double> highest, int key_shift);

  // The lowest value that has this key or a higher one.
  double of_key(uint32_t key) const { return by_key_[key]; }
  // The values of this code and the higher ones are at least this, and all others are less.
  double limit(uint32_t code, const RisingValues& highest) const;
  // Whether the codes [first, end), which must not be empty of values, hold only one.
  bool is_one_value(uint32_t first, uint32_t end, const RisingValues& highest) const {
    return leads_to_one_[first] && ends_with_next(first, end, highest);
  }

 private:
  // Between the values of two codes.
  struct Gap {
    double below, above;
  };

  bool ends_with_next(uint32_t first, uint32_t end, const RisingValues& highest) const;

  RisingValues by_key_;
  int key_shift_ = 0;
  // Ascending: those that take up half of their keys' range, or follow zero.
  std::vector<Gap> gaps_;
  // By code: whether the next that has any values, from this one on, has only one.
  std::vector<bool> leads_to_one_;
};

}  // namespace exactgbm
