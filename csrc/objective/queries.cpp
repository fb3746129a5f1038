#include "objective/queries.h"

#include <algorithm>
#include <functional>

#include "objective/elementary.h"
#include "runtime/errors.h"

namespace exactgbm {

void rank_query(const Targets& targets, size_t query, const double* margins,
                std::vector<RankedRow>& ranked) {
  ranked.clear();
  const size_t end = targets.group_starts[query + 1];
  for (size_t row = targets.group_starts[query]; row < end; ++row) {
    if (margins[row] != margins[row])
      refuse("the margin of row ", targets.row_name(row), " is NaN");
    ranked.push_back({margins[row], targets.label[row], row});
  }
  std::ranges::sort(ranked, [](const RankedRow& a, const RankedRow& b) {
    return a.margin != b.margin ? a.margin > b.margin : a.row < b.row;
  });
}

void check_ranking_targets(Targets& targets, Ranking ranking, const std::string& user) {
  targets.weigh_queries(user);
  targets.require_one_column(user);
  const Domain ordered = ranking == Ranking::kNdcg ? Domain::kGrade : Domain::kBinary;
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

Dcg::Dcg(const Targets& targets, size_t cutoff) : ideals_(targets.queries()) {
  std::vector<double> best;
  for (size_t query = 0; query < targets.queries(); ++query) {
    if (!counts(targets, query)) continue;
    best.assign(targets.label.begin() + targets.group_starts[query],
                targets.label.begin() + targets.group_starts[query + 1]);
    std::ranges::sort(best, std::greater{});
    while (discounts_.size() < best.size()) {
      discounts_.push_back(math::kLn2 / math::log(discounts_.size() + 2.0));
    }
    for (size_t i = 0; i < std::min(cutoff, best.size()); ++i) {
      ideals_[query] += gain(best[i]) * discount(i);
    }
  }
}

}  // namespace exactgbm
