// Quantiles of the residuals y - m in a node, which absolute and pinball loss refit leaves by.
#pragma once

#include <span>
#include <vector>

#include "data/types.h"
#include "objective/pacer.h"
#include "objective/sums.h"

namespace exactgbm {

struct Residual {
  double value, weight;
};

// Those of a node's rows on this shard that have weight.
class Residuals {
 public:
  Residuals() = default;
  // Null `weights` are all equal, zeros aside.
  Residuals(const Targets& targets, Values labels, const double* weights,
            std::span<const RowIndex> rows, std::span<const double> margins);

  // The number of equal rows that would tell as much: Kish's (Σw)² / Σw².
  double effective_count() const;
  // With equal weights it interpolates at rank alpha (n + 1): NumPy's "weibull". Otherwise it is
  // the least value with a share alpha of the weight at or below it: NumPy's "inverted_cdf".
  double quantile(double alpha);

 private:
  friend class JointResiduals;

  std::vector<double> plain_;
  std::vector<Residual> weighted_;
  Pacer pacer_;
};

// The same two answers for several nodes, over all shards. No shard sends its residuals: they agree
// on a few values at a time, and add up the weight below each.
class JointResiduals {
 public:
  struct Question {
    size_t node;
    double alpha;
  };

  JointResiduals(std::vector<Residuals> nodes, bool weighted, Workers workers);

  double effective_count(size_t node) const { return effective_counts_[node]; }
  std::vector<double> quantiles(std::span<const Question> questions) const;

 private:
  void weigh();

  std::vector<Residuals> nodes_;  // sorted
  bool weighted_;
  Workers workers_;
  std::vector<double> totals_, effective_counts_;  // of the weight, or else of the rows
};

}  // namespace exactgbm
