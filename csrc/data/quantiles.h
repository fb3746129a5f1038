#pragma once

#include <span>
#include <vector>

#include "data/presort.h"

namespace exactgbm {

// Estimates a column's quantiles from a sample, and knows those in its *tails* exactly.
//
// The outermost bins need that. They must hold hardly any rows, or else their bounds keep them open
// in every node whose gains are small.
class Quantiles {
 public:
  // The sample has one row in `step`, in any order. It may hold NaN.
  Quantiles(std::span<const double> sample, size_t step, Presorter& presorter);

  // How many values of the sample are present.
  size_t sampled() const { return sample_.size(); }

  // Lists the values that lie in the tails.
  std::vector<double> find_tails(ColumnValues values, size_t rows) const;
  // Takes those of all shards.
  void set_tails(std::span<const double> tails, Presorter& presorter);

  // The value that about this share of the column lies below. The sample must not be empty.
  double at(double share) const;

 private:
  std::vector<double> sample_, tails_;  // ascending
  size_t step_, lower_tail_ = 0;
  double lowest_, highest_;  // of the values between the tails
};

}  // namespace exactgbm
