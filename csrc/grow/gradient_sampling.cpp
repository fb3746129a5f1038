// Sizes are whole numbers, so that their sums are the same in any order.
#include "grow/gradient_sampling.h"

#include <array>
#include <cmath>
#include <limits>

#include "runtime/select.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

using tuning::kRowGrain;
using Two = std::array<double, 2>;

constexpr double kLargest = 1 << 20, kTiny = std::numeric_limits<double>::min();
// A size is sqrt(g^2 + this (c h)^2), where c is the typical step sum |g| / sum h. So a row that
// fits well still has a chance, whatever the labels' unit.
constexpr double kShareOfH = 0.1;
// The search for the threshold ends early once this few of the wanted rows would be missing.
constexpr double kShortfall = 0.001;
constexpr int kMostSteps = 30;

// Combines term(row) over the rows of all shards, where neither order nor grouping matters.
template <class Term, class Combine>
Two reduce_rows(size_t rows, ThreadPool& pool, Peers& peers, Term term, Combine combine) {
  const auto include = [&](Two& all, Two more) {
    all = {combine(all[0], more[0]), combine(all[1], more[1])};
  };
  std::vector<Two> parts(rows / kRowGrain + 1);
  pool.run_ranges(rows, kRowGrain, [&](size_t begin, size_t end, int) {
    Two own{};
    for (size_t row = begin; row < end; ++row) include(own, term(row));
    parts[begin / kRowGrain] = own;
  });
  Two all{};
  for (const Two part : peers.concatenate(std::move(parts))) include(all, part);
  return all;
}

// From 1 to kLargest + 1 for a share of the largest.
double whole(double share) { return static_cast<int32_t>(share * kLargest) + 1; }

// Returns nothing if the gradients are not finite, which the grid then refuses.
std::vector<float> sizes_of(std::span<const GradientPair> pairs, ThreadPool& pool, Peers& peers) {
  const auto magnitudes = [&](size_t row) {
    const auto [g, h] = pairs[row];
    return std::isfinite(g + h) ? Two{std::fabs(g), std::fabs(h)} : Two{INFINITY, 0};
  };
  const auto higher = [](double a, double b) { return larger(a, b); };
  const Two most = reduce_rows(pairs.size(), pool, peers, magnitudes, higher);
  if (most[0] == INFINITY) return {};
  const auto shares = [&](size_t row) {
    return Two{std::fabs(pairs[row].g) / larger(most[0], kTiny),
               std::fabs(pairs[row].h) / larger(most[1], kTiny)};
  };
  const auto wholes = [&](size_t row) { return Two{whole(shares(row)[0]), whole(shares(row)[1])}; };
  const Two sums = reduce_rows(pairs.size(), pool, peers, wholes, std::plus());
  const double step = sums[0] / sums[1], h_factor = kShareOfH * step * step;
  std::vector<float> sizes(pairs.size() + 1);
  pool.run_ranges(pairs.size(), kRowGrain, [&](size_t begin, size_t end, int) {
    for (size_t row = begin; row < end; ++row) {
      const auto [g, h] = shares(row);
      sizes[row] = whole(std::sqrt((g * g + h_factor * h * h) / (1 + h_factor)));
    }
  });
  return sizes;
}

// The size from which a row is certain to be drawn. Each step lowers it, and none overshoots.
double threshold_for(std::span<const float> sizes, double rate, ThreadPool& pool, Peers& peers) {
  const auto counted = [&](size_t row) { return Two{sizes[row], 1}; };
  const auto [total, rows] = reduce_rows(sizes.size(), pool, peers, counted, std::plus());
  const double wanted = rate * rows;
  double threshold = total / wanted;
  for (int step = 0; step < kMostSteps; ++step) {
    const auto sorted = [&](size_t row) {
      const double certain = sizes[row] >= threshold;
      return Two{(1 - certain) * sizes[row], certain};
    };
    const auto [below, certain] = reduce_rows(sizes.size(), pool, peers, sorted, std::plus());
    if (certain + below / threshold >= (1 - kShortfall) * wanted) break;
    threshold = below / (wanted - certain);
  }
  return threshold;
}

}  // namespace

void sample_by_gradient(std::span<GradientPair> pairs, std::span<const RowRange> ranges,
                        double rate, Draws draws, ThreadPool& pool, Peers& peers) {
  const std::vector<float> sizes = sizes_of(pairs, pool, peers);
  if (sizes.empty()) return;
  const double threshold = threshold_for(std::span(sizes).first(pairs.size()), rate, pool, peers);
  size_t first = 0;
  for (const RowRange range : ranges) {
    pool.run_ranges(range.count, kRowGrain, [&](size_t begin, size_t end, int) {
      for (size_t i = begin; i < end; ++i) {
        const double factor = larger(threshold / sizes[first + i], 1.0);
        const bool drawn = (draws.at(range.first_number + i) >> 11) * factor < 0x1p53;
        GradientPair& pair = pairs[first + i];
        pair = {drawn ? pair.g * factor : 0, drawn ? pair.h * factor : -kTiny};
      }
    });
    first += range.count;
  }
}

}  // namespace exactgbm
