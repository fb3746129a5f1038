#pragma once

#include "objective/pointwise.h"
#include "objective/residuals.h"

namespace exactgbm {

// Absolute and pinball loss, whose leaves and intercepts follow quantiles of the residuals.
class QuantileLoss final : public PointwiseLoss {
 public:
  QuantileLoss(std::string name, Targets targets, const LossParams& params, Formula formula);

  void join(Peers& peers) override;
  bool refits_leaves() const override { return true; }
  void refit(const RefittedTree& tree, const RowsOfNode& rows_of, std::span<double> weights,
             ThreadPool& pool, Peers& peers) const override;
  // The step that minimises the loss of `rows`.
  double best_step(int output, std::span<const RowIndex> rows,
                   std::span<const double> margins) const;

 private:
  struct Range {
    double lowest = math::kInfinity, highest = -math::kInfinity;

    void include(double value) { *this = {math::min(lowest, value), math::max(highest, value)}; }
    void include(Range other) {
      *this = {math::min(lowest, other.lowest), math::max(highest, other.highest)};
    }
  };

  // What a refit needs to know of a node, apart from its residuals.
  struct Extent {
    double rows = 0;
    Range margins;
  };

  static Extent extent_of(std::span<const RowIndex> rows, std::span<const double> margins);
  Residuals residuals_of(int output, std::span<const RowIndex> rows,
                         std::span<const double> margins) const;
  bool is_weighted() const { return weights_.lowest < weights_.highest; }
  template <class Quantile>
  double refitted(const RefittedTree& tree, Extent extent, double count, const Quantile& quantile,
                  double weight) const;
  void refit_jointly(const RefittedTree& tree, const RowsOfNode& rows_of, std::span<double> weights,
                     Workers workers) const;
  double intercept(size_t output, Workers workers) const override;

  // These are over all shards, once they have joined.
  std::vector<Range> label_ranges_;  // by output
  Range weights_;                    // zeros aside
  double all_rows_;
  bool has_joined_ = false;
};

}  // namespace exactgbm
