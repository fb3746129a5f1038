#include "objective/pointwise_metrics.h"

#include <algorithm>
#include <array>

#include "runtime/errors.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// Predictions are made this many rows at a time, so that they are summed while still in cache.
constexpr size_t kBlockRows = kCondensedTerms;

// Uses up the terms. Condensing them first takes rmse from 3.3 to 1.6 ns a row.
void add_block(double* terms, size_t count, ExactSum& sum) {
  double pieces[kMostPieces];
  const size_t written = row_kernels().condense(terms, count, pieces);
  for (const double term : written ? std::span(pieces, written) : std::span(terms, count))
    sum.add(term);
}

// The weighted mean of terms. fill(first, rows, predictions) turns a block of predictions, with
// outputs kBlockRows apart, into `columns` terms a row, in place.
template <class Fill>
double mean_of_blocks(const std::string& name, const Targets& targets, Link link, RowBlock margins,
                      size_t columns, Workers workers, const Fill& fill) {
  const auto add = [&](size_t begin, size_t end, ExactSum* sums) {
    std::vector<double> values(margins.outputs * kBlockRows);
    for (size_t first = begin; first < end; first += kBlockRows) {
      const size_t rows = std::min(kBlockRows, end - first);
      row_kernels().predictions(link,
                                {margins.margins + first, rows, margins.outputs, margins.stride},
                                values.data(), kBlockRows);
      fill(first, rows, values.data());
      const double* weights = weights_from(targets, first);
      for (size_t k = 0; k < columns; ++k) {
        double* terms = &values[k * kBlockRows];
        for (size_t i = 0; weights && i < rows; ++i) {
          terms[i] = weights[i] == 0 ? 0 : weights[i] * terms[i];
        }
        add_block(terms, rows, sums[0]);
      }
      if (weights) {
        std::copy_n(weights, rows, values.data());
        add_block(values.data(), rows, sums[1]);
      } else {
        sums[1].add(rows);
      }
    }
  };
  const std::vector<double> sums = sum_ranges(2, targets.rows, tuning::kRowGrain, workers, add);
  return WeightedSum{sums[0], sums[1] * columns}.mean(name);
}

std::vector<double> parameters_of(Term term, const Metric::Spec& spec) {
  if (term == Term::kPinball) return spec.params.quantile_alpha;
  if (term == Term::kPseudoHuber) return {spec.params.huber_slope};
  if (term == Term::kError) return {spec.argument.value_or(0.5)};
  if (term != Term::kTweedie) return {0};
  const double power = spec.argument.value_or(spec.params.tweedie_variance_power);
  if (power < 1 || power >= 2)
    refuse("the power in ", spec.name, " must be at least 1 and below 2");
  return {power};
}

}  // namespace

MeanMetric::MeanMetric(const Spec& spec, Targets targets, Term term, Domain domain)
    : Metric(spec, std::move(targets)), term_(term), parameters_(parameters_of(term, spec)) {
  targets_.weigh_rows();
  targets_.check_labels(domain, name_);
  if (parameters_.empty()) refuse(name_, " needs quantile_alpha");
  if (parameters_.size() > 1) {
    targets_.require_one_column(name_ + " with several quantiles");
  } else {
    parameters_.resize(targets_.columns, double{parameters_[0]});
  }
}

double MeanMetric::evaluate(RowBlock margins, Workers workers) const {
  require_outputs(margins, parameters_.size());
  const auto fill = [&](size_t first, size_t rows, double* values) {
    for (size_t k = 0; k < margins.outputs; ++k) {
      as_doubles(targets_.column(k % targets_.columns).from(first), 0, rows,
                 [&](size_t row, size_t count, const double* labels) {
                   row_kernels().terms(term_, parameters_[k], labels, count,
                                       values + k * kBlockRows + row);
                 });
    }
  };
  const double mean =
      mean_of_blocks(name_, targets_, link_, margins, margins.outputs, workers, fill);
  return term_ == Term::kSquared || term_ == Term::kSquaredLog ? math::sqrt(mean) : mean;
}

ClassMetric::ClassMetric(const Spec& spec, Targets targets, Term term)
    : Metric(spec, std::move(targets)), term_(term), classes_(spec.params.num_class) {
  if (spec.params.num_class < 2) {
    refuse(name_, " needs a num_class of at least 2; for a binary objective use logloss or error");
  }
  targets_.weigh_rows();
  targets_.require_one_column(name_);
  targets_.check_labels(Domain::kClass, name_, classes_);
}

double ClassMetric::evaluate(RowBlock margins, Workers workers) const {
  require_outputs(margins, classes_);
  const auto label = [&](size_t row) { return static_cast<size_t>(targets_.label[row]); };
  const auto errors = [&](size_t first, size_t rows, double* values) {
    std::array<double, kBlockRows> best{};  // the first class with the top margin
    for (size_t k = 1; k < classes_; ++k) {
      const double* margin = values + k * kBlockRows;
      const double index = k;
      for (size_t i = 0; i < rows; ++i) {
        best[i] = math::max(best[i], margin[i] > values[i] ? index : 0.0);
        values[i] = math::max(values[i], margin[i]);
      }
    }
    for (size_t i = 0; i < rows; ++i) values[i] = best[i] != targets_.label[first + i];
  };
  if (term_ == Term::kError) {
    return mean_of_blocks(name_, targets_, Link::kIdentity, margins, 1, workers, errors);
  }
  std::array<double, kBlockRows> ones;
  ones.fill(1);
  const auto log_losses = [&](size_t first, size_t rows, double* values) {
    for (size_t i = 0; i < rows; ++i) values[i] = values[label(first + i) * kBlockRows + i];
    row_kernels().terms(Term::kLogLoss, 0, ones.data(), rows, values);
  };
  return mean_of_blocks(name_, targets_, link_, margins, 1, workers, log_losses);
}

}  // namespace exactgbm
