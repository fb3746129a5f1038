#pragma once

#include "objective/pointwise.h"

namespace exactgbm {

// Absolute and pinball loss, whose leaves and intercepts follow quantiles of the residuals.
class QuantileLoss final : public PointwiseLoss {
 public:
  QuantileLoss(std::string name, Targets targets, const LossParams& params, Formula formula);

  void join(Peers& peers) override { refuse_shards(peers, name_); }
  bool refits_leaves() const override { return true; }
  double refit(const RefittedTree& tree, std::span<const RowIndex> rows,
               double weight) const override;
  // The step that minimises the loss of `rows`.
  double best_step(int output, std::span<const RowIndex> rows,
                   std::span<const double> margins) const;

 private:
  struct Range {
    double lowest = math::kInfinity, highest = -math::kInfinity;

    void include(double value) { *this = {math::min(lowest, value), math::max(highest, value)}; }
  };

  double within_labels(const RefittedTree& tree, std::span<const RowIndex> rows,
                       double weight) const;
  double intercept(size_t output, Workers workers) const override;

  std::vector<Range> label_ranges_;  // by output
  bool equal_weights_ = true;        // zeros aside
};

}  // namespace exactgbm
