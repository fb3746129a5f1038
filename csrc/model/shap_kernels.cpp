#include "model/shap_kernels.h"

#include "runtime/lanes.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

// Spreads the low bits over the lanes.
EXACTGBM_INLINE Int64s lanes_of(uint64_t bits) {
  static constexpr int64_t kLaneBits[] = {1, 2, 4, 8, 16, 32, 64, 128};
  const auto lane_bits = load<Int64s>(kLaneBits);
  return (lane_bits & static_cast<int64_t>(bits)) == lane_bits;
}

// r for o = 0, whatever z is.
EXACTGBM_INLINE double leave_ratio(double t) { return -1 / (1 - t); }

template <int kPoints>
void fill_tables(const ShapWalk& walk) {
  double leave_ratios[kPoints];
  for (int q = 0; q < kPoints; ++q) {
    leave_ratios[q] = leave_ratio(walk.points[q]);
    walk.tables[q] = {{1, 1}, {0, 0}, 0, 1};
  }
  for (size_t index = 1; index < walk.edge_count; ++index) {
    const ShapEdge& edge = walk.edges[index];
    const double z = edge.path_share;
    for (int q = 0; q < kPoints; ++q) {
      const EdgeAtPoint& previous = walk.tables[static_cast<size_t>(edge.previous) * kPoints + q];
      const double t = walk.points[q], weight = walk.weights[q];
      const double f = z + (1 - z) * t, inverse_f = 1 / f, ratio = (1 - z) * inverse_f;
      walk.tables[index * kPoints + q] = {
          {f * previous.inverse_f, z * (1 - t) * previous.inverse_f},
          {weight * (ratio - previous.follow_ratio),
           weight * (leave_ratios[q] - previous.follow_ratio)},
          ratio,
          inverse_f};
    }
  }
}

// One vector of rows on its way through the tree.
template <int kPoints, bool kPairs>
class Traversal {
 public:
  Traversal(const ShapWalk& walk, int first_row)
      : walk_(walk),
        first_row_(first_row),
        sums_(walk.sums + first_row / kShapGroupRows * walk.totals * kShapGroupRows +
              first_row % kShapGroupRows) {}

  EXACTGBM_INLINE void run() {
    for (int q = 0; q < kPoints; ++q) store(walk_.frames[0].product[q], broadcast(1));
    for (size_t index = 1; index < walk_.edge_count; ++index) {
      const ShapEdge& edge = walk_.edges[index];
      Doubles sum[kPoints];
      descend(index, sum);
      if (!edge.is_leaf) continue;
      for (int q = 0; q < kPoints; ++q) sum[q] *= edge.value;
      for (ShapFrame* frame = walk_.frames + edge.depth; frame > walk_.frames; --frame) {
        ascend(frame, sum);
        if (walk_.edges[frame->edge].is_left) {
          for (int q = 0; q < kPoints; ++q) store(frame[-1].left_sum[q], sum[q]);
          break;
        }
        for (int q = 0; q < kPoints; ++q) sum[q] += load(frame[-1].left_sum[q]);
      }
    }
  }

 private:
  EXACTGBM_INLINE Int64s follows(size_t edge) const {
    return lanes_of(walk_.followers[edge] >> first_row_);
  }

  EXACTGBM_INLINE static Doubles choose(Int64s follow, const FollowOrLeave& numbers) {
    return follow ? broadcast(numbers.follow) : broadcast(numbers.leave);
  }

  EXACTGBM_INLINE void add_to_total(size_t total, Doubles term) const {
    store(sums_ + total * kShapGroupRows, load(sums_ + total * kShapGroupRows) + term);
  }

  EXACTGBM_INLINE void descend(size_t index, Doubles (&product)[kPoints]) const {
    const ShapEdge& edge = walk_.edges[index];
    const EdgeAtPoint* table = walk_.tables + index * kPoints;
    const Int64s follow = follows(index), followed = follows(edge.previous);
    ShapFrame* frame = walk_.frames + edge.depth;
    frame->edge = static_cast<int>(index);
    for (int q = 0; q < kPoints; ++q) {
      const Doubles factor = followed ? choose(follow, table[q].factor) : broadcast(edge.share);
      product[q] = load(frame[-1].product[q]) * factor;
    }
    if constexpr (kPairs) {
      frame->is_latest = true;
      walk_.frames[walk_.edges[edge.previous].depth].is_latest = false;
    }
    if (edge.is_leaf) return;
    for (int q = 0; q < kPoints; ++q) {
      store(frame->product[q], product[q]);
      if constexpr (kPairs) {
        store(frame->ratio[q],
              choose(follow, {table[q].follow_ratio, leave_ratio(walk_.points[q])}));
      }
    }
  }

  EXACTGBM_INLINE void ascend(const ShapFrame* frame, const Doubles (&sum)[kPoints]) const {
    const size_t index = frame->edge;
    const ShapEdge& edge = walk_.edges[index];
    const EdgeAtPoint* table = walk_.tables + index * kPoints;
    const Int64s follow = follows(index), followed = follows(edge.previous);
    Doubles terms[kPoints], total{};
    for (int q = 0; q < kPoints; ++q) {
      terms[q] = followed ? sum[q] * choose(follow, table[q].credit) : Doubles{};
      total += terms[q];
    }
    add_to_total(edge.slot, total);
    if constexpr (kPairs) {
      for (const ShapFrame* above = walk_.frames + 1; above < frame; ++above) {
        if (!above->is_latest) continue;
        Doubles pair{};
        for (int q = 0; q < kPoints; ++q) pair += terms[q] * load(above->ratio[q]);
        add_to_total((1 + edge.slot) * walk_.slots + walk_.edges[above->edge].slot, pair);
      }
      walk_.frames[walk_.edges[edge.previous].depth].is_latest = true;
    }
  }

  const ShapWalk walk_;
  const int first_row_;
  double* const sums_;
};

template <int kPoints = kMostShapPoints>
void walk_tree(const ShapWalk& walk) {
  if constexpr (kPoints > 1) {
    if (walk.point_count < kPoints) return walk_tree<kPoints - 1>(walk);
  }
  fill_tables<kPoints>(walk);
  for (int row = 0; row < walk.rows; row += kLanes) {
    walk.pairs ? Traversal<kPoints, true>(walk, row).run()
               : Traversal<kPoints, false>(walk, row).run();
  }
}

}  // namespace

const ShapKernels kShapKernels{walk_tree<>};

}  // namespace exactgbm::EXACTGBM_TARGET
