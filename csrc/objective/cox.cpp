#include "objective/cox.h"

#include <algorithm>

#include "objective/pacer.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// A margin counts as at most this far below the largest, so that no risk set's sum underflows.
constexpr double kWidestGap = 600;
// Times that the features order perfectly have their best margins at infinity. Beyond this one a
// margin is pulled back, which keeps the gaps within kWidestGap and e^m far from overflow.
constexpr double kFarthestMargin = 200;

// Rows with one time come in any order. Two terms commute, and more are summed exactly.
double sum_of_ties(const double* terms, size_t count) {
  if (count <= 2) return count == 1 ? terms[0] : terms[0] + terms[1];
  ExactSum sum;
  for (size_t i = 0; i < count; ++i) sum.add(terms[i]);
  return sum.value();
}

}  // namespace

CoxLoss::CoxLoss(std::string name, Targets targets, const LossParams&)
    : Loss(std::move(name), std::move(targets)) {
  targets_.weigh_rows();
  targets_.require_one_column(name_);
  targets_.check_labels(Domain::kAny, name_);
  const auto time = [&](RowIndex row) { return math::abs(targets_.label[row]); };
  Pacer pacer;
  for (RowIndex row = 0; row < rows(); ++row) {
    if (targets_.weight_of(row) != 0) order_.push_back(row);
  }
  std::ranges::sort(order_, pacer.paced(std::less{}), time);
  std::vector<double> events;
  for (const RowIndex row : order_) pacer.step(), events.push_back(event_weight(row));
  for (RowIndex begin = 0, end = 0; begin < order_.size(); begin = end) {
    while (end < order_.size() && time(order_[end]) == time(order_[begin])) pacer.step(), ++end;
    times_.push_back({begin, end, sum_of_ties(&events[begin], end - begin)});
    event_weight_ += times_.back().events;
  }
}

double CoxLoss::event_weight(RowIndex row) const {
  return targets_.label[row] > 0 ? targets_.weight_of(row) : 0;
}

// The loss ignores a shift of all margins.
std::vector<double> CoxLoss::intercepts(Workers) const {
  require_weight(order_.size(), name_);
  return {0};
}

CoxLoss::Risks CoxLoss::risks(const double* margins, ThreadPool& pool) const {
  Risks risks{-math::kInfinity, std::vector<double>(order_.size()),
              std::vector<double>(times_.size())};
  for (size_t row = 0; row < rows(); ++row) {
    if (targets_.weight_of(row) != 0) risks.top = math::max(risks.top, margins[row]);
  }
  pool.run_ranges(order_.size(), tuning::kRowGrain, [&](size_t begin, size_t end, int) {
    double* own = risks.own.data();
    for (size_t i = begin; i < end; ++i) {
      own[i] = math::max(margins[order_[i]] - risks.top, -kWidestGap);
    }
    row_kernels().predictions(Link::kExp, {own + begin, end - begin, 1, 0}, own + begin, 0);
    for (size_t i = begin; i < end; ++i) {
      own[i] = math::max(own[i] * targets_.weight_of(order_[i]), 0x1p-1022);
    }
  });
  pool.run(1, [&](size_t, int) {
    Pacer pacer;
    double sum = 0;
    for (size_t t = times_.size(); t-- > 0;) {
      pacer.step(times_[t].end - times_[t].begin);
      sum += sum_of_ties(&risks.own[times_[t].begin], times_[t].end - times_[t].begin);
      risks.sets[t] = sum;
    }
  });
  return risks;
}

// A row of risk r has g = r Σ d/D - its event and h = r Σ d/D - r² Σ d/D², summed over the times up
// to its own, with d their events. The sums are kept in units of the current D, where they cannot
// overflow.
void CoxLoss::differentiate(const double* margins, GradientPair* pairs, ThreadPool& pool) const {
  if (order_.size() < rows()) std::fill_n(pairs, rows(), GradientPair{});
  const Risks risk = risks(margins, pool);
  pool.run(1, [&](size_t, int) {
    Pacer pacer;
    double linear = 0, quadratic = 0;
    for (size_t t = 0; t < times_.size(); ++t) {
      const double shrink = t == 0 ? 1 : risk.sets[t] / risk.sets[t - 1];
      linear = linear * shrink + times_[t].events;
      quadratic = quadratic * (shrink * shrink) + times_[t].events;
      for (RowIndex i = times_[t].begin; i < times_[t].end; ++i) {
        pacer.step();
        const double share = risk.own[i] / risk.sets[t];
        pairs[order_[i]] = {share * linear - event_weight(order_[i]),
                            math::max(share * (linear - share * quadratic), 0.0)};
      }
    }
  });
}

// l'' vanishes for a row that fills its risk set, and for an event that the model thought
// impossible, while g does not.
std::vector<double> CoxLoss::steady(const double* margins, GradientPair* pairs, Workers workers) {
  differentiate(margins, pairs, workers.pool);
  workers.pool.run_ranges(rows(), tuning::kRowGrain, [&](size_t begin, size_t end, int) {
    for (size_t row = begin; row < end; ++row) {
      const double weight = targets_.weight_of(row), margin = margins[row];
      GradientPair& pair = pairs[row];
      pair.h = math::max(pair.h, steady::kLeastShare * math::abs(pair.g));
      const double excess = margin - math::clamp(margin, -kFarthestMargin, kFarthestMargin);
      if (excess != 0 && weight != 0) pair += {weight * excess, weight};
    }
  });
  return {1};
}

double CoxLoss::total(std::span<const double> margins, Workers workers) const {
  const Risks risk = risks(margins.data(), workers.pool);
  const auto add = [&](size_t begin, size_t end, ExactSum* sum) {
    Pacer pacer;
    for (size_t t = begin; t < end; ++t) {
      if (times_[t].events == 0) continue;
      const double log_set = math::log(risk.sets[t]);
      for (RowIndex i = times_[t].begin; i < times_[t].end; ++i) {
        pacer.step();
        const double margin = math::max(margins[order_[i]] - risk.top, -kWidestGap);
        sum->add(event_weight(order_[i]) * (log_set - margin));
      }
    }
  };
  return sum_ranges(1, times_.size(), tuning::kRowGrain, workers, add)[0];
}

CoxMetric::CoxMetric(const Spec& spec, Targets targets)
    : Metric(spec, targets), loss_(spec.name, std::move(targets), spec.params) {}

double CoxMetric::evaluate(RowBlock margins, Workers workers) const {
  refuse_shards(workers.peers, name_);
  require_outputs(margins, 1);
  return loss_.total({margins.margins, margins.rows}, workers) / loss_.event_weight();
}

}  // namespace exactgbm
