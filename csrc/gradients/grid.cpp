#include "gradients/grid.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "gradients/grid_kernels.h"
#include "runtime/errors.h"
#include "runtime/exact_sum.h"

namespace exactgbm {
namespace {

constexpr size_t kRowsPerTask = 4096;
// More than a rounded sum can be off by: 2^12 roundings in a task, and 2^25 tasks in all shards.
constexpr double kSumError = 0x1p-26;
// Keeps the scale itself a normal number.
constexpr int kLowestExponent = -1000;

// An exponent e with sum < 2^e. The odd factor keeps round sums, such as a count of rows, away from
// the points where e changes.
int exponent_above(double sum) {
  return sum > 0 ? std::max(std::ilogb(sum * 0.5519) + 2, kLowestExponent) : kLowestExponent;
}

// The exponent above the exact sum of one member's magnitudes. The rounded sum, which depends on
// the order, nearly always settles it.
int exponent_of(double rounded_sum, std::span<const GradientPair> pairs,
                double GradientPair::* member, Peers& peers) {
  const int exponent = exponent_above(rounded_sum * (1 - kSumError));
  if (exponent == exponent_above(rounded_sum * (1 + kSumError))) return exponent;
  ExactSum sum;
  for (const GradientPair& pair : pairs) sum.add(std::fabs(pair.*member));
  sum.merge(peers);
  return exponent_above(sum.value());
}

[[noreturn]] void refuse_non_finite(std::span<const GradientPair> pairs) {
  for (size_t row = 0; row < pairs.size(); ++row) {
    const auto [g, h] = pairs[row];
    if (!std::isfinite(g)) refuse("the gradient of row ", row, " is ", g, "; it must be finite");
    if (!std::isfinite(h)) refuse("the hessian of row ", row, " is ", h, "; it must be finite");
  }
  refuse("the gradients or hessians have no finite sum; scale the labels or weights down");
}

}  // namespace

GradientGrid move_onto_grid(std::span<GradientPair> pairs, double lambda, ThreadPool& pool,
                            Peers& peers, const GradientSeater* seater) {
  const GridKernels& kernels = grid_kernels();
  std::vector<Magnitudes> magnitudes(pairs.size() / kRowsPerTask + 1);
  pool.run_ranges(pairs.size(), kRowsPerTask, [&](size_t begin, size_t end, int) {
    magnitudes[begin / kRowsPerTask] = kernels.sum_magnitudes(&pairs[begin], end - begin);
  });
  double sums[3] = {};
  for (const Magnitudes& part : magnitudes) {
    sums[0] += part.sum.g;
    sums[1] += part.sum.h;
    sums[2] += part.any_h_not_one;
  }
  peers.sum(sums);
  if (!std::isfinite(2 * sums[0]) || !std::isfinite(2 * sums[1])) refuse_non_finite(pairs);

  GradientGrid grid;
  grid.g_exponent = exponent_of(sums[0], pairs, &GradientPair::g, peers);
  const int h_exponent = exponent_of(sums[1], pairs, &GradientPair::h, peers);
  grid.h_exponent = std::max(h_exponent, exponent_above(lambda));
  grid.unit = {0x1p-52, std::ldexp(0x1p-52, std::max(h_exponent - grid.h_exponent, -400))};
  // The sums stay below 1/2, or 2^51 units: rounding needs that, and then adds less than 2^52.
  ++grid.g_exponent;
  ++grid.h_exponent;

  const GradientPair scale{std::ldexp(1, -grid.g_exponent), std::ldexp(1, -grid.h_exponent)};
  if (sums[2] == 0 && scale.h >= grid.unit.h) grid.common_h = scale.h;
  std::vector<GradientPair> parts(seater ? seater->seating.bays() : magnitudes.size());
  std::atomic<bool> negative = false;
  const auto round = [&](size_t part, size_t begin, size_t count, GradientPair* to) {
    const RoundedPairs rounded =
        kernels.round_to_units(pairs.data() + begin, count, scale, grid.unit, to);
    parts[part] = rounded.sum;
    if (rounded.any_negative_h) negative = true;
  };
  if (seater) {
    const Seating& seating = seater->seating;
    const Loan<GradientPair> spares(seater->arena, seater->threads * seating.most_bay_rows());
    pool.run_on(seater->threads, seating.bays(), [&](size_t bay, int thread) {
      GradientPair* spare = spares.data() + thread * seating.most_bay_rows();
      round(bay, seating.bay_begin(bay), seating.bay_rows(bay), spare);
      seating.arrange(bay, spare, pairs.data() + seating.bay_begin(bay));
    });
  } else {
    pool.run_ranges(pairs.size(), kRowsPerTask, [&](size_t begin, size_t end, int) {
      round(begin / kRowsPerTask, begin, end - begin, &pairs[begin]);
    });
  }
  for (const GradientPair& part : parts) grid.total += part;
  grid.any_negative_h = negative;
  return grid;
}

}  // namespace exactgbm
