// A record is 33 bits of key above 31 bits of row. That covers a float's key; doubles are sorted by
// the upper 33 bits of theirs, and the runs that tie there by the rest.
#include "data/presort.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "runtime/cancellation.h"
#include "runtime/prefetch.h"
#include "tuning/constants.h"
#include "tuning/cost_model.h"

namespace exactgbm {
namespace {

constexpr int kRowBits = 31, kDigitBits = 11, kDigits = 3;
constexpr uint64_t kRowMask = (uint64_t{1} << kRowBits) - 1;
constexpr size_t kBuckets = size_t{1} << kDigitBits;

// An integer that orders as the value does. Adding zero turns -0.0 into 0.0.
uint64_t key_of(double value) {
  const auto bits = std::bit_cast<int64_t>(value + 0.0);
  return bits ^ ((bits >> 63) | INT64_MIN);
}

uint64_t key_of(float value) {
  const auto bits = std::bit_cast<int32_t>(value + 0.0f);
  return static_cast<uint64_t>(bits ^ ((bits >> 31) | INT32_MIN)) << 32;
}

size_t digit_of(uint64_t record, int digit) {
  return record >> (kRowBits + digit * kDigitBits) & (kBuckets - 1);
}

// Returns whichever of the two arrays ends up with the sorted records.
uint64_t* sort_records(uint64_t* records, uint64_t* spare, size_t count) {
  if (!CostModel::sorts_by_radix(count)) {
    std::sort(records, records + count);
    return records;
  }
  uint32_t next[kDigits][kBuckets] = {};
  for_each_until_cancelled(count, [&](size_t i) {
    for (int digit = 0; digit < kDigits; ++digit) ++next[digit][digit_of(records[i], digit)];
  });
  for (int digit = 0; digit < kDigits; ++digit) {
    if (next[digit][digit_of(records[0], digit)] == count) continue;
    std::exclusive_scan(next[digit], next[digit] + kBuckets, next[digit], uint32_t{0});
    for_each_until_cancelled(count, [&](size_t i) {
      uint64_t* to = spare + next[digit][digit_of(records[i], digit)]++;
      *to = records[i];
      prefetch_far(to + tuning::kRecordsAhead);
    });
    std::swap(records, spare);
  }
  return records;
}

void write_entries(const uint64_t* records, size_t count, SortedEntry* sorted) {
  for_each_until_cancelled(count, [&](size_t i) {
    const bool starts_run = i == 0 || (records[i] ^ records[i - 1]) > kRowMask;
    sorted[i] = SortedEntry::of(records[i] & kRowMask, starts_run);
  });
}

void order_by_low_bits(ColumnValues values, std::span<SortedEntry> sorted, uint64_t* records,
                       uint64_t* spare) {
  for (size_t begin = 0, end; begin < sorted.size(); begin = end) {
    for (end = begin + 1; end < sorted.size() && !sorted[end].starts_run();) ++end;
    if (begin >> 16 != end >> 16) stop_if_cancelled();
    if (end - begin == 1) continue;
    for_each_until_cancelled(end - begin, [&](size_t i) {
      const RowIndex row = sorted[begin + i].row();
      records[i] = (key_of(values[row]) & kRowMask) << kRowBits | row;
    });
    write_entries(sort_records(records, spare, end - begin), end - begin, &sorted[begin]);
  }
}

}  // namespace

size_t Presorter::sort(ColumnValues values, std::span<SortedEntry> sorted) {
  uint64_t* records = keys_.reserve(sorted.size() + tuning::kRecordsAhead);
  uint64_t* spare = spare_.reserve(sorted.size() + tuning::kRecordsAhead);
  size_t present = 0;
  values.visit([&](const auto value) {
    // Writing both ways and moving one of the two ends needs no branch.
    size_t front = 0, back = sorted.size();
    for_each_until_cancelled(sorted.size(), [&](size_t row) {
      const bool missing = std::isnan(value[row]);
      records[front] = (key_of(value[row]) & ~kRowMask) | row;
      sorted[back - 1] = SortedEntry::of(row, false);
      front += !missing;
      back -= missing;
    });
    present = front;
  });
  write_entries(sort_records(records, spare, present), present, sorted.data());
  if (values.first.is_double) order_by_low_bits(values, sorted.first(present), records, spare);
  return present;
}

}  // namespace exactgbm
