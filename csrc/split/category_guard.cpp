#include "split/category_guard.h"

#include <algorithm>
#include <cmath>

#include "runtime/exact_sum.h"

namespace exactgbm {
namespace {

// Five-fold AUC on the adult table: 0.9291 with no guard, and 0.9296, 0.9298, 0.9296 with 1, 2, 4.
constexpr double kRowsPerLevel = 2;
// How far a level must stand out, in standard errors, squared. At 4, 6, 16 and infinity, AUC was
// 0.753, 0.763, 0.765, 0.764 on flights, and 0.775, 0.768, 0.721, 0.703 on 1,000 telling levels.
constexpr double kSquaredErrors = 6;

struct Scatter {
  ExactSum squares;
  double largest = 0;
};

}  // namespace

CategoryGuard::CategoryGuard(double min_rows, const NodeRows& root, const GradientPair* gradients,
                             double root_h, ThreadPool& pool, Peers& peers)
    : min_rows_(min_rows) {
  std::vector<Scatter> parts(root.segments.size());
  pool.run(parts.size(), [&](size_t block, int) {
    Scatter part;
    root.segments[block].for_each([&](RowIndex row) {
      part.squares.add(gradients[row].g * gradients[row].g);
      part.largest = std::max(part.largest, std::fabs(gradients[row].g));
    });
    parts[block] = part;
  });
  ExactSum squares;
  for (const Scatter& part : peers.concatenate(std::move(parts))) {
    squares.merge(part.squares);
    largest_g_ = std::max(largest_g_, part.largest);
  }
  variance_ = squares.value() / root_h;
}

double CategoryGuard::light_below(GradientPair total, size_t rows, size_t levels) const {
  return std::min(min_rows_, kRowsPerLevel * levels) * total.h / rows;
}

// Bernstein's inequality, which unlike a normal tail is not fooled by one positive among rare ones.
bool CategoryGuard::stands_out(GradientPair level, GradientPair total) const {
  const double excess = std::fabs(level.g - total.g / total.h * level.h);
  return excess * excess > kSquaredErrors * (variance_ * level.h + largest_g_ * excess / 3);
}

}  // namespace exactgbm
