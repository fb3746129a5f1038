#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <vector>

#include "data/codes.h"
#include "tuning/constants.h"

namespace exactgbm {

// Numbers a column's values in order of appearance, without sorting it. Writes each row's number
// and returns the values, NaN among them, or nothing once more than tuning::kFewValues are present.
template <class Value>
std::optional<std::vector<double>> number_few_values(const Value* values, std::span<Code> numbers) {
  // So empty a table that a value nearly always sits in the first bucket tried.
  constexpr int kBucketBits = 12;
  constexpr size_t kBuckets = size_t{1} << kBucketBits;
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  constexpr auto kUnused = std::bit_cast<uint64_t>(-0.0);  // adding zero turns it into 0.0
  std::vector<uint64_t> keys(kBuckets, kUnused);
  std::array<Code, kBuckets> number_in;
  std::vector<double> distinct;
  size_t present = 0;
  for (size_t row = 0; row < numbers.size(); ++row) {
    const double value = values[row] + 0.0;
    const auto key = std::bit_cast<uint64_t>(value);
    size_t bucket = (key ^ key >> 32) * kGoldenRatio >> (64 - kBucketBits);
    while (keys[bucket] != key) {
      if (keys[bucket] != kUnused) {
        bucket = (bucket + 1) % kBuckets;
        continue;
      }
      // NaNs may differ in their bits, so they too could fill the table.
      present += !std::isnan(value);
      if (present > tuning::kFewValues || distinct.size() == 2 * tuning::kFewValues)
        return std::nullopt;
      keys[bucket] = key;
      number_in[bucket] = static_cast<Code>(distinct.size());
      distinct.push_back(value);
    }
    numbers[row] = number_in[bucket];
  }
  return distinct;
}

}  // namespace exactgbm
