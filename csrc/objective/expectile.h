// Expectiles (Newey and Powell, 1987): squared error that weighs a label above the prediction by
// alpha, and any other by 1 - alpha. Several share XGBoost's ascending link, so they cannot cross.
#pragma once

#include "objective/loss.h"
#include "objective/metric.h"

namespace exactgbm {

// The inverse of Link::kAscending. Predictions that do not ascend get a tiny gap.
std::vector<double> ascending_margins(std::vector<double> predictions);

class ExpectileLoss final : public Loss {
 public:
  ExpectileLoss(std::string name, Targets targets, const LossParams& params);

  size_t outputs() const override { return alphas_.size(); }
  std::vector<double> intercepts(Workers workers) const override;
  double total(std::span<const double> margins, Workers workers) const override;

 private:
  void differentiate(const double* margins, GradientPair* pairs, ThreadPool& pool) const override;

  std::vector<double> alphas_;
};

class ExpectileMetric final : public Metric {
 public:
  ExpectileMetric(const Spec& spec, Targets targets);

  double evaluate(RowBlock margins, Workers workers) const override;

 private:
  std::vector<double> alphas_;
};

}  // namespace exactgbm
