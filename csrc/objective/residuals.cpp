#include "objective/residuals.h"

#include <algorithm>
#include <functional>

#include "objective/elementary.h"
#include "objective/joint_selection.h"

namespace exactgbm {
namespace {

// Between which of `count` sorted values a quantile lies, from 0.
double rank_of(double alpha, double count) {
  return math::clamp(alpha * (count + 1) - 1, 0, count - 1);
}

double plain_quantile(std::span<double> values, double alpha, Pacer& pacer) {
  const double position = rank_of(alpha, values.size());
  const auto below = values.begin() + static_cast<ptrdiff_t>(position);
  std::ranges::nth_element(values, below, pacer.paced(std::less{}));
  const double fraction = position - (below - values.begin());
  if (fraction == 0) return *below;
  return *below + fraction * (*std::min_element(below + 1, values.end()) - *below);
}

// The selection halves the range each time, and its sums are exact, so the order of ties cannot
// matter.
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

double largest_weight(std::span<const Residual> residuals) {
  double largest = 0;
  for (const Residual& residual : residuals) largest = math::max(largest, residual.weight);
  return largest;
}

void add_shares(std::span<const Residual> residuals, double largest, ExactSum& sum,
                ExactSum& squares) {
  for (const Residual& residual : residuals) {
    const double share = residual.weight / largest;
    sum.add(share);
    squares.add(share * share);
  }
}

}  // namespace

Residuals::Residuals(const Targets& targets, Values labels, const double* weights,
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

double Residuals::effective_count() const {
  if (weighted_.empty()) return plain_.size();
  ExactSum sum, squares;
  add_shares(weighted_, largest_weight(weighted_), sum, squares);
  return sum.value() * sum.value() / squares.value();
}

double Residuals::quantile(double alpha) {
  if (!plain_.empty()) return plain_quantile(plain_, alpha, pacer_);
  return weighted_.empty() ? 0 : weighted_quantile(weighted_, alpha, pacer_);
}

JointResiduals::JointResiduals(std::vector<Residuals> nodes, bool weighted, Workers workers)
    : nodes_(std::move(nodes)), weighted_(weighted), workers_(workers) {
  workers.pool.run(nodes_.size(), [&](size_t node, int) {
    Residuals& own = nodes_[node];
    std::ranges::sort(own.plain_, own.pacer_.paced(std::less{}));
    std::ranges::sort(own.weighted_, own.pacer_.paced(std::less{}), &Residual::value);
  });
  if (weighted) {
    weigh();
    return;
  }
  for (const Residuals& own : nodes_) totals_.push_back(own.plain_.size());
  workers.peers.sum(totals_);
  effective_counts_ = totals_;
}

void JointResiduals::weigh() {
  const size_t count = nodes_.size();
  std::vector<double> largest;
  for (const Residuals& own : nodes_) largest.push_back(largest_weight(own.weighted_));
  largest = workers_.peers.concatenate(std::move(largest));
  for (size_t i = count; i < largest.size(); ++i) {
    largest[i % count] = math::max(largest[i % count], largest[i]);
  }
  std::vector<ExactSum> sums(3 * count);
  workers_.pool.run(count, [&](size_t node, int) {
    for (const Residual& residual : nodes_[node].weighted_) sums[3 * node].add(residual.weight);
    add_shares(nodes_[node].weighted_, largest[node], sums[3 * node + 1], sums[3 * node + 2]);
  });
  const std::vector<double> all = totals(std::move(sums), workers_.peers);
  for (const double* own = all.data(); own < all.data() + all.size(); own += 3) {
    totals_.push_back(own[0]);
    effective_counts_.push_back(own[0] > 0 ? own[1] * own[1] / own[2] : 0);
  }
}

std::vector<double> JointResiduals::quantiles(std::span<const Question> questions) const {
  if (weighted_) {
    std::vector<Selection<Residual>> selections;
    for (const auto [node, alpha] : questions) {
      selections.push_back({nodes_[node].weighted_, alpha * totals_[node]});
    }
    return select_jointly<Residual>(selections, workers_);
  }
  std::vector<Selection<double>> selections;
  std::vector<double> fractions;
  for (const auto [node, alpha] : questions) {
    const double position = totals_[node] > 0 ? rank_of(alpha, totals_[node]) : 0;
    const double below = static_cast<double>(static_cast<int64_t>(position));
    fractions.push_back(position - below);
    selections.push_back({nodes_[node].plain_, below + 1});
    if (fractions.back() > 0) selections.push_back({nodes_[node].plain_, below + 2});
  }
  const std::vector<double> values = select_jointly<double>(selections, workers_);
  std::vector<double> results;
  for (size_t next = 0; const double fraction : fractions) {
    const double below = values[next++];
    results.push_back(fraction > 0 ? below + fraction * (values[next++] - below) : below);
  }
  return results;
}

}  // namespace exactgbm
