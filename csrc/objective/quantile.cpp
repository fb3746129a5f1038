#include "objective/quantile.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "tuning/cost_model.h"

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

bool exchanges(const Peers& peers) { return CostModel(1, peers.shards()).exchanges(); }

bool has_interval(double count) { return count >= kStandardErrors * kStandardErrors; }

// The quantile at the upper end of the confidence interval, for `side` 1, or the lower, for -1.
double interval_end(double alpha, double count, double side) {
  return alpha + side * (kStandardErrors * math::sqrt(alpha * (1 - alpha) / count));
}

}  // namespace

QuantileLoss::QuantileLoss(std::string name, Targets targets, const LossParams& params,
                           Formula formula)
    : PointwiseLoss(std::move(name), std::move(targets), params, formula, Domain::kAny),
      all_rows_(rows()) {
  for (size_t row = 0; row < rows(); ++row) {
    if (targets_.weight_of(row) != 0) weights_.include(targets_.weight_of(row));
  }
  for (const Output& output : outputs_) {
    Range& range = label_ranges_.emplace_back();
    for (size_t row = 0; row < rows(); ++row) {
      if (targets_.weight_of(row) != 0) range.include(output.labels[row]);
    }
  }
}

void QuantileLoss::join(Peers& peers) {
  if (std::exchange(has_joined_, true)) return;
  peers.sum({&all_rows_, 1});
  for (const Range other : peers.concatenate(std::vector{weights_})) weights_.include(other);
  const std::vector<Range> all = peers.concatenate(label_ranges_);
  for (size_t i = 0; i < all.size(); ++i) label_ranges_[i % label_ranges_.size()].include(all[i]);
}

QuantileLoss::Extent QuantileLoss::extent_of(std::span<const RowIndex> rows,
                                             std::span<const double> margins) {
  Extent extent{static_cast<double>(rows.size()), {}};
  for (const RowIndex row : rows) extent.margins.include(margins[row]);
  return extent;
}

Residuals QuantileLoss::residuals_of(int output, std::span<const RowIndex> rows,
                                     std::span<const double> margins) const {
  const Output& own = outputs_[output];
  return {targets_, own.labels, is_weighted() ? own.weights : nullptr, rows, margins};
}

double QuantileLoss::best_step(int output, std::span<const RowIndex> rows,
                               std::span<const double> margins) const {
  return residuals_of(output, rows, margins).quantile(outputs_[output].parameter);
}

// (10) is cautious, which suits noise but takes hundreds of rounds to cross a wide gap. The leaf's
// own quantile crosses it at once, but fits noise too. So (10) moves only where it lies outside a
// confidence interval for that quantile.
template <class Quantile>
double QuantileLoss::refitted(const RefittedTree& tree, Extent extent, double count,
                              const Quantile& quantile, double weight) const {
  if (!has_interval(count)) {
    // Even so, no quantile lies beyond all the table's labels.
    const Range& labels = label_ranges_[tree.output];
    const double least = labels.lowest - extent.margins.lowest;
    const double most = labels.highest - extent.margins.highest;
    return math::clamp(weight, math::min(least, most), math::max(least, most));
  }
  const double typical_residual = tree.factor, alpha = outputs_[tree.output].parameter;
  const double bias =
      formula_ == Formula::kPinball ? kSmoothingBias * steady::kPinballWidth * typical_residual : 0;
  // A small leaf of tied labels has no spread, though new rows will.
  const double unseen = typical_residual * (1 - extent.rows / all_rows_);
  for (const double side : {-1.0, 1.0}) {
    // Whether (10) lies past an end of the interval, and by how much.
    const auto excess = [&](double end) { return math::max(side * (weight - end) - bias, 0.0); };
    const double level = interval_end(alpha, count, side);
    const bool bounded = level >= 0 && level <= 1;
    const double likely = bounded ? excess(quantile(level)) : 0;
    if (bounded && likely == 0) continue;
    const double last = quantile(side > 0), well_past_last = last + 2 * (last - quantile(0.5));
    const double certain = excess(well_past_last + side * unseen);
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

void QuantileLoss::refit(const RefittedTree& tree, const RowsOfNode& rows_of,
                         std::span<double> weights, ThreadPool& pool, Peers& peers) const {
  if (exchanges(peers)) return refit_jointly(tree, rows_of, weights, {pool, peers});
  pool.run(weights.size(), [&](size_t node, int) {
    const std::vector<RowIndex> rows = rows_of(node);
    Residuals residuals = residuals_of(tree.output, rows, tree.margins);
    const auto quantile = [&](double alpha) { return residuals.quantile(alpha); };
    weights[node] = refitted(tree, extent_of(rows, tree.margins), residuals.effective_count(),
                             quantile, weights[node]);
  });
}

// Exchanges are slow, so the shards find at once every quantile that `refitted` might ask for.
void QuantileLoss::refit_jointly(const RefittedTree& tree, const RowsOfNode& rows_of,
                                 std::span<double> weights, Workers workers) const {
  const size_t nodes = weights.size();
  std::vector<Residuals> own(nodes);
  std::vector<Extent> extents(nodes);
  workers.pool.run(nodes, [&](size_t node, int) {
    const std::vector<RowIndex> rows = rows_of(node);
    own[node] = residuals_of(tree.output, rows, tree.margins);
    extents[node] = extent_of(rows, tree.margins);
  });
  extents = workers.peers.concatenate(std::move(extents));
  for (size_t i = nodes; i < extents.size(); ++i) {
    extents[i % nodes].rows += extents[i].rows;
    extents[i % nodes].margins.include(extents[i].margins);
  }

  const JointResiduals residuals(std::move(own), is_weighted(), workers);
  std::vector<JointResiduals::Question> questions;
  for (size_t node = 0; node < nodes; ++node) {
    const double count = residuals.effective_count(node), alpha = outputs_[tree.output].parameter;
    if (!has_interval(count)) continue;
    for (const double level :
         {0.0, 0.5, 1.0, interval_end(alpha, count, -1), interval_end(alpha, count, 1)}) {
      if (level >= 0 && level <= 1) questions.push_back({node, level});
    }
  }
  const std::vector<double> values = residuals.quantiles(questions);
  std::vector<std::map<double, double>> answers(nodes);
  for (size_t i = 0; i < values.size(); ++i)
    answers[questions[i].node][questions[i].alpha] = values[i];
  for (size_t node = 0; node < nodes; ++node) {
    const auto quantile = [&](double alpha) { return answers[node].at(alpha); };
    weights[node] =
        refitted(tree, extents[node], residuals.effective_count(node), quantile, weights[node]);
  }
}

double QuantileLoss::intercept(size_t output, Workers workers) const {
  require_weight(math::max(weights_.highest, 0.0), name_);
  std::vector<RowIndex> all(rows());
  std::iota(all.begin(), all.end(), 0);
  const double alpha = outputs_[output].parameter;
  std::vector<Residuals> own(1);
  double start = 0;
  workers.pool.run(1, [&](size_t, int) {
    own[0] = residuals_of(output, all, std::vector<double>(rows()));
    if (!exchanges(workers.peers)) start = own[0].quantile(alpha);
  });
  if (!exchanges(workers.peers)) return start;
  const JointResiduals::Question question{0, alpha};
  return JointResiduals(std::move(own), is_weighted(), workers).quantiles({&question, 1})[0];
}

}  // namespace exactgbm
