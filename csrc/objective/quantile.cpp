#include "objective/quantile.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "objective/pacer.h"

namespace exactgbm {
namespace {

// Standard errors in a leaf's confidence interval. The search picks the leaves that stand out most,
// so fewer would take noise for signal.
constexpr double kStandardErrors = 2.5;
// Smoothing moves the best step by about this many of its widths.
constexpr double kSmoothingBias = 2;
// Up to the usual eta, a round takes a leaf at most this part of the way to an end of its interval,
// times the share of rows beyond the quantile there. At the full pace, the held-out loss of the 0.9
// quantile of diamond prices was 7% higher.
constexpr double kPacePerTail = 0.9, kUsualEta = 0.3;

struct Residual {
  double value, weight;
};

// Interpolates at rank alpha (n + 1): NumPy's "weibull".
double plain_quantile(std::span<double> values, double alpha, Pacer& pacer) {
  const double count = values.size();
  const double position = math::clamp(alpha * (count + 1) - 1, 0, count - 1);
  const auto below = values.begin() + static_cast<ptrdiff_t>(position);
  std::ranges::nth_element(values, below, pacer.paced(std::less{}));
  const double fraction = position - (below - values.begin());
  if (fraction == 0) return *below;
  return *below + fraction * (*std::min_element(below + 1, values.end()) - *below);
}

// The least value with a share alpha of the weight at or below it: NumPy's "inverted_cdf". The
// selection halves the range each time, and its sums are exact, so the order of ties cannot matter.
double weighted_quantile(std::span<Residual> residuals, double alpha, Pacer& pacer) {
  ExactSum total, surplus;
  for (const Residual& residual : residuals) total.add(residual.weight);
  surplus.add(-alpha * total.value());
  const auto lower = [](const Residual& a, const Residual& b) { return a.value < b.value; };
  auto first = residuals.begin(), last = residuals.end();
  while (last - first > 1) {
    const auto middle = first + (last - first) / 2;
    std::ranges::nth_element(first, middle, last, pacer.paced(lower));
    ExactSum with_lower_half = surplus;
    for (auto at = first; at < middle; ++at) with_lower_half.add(at->weight);
    if (with_lower_half.value() >= 0) {
      last = middle;
    } else {
      first = middle;
      surplus = with_lower_half;
    }
  }
  return first->value;
}

// The residuals y - m of those of some rows that have weight.
class Residuals {
 public:
  // Null `weights` are all equal, zeros aside.
  Residuals(const Targets& targets, const double* labels, const double* weights,
            std::span<const RowIndex> rows, std::span<const double> margins) {
    weights ? weighted_.reserve(rows.size()) : plain_.reserve(rows.size());
    for (const RowIndex row : rows) {
      pacer_.step();
      if (targets.weight_of(row) == 0) continue;
      // Adding 0 turns -0 into 0; otherwise the order of the rows would choose between them.
      const double residual = labels[row] - margins[row] + 0.0;
      weights ? weighted_.push_back({residual, weights[row]}) : plain_.push_back(residual);
    }
  }

  // The number of equal rows that would tell as much: Kish's (Σw)² / Σw².
  double effective_count() const {
    if (weighted_.empty()) return plain_.size();
    const double largest = std::ranges::max(weighted_, {}, &Residual::weight).weight;
    ExactSum sum, squares;
    for (const Residual& residual : weighted_) {
      const double share = residual.weight / largest;
      sum.add(share);
      squares.add(share * share);
    }
    return sum.value() * sum.value() / squares.value();
  }

  double quantile(double alpha) {
    if (!plain_.empty()) return plain_quantile(plain_, alpha, pacer_);
    return weighted_.empty() ? 0 : weighted_quantile(weighted_, alpha, pacer_);
  }

  // A point well past the highest residual, for `side` 1, or the lowest, for -1.
  double beyond(double side) {
    const double last = quantile(side > 0);
    return last + 2 * (last - quantile(0.5));
  }

