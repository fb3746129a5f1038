// Path-dependent Shapley values of one tree, by quadrature.
//
// On the way to a leaf, a row either *follows* every split on feature j (o = 1) or not (o = 0), and
// those splits let a share z of the cover through. With f_j(t) = z + (o - z) t, the leaf of value v
// gives feature i
//
//   v * integral over [0, 1] of r_i(t) * product over j of f_j(t),    where r_i = (o - z) / f_i,
//
// and gives the pair i, k the same with r_i r_k / 2. So one walk serves all leaves: going down, an
// edge multiplies the product by the change in its feature's f; coming up, it gives its feature the
// sum of the leaves below times the change in r. Gauss-Legendre points integrate this polynomial.
// The walk is that of Linear TreeSHAP (Yu and others, 2022), and the quadrature that of
// Quadrature-TreeSHAP (arXiv 2605.04497). Each lane of a vector holds one row.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/simd.h"

namespace exactgbm {

inline constexpr int kMostShapRows = 64;  // one bit each
inline constexpr int kShapGroupRows = 8;
inline constexpr int kMostShapPoints = 6;  // in one walk

// The way into a node. Edges are in depth-first order, after an edge 0 that leads to the root.
struct ShapEdge {
  int slot;      // the parent's feature, numbered among those that the model uses
  int depth;     // of the node
  int previous;  // the nearest edge above on the same feature, or 0
  bool is_left, is_leaf;
  double share;       // of the parent's cover
  double path_share;  // z
  double value;
};

// Two numbers of an edge at one point: for the rows that follow it, and those that leave just here.
struct FollowOrLeave {
  double follow, leave;
};

struct EdgeAtPoint {
  FollowOrLeave factor;  // f over the previous edge's f
  FollowOrLeave credit;  // the point's weight times the change in r
  double follow_ratio;   // r, for o = 1
  double inverse_f;      // for o = 1
};

// Scratch space for one depth of the walk.
struct alignas(64) ShapFrame {
  double product[kMostShapPoints][kShapGroupRows];
  double left_sum[kMostShapPoints][kShapGroupRows];
  double ratio[kMostShapPoints][kShapGroupRows];
  int edge;
  bool is_latest;  // no deeper edge of the current path has the same feature
};

struct ShapWalk {
  const ShapEdge* edges;
  const uint64_t* followers;  // by edge, the rows with o = 1
  size_t edge_count;
  const double *points, *weights;
  int point_count, rows;
  EdgeAtPoint* tables;  // scratch, edge_count * point_count
  ShapFrame* frames;    // scratch, depth + 1
  // Shape (groups, totals, kShapGroupRows). Total i belongs to slot i. With `pairs`, a pair's value
  // is the mean of totals (1 + i) * slots + k and (1 + k) * slots + i.
  double* sums;
  size_t slots, totals;
  bool pairs;
};

struct ShapKernels {
  void (*walk)(const ShapWalk& walk);
};

EXACTGBM_DECLARE_KERNELS(ShapKernels, shap_kernels)

}  // namespace exactgbm
