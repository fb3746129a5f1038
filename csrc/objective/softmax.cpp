#include "objective/softmax.h"

#include <numeric>

#include "objective/row_kernels.h"
#include "runtime/errors.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// Added to each class's frequency, as in XGBoost, so that an absent class has a finite margin.
constexpr double kFrequencyShift = 1e-6;

}  // namespace

SoftmaxLoss::SoftmaxLoss(std::string name, Targets targets, const LossParams& params)
    : Loss(std::move(name), std::move(targets)), classes_(params.num_class) {
  if (params.num_class < 2)
    refuse(name_, " needs a num_class of at least 2, got ", params.num_class);
  targets_.weigh_rows();
  targets_.require_one_column(name_);
  targets_.check_labels(Domain::kClass, name_, classes_);
}

void SoftmaxLoss::differentiate(const double* margins, GradientPair* pairs,
                                ThreadPool& pool) const {
  const RowKernels& kernels = row_kernels();
  pool.run_ranges(rows(), tuning::kSoftmaxGrain, [&](size_t begin, size_t end, int) {
    as_doubles(targets_.label, begin, end, [&](size_t row, size_t count, const double* labels) {
      kernels.softmax_gradients({margins + row, count, classes_, rows()}, labels,
                                weights_from(targets_, row), pairs + row);
    });
  });
}

std::vector<double> SoftmaxLoss::intercepts(Workers workers) const {
  std::vector<ExactSum> class_weights(classes_);
  for (size_t row = 0; row < rows(); ++row) {
    const double weight = targets_.weight_of(row);
    if (weight != 0) class_weights[static_cast<size_t>(targets_.label[row])].add(weight);
  }
  std::vector<double> margins = totals(std::move(class_weights), workers.peers);
  const double weight = std::accumulate(margins.begin(), margins.end(), 0.0);
  require_weight(weight, name_);
  if (weight == math::kInfinity) refuse(name_, " cannot add up these weights: they are too large");
  for (double& margin : margins) margin = math::log(margin / weight + kFrequencyShift);
  const double centre = std::accumulate(margins.begin(), margins.end(), 0.0) / classes_;
  for (double& margin : margins) margin -= centre;
  return margins;
}

double SoftmaxLoss::total(std::span<const double> margins, Workers workers) const {
  const auto term = [&](size_t row) {
    const auto margin = [&](size_t k) { return margins[k * rows() + row]; };
    double top = -math::kInfinity, sum = 0;
    for (size_t k = 0; k < classes_; ++k) top = math::max(top, margin(k));
    for (size_t k = 0; k < classes_; ++k) sum += math::exp(margin(k) - top);
    return math::log(sum) + (top - margin(static_cast<size_t>(targets_.label[row])));
  };
  return weighted_sum(rows(), weights_from(targets_), workers, term).sum;
}

}  // namespace exactgbm
