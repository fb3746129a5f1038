#include "data/range_coder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/cancellation.h"
#include "runtime/select.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// The share of the values below each edge: sin^2(pi k / 2B) for B codes. Gains vary fastest in the
// tails, so narrower bins there even out the slack of the bound. Bhaskara's rational form of the
// cosine is close enough, and gives all shards the same bits.
double edge_share(size_t edge, size_t codes) {
  const double x = static_cast<double>(edge) / static_cast<double>(codes);
  const double near_end = std::min(x, 1 - x), square = near_end * near_end;
  const double share = 2.5 * square / (1 + square);
  return x < 0.5 ? share : 1 - share;
}

}  // namespace

void RangeCoder::add_limit(double limit, size_t code) {
  limits_.push_back(limit);
  code_at_.push_back(static_cast<Code>(code));
}

// A value that equals several edges takes the code in their middle, so that a heavy value has empty
// codes on both sides and gets a bin to itself.
RangeCoder::RangeCoder(const Quantiles& quantiles, size_t codes) : codes_(codes) {
  std::vector<double> edges;
  for (size_t edge = 1; edge < codes && quantiles.sampled() > 0; ++edge) {
    edges.push_back(quantiles.at(edge_share(edge, codes)));
  }
  for (size_t first = 0, last; first < edges.size(); first = last) {
    for (last = first + 1; last < edges.size() && edges[last] == edges[first];) ++last;
    if (last - first > 1) add_limit(std::nextafter(edges[first], -INFINITY), first);
    add_limit(edges[first], (first + last) / 2);
  }
  make_buckets(quantiles);
  for (size_t i = 0; i <= kWindow; ++i) add_limit(INFINITY, edges.size());
}

// The buckets leave the outliers out, which would squeeze all other values into one.
void RangeCoder::make_buckets(const Quantiles& quantiles) {
  const size_t buckets = tuning::kBucketsPerLimit * limits_.size() + 1;
  if (quantiles.sampled() > 0) {
    const double outliers = 1.0 / tuning::kOutlierRatio;
    const double low = quantiles.at(outliers), high = quantiles.at(1 - outliers);
    if (const double per_unit = buckets / (high - low); std::isnormal(per_unit)) {
      lowest_ = low;
      per_unit_ = per_unit;
      last_bucket_ = static_cast<double>(buckets - 1);
    }
  }
  first_limit_.assign(buckets + 1, 0);
  for (double limit : limits_) ++first_limit_[bucket_of(limit) + 1];
  std::partial_sum(first_limit_.begin(), first_limit_.end(), first_limit_.begin());
}

// Never falls as the value rises. With no buckets an infinite value gives NaN, which becomes 0.
inline size_t RangeCoder::bucket_of(double value) const {
  return static_cast<int32_t>(smaller(larger((value - lowest_) * per_unit_, 0.0), last_bucket_));
}

// Each step is taken for all values before the next. One value's steps wait for each other, and
// their number cannot be predicted.
void RangeCoder::code_tile(std::span<const double> values, Code* codes) const {
  std::array<uint32_t, tuning::kCodedTileRows> first, count, unsettled;
  size_t left = 0;
  for (size_t i = 0; i < values.size(); ++i) first[i] = bucket_of(values[i]);
  for (size_t i = 0; i < values.size(); ++i) {
    const uint32_t* limits = &first_limit_[first[i]];
    first[i] = limits[0];
    count[i] = limits[1] - limits[0];
    unsettled[left] = i;
    left += count[i] > kWindow;
  }
  while (left > 0) {
    for (const uint32_t i : std::span(unsettled).first(std::exchange(left, 0))) {
      const uint32_t half = count[i] / 2;
      first[i] += half * (limits_[first[i] + half - 1] < values[i]);
      count[i] -= half;
      unsettled[left] = i;
      left += count[i] > kWindow;
    }
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const double* limits = &limits_[first[i]];
    uint32_t below = 0;
    for (size_t j = 0; j < kWindow; ++j) below += limits[j] < values[i];
    first[i] += below;
  }
  // A missing value takes the same path, which is cheaper than a branch.
  for (size_t i = 0; i < values.size(); ++i)
    codes[i] = code_at_[first[i]] | -static_cast<Code>(std::isnan(values[i]));
}

std::vector<double> RangeCoder::code(ColumnValues values, std::span<Code> codes) const {
  std::vector<double> ranges(2 * codes_, INFINITY);
  for (size_t code = 0; code < codes_; ++code) ranges[2 * code + 1] = -INFINITY;
  values.visit([&](const auto value) {
    // Loads that depend on nothing overlap, which matters where each is a line of its own.
    for (size_t first = 0; first < codes.size(); first += tuning::kCodedTileRows) {
      stop_if_cancelled();
      const size_t count = std::min(codes.size() - first, tuning::kCodedTileRows);
      std::array<double, tuning::kCodedTileRows> tile;
      for (size_t i = 0; i < count; ++i) tile[i] = value[first + i];
      code_tile(std::span(tile).first(count), &codes[first]);
      for (size_t i = 0; i < count; ++i) {
        double* range = &ranges[2 * (codes[first + i] & (codes_ - 1))];
        range[0] = smaller(tile[i], range[0]);
        range[1] = larger(tile[i], range[1]);
      }
    }
  });
  return ranges;
}

}  // namespace exactgbm
