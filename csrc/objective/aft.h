// The objective and the metrics for times that are known to lie in an interval.
#pragma once

#include "objective/aft_likelihood.h"
#include "objective/loss.h"
#include "objective/metric.h"

namespace exactgbm {

class AftLoss final : public Loss {
 public:
  AftLoss(std::string name, Targets targets, const LossParams& params);

  std::vector<double> intercepts(Workers workers) const override;
  double total(std::span<const double> margins, Workers workers) const override;

 private:
  void differentiate(const double* margins, GradientPair* pairs, ThreadPool& pool) const override;
  std::vector<double> steady(const double* margins, GradientPair* pairs, Workers workers) override;
  // The row's derivatives as adjust(g, h) returns them, times its weight.
  template <class Adjust>
  GradientPair weighted_derivatives(size_t row, double margin, const Adjust& adjust) const;

  AftLikelihood likelihood_;
};

class AftMetric final : public Metric {
 public:
  AftMetric(const Spec& spec, Targets targets);
  double evaluate(RowBlock margins, Workers workers) const override;

 private:
  AftLikelihood likelihood_;
};

}  // namespace exactgbm
