#pragma once

#include <span>

#include "data/seating.h"
#include "runtime/arena.h"
#include "runtime/peers.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

// The scale and spacing of one output's gradients in one round.
//
// g and h are divided by powers of two, so that neither sum |g| nor sum h nor lambda reaches 1 and
// no score can overflow, and rounded to multiples of a unit so coarse that every sum of them is
// exact. Then the order of addition never matters, histograms subtract exactly, ties are true ties,
// and H > 0 means "not empty". A unit is at most 2^-49 of the sum over all rows.
struct GradientGrid {
  int g_exponent = 0, h_exponent = 0;  // the true g is the stored one times 2^g_exponent
  GradientPair unit{};
  GradientPair total{};         // on this shard, unless an h is negative
  bool any_negative_h = false;  // on this shard; such rows are left out of the tree
  double common_h = 0;          // unless 0: the stored h of all rows, whose true h is 1
  // See row_counts.h. At most one of them is not 0.
  double row_h = 0, count_modulus = 0;

  int weight_exponent() const { return g_exponent - h_exponent; }
  int gain_exponent() const { return 2 * g_exponent - h_exponent; }
};

// The means of moving gradients to their seats. Each of the threads borrows room for a bay.
struct GradientSeater {
  const Seating& seating;
  Arena& arena;
  size_t threads;
};

// Moves the pairs onto a grid that depends on neither their order nor their shards. Each h that is
// not negative becomes at least one unit. With a `seater`, they also go from their rows to their
// seats.
GradientGrid move_onto_grid(std::span<GradientPair> pairs, double lambda, ThreadPool& pool,
                            Peers& peers, const GradientSeater* seater = nullptr);

}  // namespace exactgbm
