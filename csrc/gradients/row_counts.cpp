#include "gradients/row_counts.h"

#include <bit>
#include <cmath>
#include <vector>

#include "runtime/select.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// Of the rows that take part.
struct Survey {
  double least_h = INFINITY, most_h = 0;
  size_t rows = 0;

  void include(const Survey& other) {
    *this = {smaller(least_h, other.least_h), larger(most_h, other.most_h), rows + other.rows};
  }
};

}  // namespace

void count_rows_in_h(std::span<GradientPair> pairs, GradientGrid& grid, ThreadPool& pool,
                     Peers& peers) {
  using tuning::kRowGrain;
  grid.row_h = grid.common_h;
  if (grid.row_h > 0) return;
  std::vector<Survey> parts(pairs.size() / kRowGrain + 1);
  pool.run_ranges(pairs.size(), kRowGrain, [&](size_t begin, size_t end, int) {
    Survey own;
    for (const GradientPair& pair : pairs.subspan(begin, end - begin)) {
      own.include({pair.h > 0 ? pair.h : INFINITY, pair.h, pair.h > 0});
    }
    parts[begin / kRowGrain] = own;
  });
  Survey all;
  for (const Survey& part : peers.concatenate(std::move(parts))) all.include(part);
  if (all.least_h >= all.most_h) {
    grid.row_h = all.most_h;
    return;
  }
  if (all.rows > kMostCountedRows) {
    refuse("min_child_rows takes at most ", kMostCountedRows,
           " rows unless they all have the same ", "hessian, but there are ", all.rows,
           "; use min_child_weight");
  }
  grid.count_modulus = std::ldexp(grid.unit.h, std::bit_width(all.rows));
  std::vector<double> sums(pairs.size() / kRowGrain + 1);
  const double shifter = 0x1.8p52 * grid.count_modulus, unit = grid.unit.h;
  pool.run_ranges(pairs.size(), kRowGrain, [&](size_t begin, size_t end, int) {
    double sum = 0;
    for (GradientPair& pair : pairs.subspan(begin, end - begin)) {
      pair.h = pair.h > 0 ? ((pair.h + shifter) - shifter) + unit : pair.h;
      sum += pair.h;
    }
    sums[begin / kRowGrain] = sum;
  });
  grid.total.h = 0;
  for (const double sum : sums) grid.total.h += sum;
}

}  // namespace exactgbm
