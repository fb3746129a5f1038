#include "objective/auc.h"

#include <algorithm>

#include "objective/queries.h"
#include "runtime/errors.h"
#include "runtime/merged_list.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// A row's score, and the weight that it gives to the positives and to the negatives.
struct Point {
  double score, positive, negative;
};

// Points that tie in this order are identical, so plain sums along it ignore the order of the rows.
constexpr auto kHigher = [](const Point& a, const Point& b) {
  if (a.score != b.score) return a.score > b.score;
  return a.positive != b.positive ? a.positive < b.positive : a.negative < b.negative;
};

// Halves every part about its median until each thread has one, then sorts the parts.
void sort_in_parallel(std::vector<Point>& points, ThreadPool& pool) {
  size_t parts = 1;
  const auto edge = [&](size_t index, size_t of) {
    return points.begin() + points.size() * index / of;
  };
  for (; parts < static_cast<size_t>(pool.threads()) && points.size() / parts > tuning::kRowGrain;
       parts *= 2) {
    pool.run(parts, [&](size_t part, int) {
      Pacer pacer;
      std::nth_element(edge(part, parts), edge(2 * part + 1, 2 * parts), edge(part + 1, parts),
                       pacer.paced(kHigher));
    });
  }
  pool.run(parts, [&](size_t part, int) {
    Pacer pacer;
    std::sort(edge(part, parts), edge(part + 1, parts), pacer.paced(kHigher));
  });
}

// The integral of precision over true positives, while `step` is added evenly to those `before`.
double precision_integral(Point before, Point step) {
  const double seen = before.positive + before.negative, added = step.positive + step.negative;
  const double rate = step.positive / added;
  if (seen == 0) return rate * step.positive;
  return rate * (step.positive + (before.positive - rate * seen) * math::log1p(added / seen));
}

struct Area {
  double value;  // NaN unless both kinds of row occur
  double positives;
};

// Follows a curve through its points, from the highest score down.
class Integrator {
 public:
  explicit Integrator(Curve curve) : curve_(curve) {}

  void add(std::span<const Point> points) {
    Pacer pacer;
    for (const Point& point : points) {
      pacer.step();
      if (point.score != step_.score) take_step();
      step_ = {point.score, step_.positive + point.positive, step_.negative + point.negative};
    }
    count_ += points.size();
  }

  size_t count() const { return count_; }

  Area finish() {
    take_step();
    if (before_.positive == 0 || before_.negative == 0) return {math::kNaN, before_.positive};
    const double width = curve_ == Curve::kRoc ? before_.negative : 1;
    return {area_ / before_.positive / width, before_.positive};
  }

 private:
  void take_step() {
    if (curve_ == Curve::kRoc) {
      area_ += step_.negative * (before_.positive + step_.positive / 2);
    } else if (step_.positive > 0) {
      area_ += precision_integral(before_, step_);
    }
    before_ = {0, before_.positive + step_.positive, before_.negative + step_.negative};
    step_ = {};
  }

  Curve curve_;
  Point before_{}, step_{};  // the second adds up the points that share the latest score
  double area_ = 0;
  size_t count_ = 0;
};

}  // namespace

AucMetric::AucMetric(const Spec& spec, Targets targets, Curve curve)
    : Metric(spec, std::move(targets)),
      curve_(curve),
      classes_(spec.params.num_class > 1 ? spec.params.num_class : 0) {
  const bool by_query = classes_ == 0 && !targets_.group_starts.empty();
  by_query ? targets_.weigh_queries(name_) : targets_.weigh_rows();
  if (by_query || classes_ > 0) targets_.require_one_column(name_);
  targets_.check_labels(classes_ > 0 ? Domain::kClass : Domain::kUnit, name_, classes_);
}

double AucMetric::mean_over_queries(const double* scores, Workers workers) const {
  const auto of_query = [&](size_t query, std::vector<RankedRow>& ranked) {
    rank_query(targets_, query, scores, Ties::kByLabel, ranked);
    std::vector<Point> points;
    for (const RankedRow& row : ranked) points.push_back({row.margin, row.label, 1 - row.label});
    Integrator integrator(curve_);
    integrator.add(points);
    return integrator.finish().value;
  };
  const WeightedSum areas = sum_over_queries(targets_, workers, of_query);
  return areas.sum / areas.weight;
}

double AucMetric::evaluate(RowBlock margins, Workers workers) const {
  require_outputs(margins, classes_ > 0 ? classes_ : targets_.columns);
  std::vector<double> scores(margins.outputs * rows());
  row_kernels().predictions(link_, margins, scores.data(), rows());
  if (targets_.weights_by_query) return mean_over_queries(scores.data(), workers);

  double sum = 0, shares = 0;
  std::vector<Point> points;
  points.reserve(rows());
  for (size_t k = 0; k < margins.outputs; ++k) {
    points.clear();
    for (size_t row = 0; row < rows(); ++row) {
      const double weight = targets_.weight_of(row), score = scores[k * rows() + row];
      if (weight == 0) continue;
      if (score != score) refuse("the prediction for row ", targets_.row_name(row), " is NaN");
      const double label = classes_ > 0 ? targets_.label[row] == k : targets_.column(k)[row];
      points.push_back({score, weight * label, weight * (1 - label)});
    }
    sort_in_parallel(points, workers.pool);
    Integrator integrator(curve_);
    visit_merged<Point>(points, workers.peers, kHigher, [&](std::span<const Point> piece) {
      workers.pool.run(1, [&](size_t, int) { integrator.add(piece); });
    });
    require_weight(integrator.count(), name_);
    const Area area = integrator.finish();
    const double share = classes_ > 0 ? area.positives : 1;
    if (share > 0) sum += share * area.value, shares += share;
  }
  return sum / shares;
}

}  // namespace exactgbm
