#include "grow/sampling.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "objective/elementary.h"

namespace exactgbm {
namespace {

// An exponential waiting time, after Efraimidis and Spirakis (2006), whose bits keep its order.
// Features of weight 0 come after all others.
uint64_t turn_of(uint64_t draw, double weight) {
  if (weight == 0) return draw | uint64_t{1} << 63;
  return std::bit_cast<uint64_t>(-math::log(((draw >> 12) + 0.5) * 0x1p-52) / weight);
}

}  // namespace

TreeDraws::TreeDraws(uint64_t seed, int round, int output, int parallel_tree) {
  const Draws tree = Draws(seed).derive(0).derive(round).derive(output).derive(parallel_tree);
  rows = tree.derive(0);
  tree_features = tree.derive(1);
  depth_features = tree.derive(2);
  node_features = tree.derive(3);
}

FeatureSet sample_features(const FeatureSet& from, FeatureIndex features, double rate, Draws draws,
                           std::span<const double> weights) {
  if (rate >= 1) return from;
  std::vector<std::pair<uint64_t, FeatureIndex>> drawn;
  for (FeatureIndex f = 0; f < features; ++f) {
    if (!contains(from, f)) continue;
    drawn.emplace_back(weights.empty() ? draws.at(f) : turn_of(draws.at(f), weights[f]), f);
  }
  // The nudge makes 0.29 of 100 features 29, though that product rounds to less.
  const auto wanted = static_cast<size_t>(rate * static_cast<double>(drawn.size()) * (1 + 1e-15));
  const size_t kept = std::min(drawn.size(), std::max<size_t>(wanted, 1));
  std::nth_element(drawn.begin(), drawn.begin() + kept, drawn.end());
  auto sample = std::make_shared<std::vector<bool>>(features);
  for (size_t i = 0; i < kept; ++i) (*sample)[drawn[i].second] = true;
  return sample;
}

size_t sample_rows(RowIndex begin, RowIndex end, std::span<const RowRange> ranges, double rate,
                   Draws draws, const CurrentTree& tree, RowIndex* taking_part, RowIndex* resting) {
  const auto limit = static_cast<uint64_t>(std::ldexp(rate, 53));
  const GradientPair* gradients = tree.gradients;
  const Seats seats = tree.seats;
  std::vector<size_t> starts{0};
  for (const RowRange range : ranges) starts.push_back(starts.back() + range.count);
  RowRange range{};  // of the row before, which most rows share
  size_t range_begin = 0, taken = 0, left_out = 0;
  for (RowIndex seat = begin; seat < end; ++seat) {
    const size_t row = seats.row_in(seat);
    if (row - range_begin >= range.count) [[unlikely]] {
      const auto start = std::ranges::upper_bound(starts, row) - 1;
      range = ranges[start - starts.begin()];
      range_begin = *start;
    }
    const bool drawn = draws.at(range.first_number + (row - range_begin)) >> 11 < limit;
    const bool takes_part = drawn & (gradients[seat].h > 0);
    taking_part[taken] = resting[left_out] = seat;
    taken += takes_part;
    left_out += !takes_part;
  }
  return taken;
}

}  // namespace exactgbm
