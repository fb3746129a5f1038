#include "objective/loss.h"

#include "objective/elementary.h"
#include "runtime/errors.h"

namespace exactgbm {

void Loss::check_sizes(size_t margins, size_t pairs) const {
  if (margins == outputs() * rows() && pairs >= margins) return;
  refuse(name_, " expected ", outputs(), " margins for each of ", rows(), " rows, got ", margins,
         " in all");
}

void Loss::gradients(std::span<const double> margins, std::span<GradientPair> pairs,
                     ThreadPool& pool) const {
  check_sizes(margins.size(), pairs.size());
  differentiate(margins.data(), pairs.data(), pool);
}

std::vector<double> Loss::steady_gradients(std::span<const double> margins,
                                           std::span<GradientPair> pairs, ThreadPool& pool,
                                           Peers& peers) {
  check_sizes(margins.size(), pairs.size());
  return steady(margins.data(), pairs.data(), {pool, peers});
}

std::vector<double> Loss::steady(const double* margins, GradientPair* pairs, Workers workers) {
  differentiate(margins, pairs, workers.pool);
  return std::vector<double>(outputs(), 1);
}

// λ and min_child_weight default to 1, which stands for 1 / h rows. Where h is tiny only because of
// the labels' unit, that would be all rows. So it stands for at most n^(2/3) / 4 of n rows, which
// grows as the best bin of a histogram does.
double Loss::workable_curvature(Workers workers) {
  if (!total_weight_) {
    const auto one = [](size_t) { return 1.0; };
    total_weight_ = weighted_sum(rows(), weights_from(targets_), workers, one).weight;
  }
  return math::min(4 * math::exp(-2. / 3 * math::log(*total_weight_)), 1.0);
}

double Loss::lift(double curvature, Workers workers) {
  return math::clamp(workable_curvature(workers) / curvature, 1, 1e150);
}

}  // namespace exactgbm
