#include "objective/queries.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "objective/elementary.h"
#include "runtime/errors.h"

namespace exactgbm {

void rank_query(const Targets& targets, size_t query, const double* margins, Ties ties,
                std::vector<RankedRow>& ranked) {
  ranked.clear();
  const size_t end = targets.group_starts[query + 1];
  for (size_t row = targets.group_starts[query]; row < end; ++row) {
    if (margins[row] != margins[row])
      refuse("the margin of row ", targets.row_name(row), " is NaN");
    ranked.push_back({margins[row], targets.label[row], row});
  }
  const auto above = [ties](const RankedRow& a, const RankedRow& b) {
    if (a.margin != b.margin) return a.margin > b.margin;
    return ties == Ties::kByRow ? a.row < b.row : a.label < b.label;
  };
  Pacer pacer;
  std::ranges::sort(ranked, pacer.paced(above));
}

void check_ranking_targets(Targets& targets, Ranking ranking, const std::string& user,
                           bool exponential_gain) {
  targets.weigh_queries(user);
  targets.require_one_column(user);
  const Domain graded = exponential_gain ? Domain::kGrade : Domain::kNonNegative;
  const Domain ordered = ranking == Ranking::kNdcg ? graded : Domain::kBinary;
  targets.check_labels(ranking == Ranking::kPairwise ? Domain::kAny : ordered, user);
}

bool counts(const Targets& targets, size_t query) {
  return targets.weight_of(query) != 0 &&
         targets.group_starts[query] < targets.group_starts[query + 1];
}

void require_whole_queries(const Targets& targets, Peers& peers, const std::string& user) {
  double loose_rows = targets.ungrouped ? targets.rows : 0;
  peers.sum({&loose_rows, 1});
  if (loose_rows > 0)
    peers.require_alone(user, " needs query groups when it runs on several workers");
}

double Dcg::gain(size_t query, double label) const {
  const auto [lowest, highest] = ranges_[query];
  if (!is_exponential_) return label - lowest;
  if (lowest == 0 && highest <= kTopGrade && label == std::floor(label)) return gain(label);
  const double shift = highest - lowest > kTopGrade ? highest : lowest;
  const auto power = [&](double y) { return math::exp((y - shift) * math::kLn2); };
  return power(label) - power(lowest);
}

Dcg::Dcg(const Targets& targets, size_t cutoff, bool exponential_gain)
    : is_exponential_(exponential_gain), ideals_(targets.queries()), ranges_(targets.queries()) {
  Pacer pacer;
  std::vector<double> best;
  for (size_t query = 0; query < targets.queries(); ++query) {
    if (!counts(targets, query)) continue;
    best = targets.label.copy(targets.group_starts[query], targets.group_starts[query + 1]);
    std::ranges::sort(best, pacer.paced(std::greater{}));
    ranges_[query] = {math::min(best.back(), 0.0), best.front()};
    while (discounts_.size() < best.size()) {
      pacer.step();
      discounts_.push_back(math::kLn2 / math::log(discounts_.size() + 2.0));
    }
    for (size_t i = 0; i < std::min(cutoff, best.size()); ++i) {
      ideals_[query] += gain(query, best[i]) * discount(i);
    }
  }
}

}  // namespace exactgbm
