// The accelerated failure time model: log(time) = m + σZ, for a standard distribution of Z.
#pragma once

#include "objective/formulas.h"
#include "objective/targets.h"

namespace exactgbm {

// Minus the log-likelihood of each row's time or interval. It works with logarithms throughout, so
// it stays accurate where the likelihood itself would underflow.
class AftLikelihood {
 public:
  enum class Distribution { kNormal, kLogistic, kExtreme };

  AftLikelihood(const std::string& user, const Targets& targets, const LossParams& params);

  double scale() const { return scale_; }
  // The logarithm of a time that the row allows.
  double log_time(size_t row) const;
  double value(size_t row, double margin) const;
  Derivatives<double> derivatives(size_t row, double margin) const;
  // How far the margin lies outside the row's interval.
  double distance(size_t row, double margin) const;
  // The h of an exact time that is predicted exactly.
  double central_curvature() const;

 private:
  struct Interval {
    double low, high;
  };

  // Whether the interval is too narrow for a difference of distribution functions.
  bool is_point(size_t row) const;

  Distribution distribution_;
  double scale_;
  std::vector<Interval> log_times_;
};

}  // namespace exactgbm
