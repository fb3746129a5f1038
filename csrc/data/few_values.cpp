#include "data/few_values.h"

#include <array>
#include <bit>
#include <cmath>

#include "runtime/cancellation.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// A hash set so empty that a value nearly always sits in the first bucket tried.
template <class Value>
class ValueSet {
 public:
  static constexpr int kBucketBits = 12;
  static constexpr size_t kBuckets = size_t{1} << kBucketBits;

  ValueSet() { keys_.fill(kUnused); }

  // Returns the value's bucket, and calls `on_new` with it if the value was not there yet.
  template <class OnNew>
  EXACTGBM_INLINE size_t insert(Value value, const OnNew& on_new) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    // NaNs may differ in their bits, and adding zero turns -0.0 into 0.0.
    const Key key = std::bit_cast<Key>(value + 0) | -Key{std::isnan(value)};
    const uint64_t wide = key;
    size_t bucket = (wide ^ wide >> 32) * kGoldenRatio >> (64 - kBucketBits);
    while (keys_[bucket] != key) [[unlikely]] {
      if (keys_[bucket] != kUnused) {
        bucket = (bucket + 1) % kBuckets;
      } else {
        keys_[bucket] = key;
        on_new(bucket);
      }
    }
    return bucket;
  }

 private:
  using Key = std::conditional_t<sizeof(Value) == 4, uint32_t, uint64_t>;
  static constexpr Key kUnused = std::bit_cast<Key>(-Value{0});

  std::array<Key, kBuckets> keys_;
};

}  // namespace

std::optional<std::vector<double>> find_few_values(ColumnValues values, size_t rows) {
  std::vector<double> distinct;
  size_t present = 0;
  values.visit([&]<class Value>(const Strided<Value> value) {
    ValueSet<Value> set;
    for (size_t row = 0; row < rows && present <= tuning::kFewValues; ++row) {
      if ((row + 1) % 65536 == 0) stop_if_cancelled();
      set.insert(value[row], [&](size_t) {
        distinct.push_back(value[row] + 0.0);
        present += !std::isnan(value[row]);
      });
    }
  });
  return present <= tuning::kFewValues ? std::optional(std::move(distinct)) : std::nullopt;
}

void add_digits(ColumnValues values, std::span<const double> distinct, Code missing_digit,
                Code factor, std::span<Code> codes) {
  values.visit([&]<class Value>(const Strided<Value> value) {
    ValueSet<Value> set;
    std::array<Code, set.kBuckets> added;
    for_each_until_cancelled(codes.size(), [&](size_t row) {
      codes[row] += added[set.insert(value[row], [&](size_t bucket) {
        const auto place =
            std::ranges::lower_bound(distinct, double{value[row]}) - distinct.begin();
        added[bucket] = factor * (std::isnan(value[row]) ? missing_digit : place);
      })];
    });
  });
}

}  // namespace exactgbm
