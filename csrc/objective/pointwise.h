#pragma once

#include "objective/loss.h"
#include "objective/steady_formulas.h"

namespace exactgbm {

// One of the formulas, with an output for each column of labels or for each quantile.
class PointwiseLoss : public Loss {
 public:
  PointwiseLoss(std::string name, Targets targets, const LossParams& params, Formula formula,
                Domain domain);

  size_t outputs() const final { return outputs_.size(); }
  std::vector<double> intercepts(Workers workers) const final;
  double total(std::span<const double> margins, Workers workers) const final;

 protected:
  struct Output {
    Values labels;
    const double* weights;  // null for ones
    double parameter;
    std::optional<double> lift_of_rates = {};
  };

  virtual double intercept(size_t output, Workers workers) const;

  Formula formula_;
  std::vector<Output> outputs_;

 private:
  void differentiate(const double* margins, GradientPair* pairs, ThreadPool& pool) const final;
  std::vector<double> steady(const double* margins, GradientPair* pairs, Workers workers) final;
  // Calls a kernel, with its `settings`, on the rows of one output.
  template <class Kernel, class Settings>
  void run_kernel(Kernel kernel, Settings settings, size_t output, const double* margins,
                  GradientPair* pairs, ThreadPool& pool) const;
  Steadying steadying(Output& output, const double* margins, Workers workers);
  double typical_residual(const Output& output, const double* margins, Workers workers) const;
  double lift_of_rates(const Output& output, Workers workers);
  void scale_positive_weights(double factor);
  double mean_label(const Output& output, Workers workers) const;
  double newton_step(const Output& output, Workers workers) const;
  double huber_centre(const Output& output, Workers workers) const;

  bool positives_scaled_ = false;
  std::vector<double> scaled_weights_;  // column by column
};

}  // namespace exactgbm
