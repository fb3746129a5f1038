#include "objective/expectile.h"

#include "runtime/errors.h"

namespace exactgbm {
namespace {

double side_weight(double error, double alpha) { return error < 0 ? alpha : 1 - alpha; }

void check_expectile_targets(Targets& targets, std::span<const double> alphas,
                             const std::string& user) {
  if (alphas.empty()) refuse(user, " needs expectile_alpha");
  targets.weigh_rows();
  targets.require_one_column(user);
  targets.check_labels(Domain::kAny, user);
}

// Over all rows and outputs.
WeightedSum weighed_squares(const Targets& targets, std::span<const double> alphas, Link link,
                            RowBlock block, Workers workers) {
  return weighted_sum(targets.rows, weights_from(targets), workers, [&](size_t row) {
    double sum = 0, prediction = 0;
    for (size_t k = 0; k < alphas.size(); ++k) {
      double margin = block.margins[k * block.stride + row];
      if (link != Link::kAscending) apply_link(link, &margin, 1);
      prediction = link == Link::kAscending && k > 0 ? ascended(prediction, margin) : margin;
      const double error = prediction - targets.label[row];
      sum += side_weight(error, alphas[k]) * error * error;
    }
    return sum;
  });
}

}  // namespace

std::vector<double> ascending_margins(std::vector<double> predictions) {
  for (size_t k = predictions.size(); k-- > 1;) {
    const double gap = math::max(predictions[k] - predictions[k - 1] - kLeastAscent, kLeastAscent);
    predictions[k] = gap + math::log(1 - math::exp(-gap));
  }
  return predictions;
}

ExpectileLoss::ExpectileLoss(std::string name, Targets targets, const LossParams& params)
    : Loss(std::move(name), std::move(targets)), alphas_(params.expectile_alpha) {
  check_expectile_targets(targets_, alphas_, name_);
}

// One Newton step from the mean, as in XGBoost.
std::vector<double> ExpectileLoss::intercepts(Workers workers) const {
  const auto mean_of = [&](const auto& term) {
    return weighted_sum(rows(), weights_from(targets_), workers, term).mean(name_);
  };
  const double mean = mean_of([&](size_t row) { return targets_.label[row]; });
  const auto error = [&](size_t row) { return mean - targets_.label[row]; };
  std::vector<double> predictions;
  for (const double alpha : alphas_) {
    const double h = mean_of([&](size_t row) { return side_weight(error(row), alpha); });
    const double g =
        mean_of([&](size_t row) { return side_weight(error(row), alpha) * error(row); });
    predictions.push_back(h > 0 ? mean - g / h : mean);
  }
  return ascending_margins(std::move(predictions));
}

double ExpectileLoss::total(std::span<const double> margins, Workers workers) const {
  const RowBlock block{margins.data(), rows(), outputs(), rows()};
  return weighed_squares(targets_, alphas_, Link::kAscending, block, workers).sum / 2;
}

// A margin moves its own prediction and all later ones. h leaves out the link's curvature.
void ExpectileLoss::differentiate(const double* margins, GradientPair* pairs,
                                  ThreadPool& pool) const {
  pool.run_ranges(rows(), tuning::kSoftmaxGrain, [&](size_t begin, size_t end, int) {
    std::vector<double> predictions(outputs());
    for (size_t row = begin; row < end; ++row) {
      for (size_t k = 0; k < outputs(); ++k) predictions[k] = margins[k * rows() + row];
      apply_link(Link::kAscending, predictions.data(), outputs());
      GradientPair later{};
      for (size_t k = outputs(); k-- > 0;) {
        const double error = predictions[k] - targets_.label[row];
        const double h = targets_.weight_of(row) * side_weight(error, alphas_[k]);
        later += {h * error, h};
        const double slope = k > 0 ? math::sigmoid(margins[k * rows() + row]).yes : 1;
        pairs[k * rows() + row] = {slope * later.g, slope * slope * later.h};
      }
    }
  });
}

ExpectileMetric::ExpectileMetric(const Spec& spec, Targets targets)
    : Metric(spec, std::move(targets)), alphas_(spec.params.expectile_alpha) {
  check_expectile_targets(targets_, alphas_, name_);
}

double ExpectileMetric::evaluate(RowBlock margins, Workers workers) const {
  require_outputs(margins, alphas_.size());
  return weighed_squares(targets_, alphas_, link_, margins, workers).mean(name_) / alphas_.size();
}

}  // namespace exactgbm
