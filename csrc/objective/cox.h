// Cox's partial likelihood, with Breslow's rule for tied times.
//
// A label is a time, negated if the row was censored then. The risk set of a time holds the rows
// that last at least as long, and D is its sum of w e^m. Each event costs w (log D - m).
#pragma once

#include "objective/loss.h"
#include "objective/metric.h"

namespace exactgbm {

class CoxLoss final : public Loss {
 public:
  CoxLoss(std::string name, Targets targets, const LossParams& params);

  void join(Peers& peers) override { refuse_shards(peers, name_); }
  std::vector<double> intercepts(Workers workers) const override;
  double total(std::span<const double> margins, Workers workers) const override;
  double event_weight() const { return event_weight_; }

 private:
  // The rows order_[begin, end) end at one time, and `events` is the weight of the uncensored.
  struct Time {
    RowIndex begin, end;
    double events;
  };
  struct Risks {
    double top;                // the largest margin, which is taken from all
    std::vector<double> own;   // w e^m, in the order of order_
    std::vector<double> sets;  // D, by time
  };

  void differentiate(const double* margins, GradientPair* pairs, ThreadPool& pool) const override;
  std::vector<double> steady(const double* margins, GradientPair* pairs, Workers workers) override;
  Risks risks(const double* margins, ThreadPool& pool) const;
  double event_weight(RowIndex row) const;

  std::vector<RowIndex> order_;  // the rows that have weight, by time
  std::vector<Time> times_;
  double event_weight_ = 0;
};

// The loss for each event.
class CoxMetric final : public Metric {
 public:
  CoxMetric(const Spec& spec, Targets targets);
  double evaluate(RowBlock margins, Workers workers) const override;

 private:
  CoxLoss loss_;
};

}  // namespace exactgbm