 private:
  std::vector<double> plain_;
  std::vector<Residual> weighted_;
  Pacer pacer_;
};

}  // namespace

QuantileLoss::QuantileLoss(std::string name, Targets targets, const LossParams& params,
                           Formula formula)
    : PointwiseLoss(std::move(name), std::move(targets), params, formula, Domain::kAny) {
  double previous = 0;
  for (const double weight : targets_.weight) {
    if (weight == 0) continue;
    equal_weights_ &= previous == 0 || weight == previous;
    previous = weight;
  }
  for (const Output& output : outputs_) {
    Range& range = label_ranges_.emplace_back();
    for (size_t row = 0; row < rows(); ++row) {
      if (targets_.weight_of(row) != 0) range.include(output.labels[row]);
    }
  }
}

// Too few rows for a confidence interval still have no quantile beyond all the table's labels.
double QuantileLoss::within_labels(const RefittedTree& tree, std::span<const RowIndex> rows,
                                   double weight) const {
  Range margins;
  for (const RowIndex row : rows) margins.include(tree.margins[row]);
  const Range& labels = label_ranges_[tree.output];
  const double least = labels.lowest - margins.lowest, most = labels.highest - margins.highest;
  return math::clamp(weight, math::min(least, most), math::max(least, most));
}

double QuantileLoss::best_step(int output, std::span<const RowIndex> rows,
                               std::span<const double> margins) const {
  const Output& own = outputs_[output];
  return Residuals(targets_, own.labels, equal_weights_ ? nullptr : own.weights, rows, margins)
      .quantile(own.parameter);
}

// (10) is cautious, which suits noise but takes hundreds of rounds to cross a wide gap. The leaf's
// own quantile crosses it at once, but fits noise too. So (10) moves only where it lies outside a
// confidence interval for that quantile.
double QuantileLoss::refit(const RefittedTree& tree, std::span<const RowIndex> rows,
                           double weight) const {
  const Output& own = outputs_[tree.output];
  Residuals residuals(targets_, own.labels, equal_weights_ ? nullptr : own.weights, rows,
                      tree.margins);
  const double typical_residual = tree.factor;
  const double count = residuals.effective_count(), alpha = own.parameter;
  if (count < kStandardErrors * kStandardErrors) return within_labels(tree, rows, weight);
  const double error = kStandardErrors * math::sqrt(alpha * (1 - alpha) / count);
  const double bias =
      formula_ == Formula::kPinball ? kSmoothingBias * steady::kPinballWidth * typical_residual : 0;
  // A small leaf of tied labels has no spread, though new rows will.
  const double unseen =
      typical_residual * (1 - static_cast<double>(rows.size()) / tree.margins.size());
  for (const double side : {-1.0, 1.0}) {
    // Whether (10) lies past an end of the interval, and by how much.
    const auto excess = [&](double end) { return math::max(side * (weight - end) - bias, 0.0); };
    const double level = alpha + side * error;
    const bool bounded = level >= 0 && level <= 1;
    const double likely = bounded ? excess(residuals.quantile(level)) : 0;
    if (bounded && likely == 0) continue;
    const double certain = excess(residuals.beyond(side) + side * unseen);
    // Errors on one side of an outer quantile cost more, and a leaf that is moved that way takes
    // some of its rows too far. So it goes only a part of the way, unless eta sees to that.
    const double tail = side > 0 ? 1 - alpha : alpha;
    const double share =
        math::min(kPacePerTail * tail / math::clamp(tree.eta, 1e-9, kUsualEta), 1.0);
    const double move = math::max(share * likely, certain);
    if (move > 0) return weight - side * move;
  }
  return weight;
}

double QuantileLoss::intercept(size_t output, Workers workers) const {
  require_weight(targets_.weight.empty() ? rows() : std::ranges::max(targets_.weight), name_);
  std::vector<RowIndex> all(rows());
  std::iota(all.begin(), all.end(), 0);
  double start = 0;
  workers.pool.run(
      1, [&](size_t, int) { start = best_step(output, all, std::vector<double>(rows())); });
  return start;
}

}  // namespace exactgbm
