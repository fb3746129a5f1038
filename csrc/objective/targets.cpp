#include "objective/targets.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "runtime/errors.h"

namespace exactgbm {
namespace {

bool allows(Domain domain, double y, size_t classes) {
  if (!std::isfinite(y)) return false;
  // clang-format off
  switch (domain) {
    case Domain::kAny: return true;
    case Domain::kAboveMinusOne: return y > -1;
    case Domain::kNonNegative: return y >= 0;
    case Domain::kPositive: return y > 0;
    case Domain::kUnit: return y >= 0 && y <= 1;
    case Domain::kBinary: return y == 0 || y == 1;
    case Domain::kGrade: return y >= 0 && y <= kTopGrade && y == std::floor(y);
    case Domain::kClass: return y >= 0 && y < static_cast<double>(classes) && y == std::floor(y);
  }
  // clang-format on
  return false;
}

std::string describe(Domain domain, size_t classes) {
  // clang-format off
  switch (domain) {
    case Domain::kAny: return "finite labels";
    case Domain::kAboveMinusOne: return "finite labels above -1";
    case Domain::kNonNegative: return "finite labels of at least 0";
    case Domain::kPositive: return "finite labels above 0";
    case Domain::kUnit: return "labels from 0 to 1";
    case Domain::kBinary: return "labels that are 0 or 1";
    case Domain::kGrade: return "integer labels from 0 to 31 (rank:pairwise takes any, as does ndcg_exp_gain=False)";
    case Domain::kClass: break;
  }
  // clang-format on
  return "integer labels from 0 to num_class - 1 = " + std::to_string(classes - 1);
}

bool weighs_nothing(const Targets& targets, size_t row) {
  if (!targets.weights_by_query) return targets.weight_of(row) == 0;
  const auto& starts = targets.group_starts;
  const auto next = std::ranges::upper_bound(starts, static_cast<int64_t>(row));
  return targets.weight_of(next - starts.begin() - 1) == 0;
}

void require_positive(const char* name, double value) {
  if (!(value > 0 && std::isfinite(value))) refuse(name, " must be above 0, got ", value);
}

}  // namespace

void Targets::check_shapes() const {
  if (label.size() != columns * rows) {
    refuse("expected ", rows, " labels, got ", label.size() / std::max<size_t>(columns, 1));
  }
  for (const size_t size : {lower.size(), upper.size(), row_names.size()}) {
    if (size != 0 && size != rows)
      refuse("expected one value for each of ", rows, " rows, got ", size);
  }
  if (!group_starts.empty() &&
      (group_starts.front() != 0 || !std::ranges::is_sorted(group_starts) ||
       group_starts.back() != static_cast<int64_t>(rows))) {
    refuse("the query groups must cover the ", rows, " rows in order");
  }
  if (!weight.empty() && weight.size() != rows && weight.size() != queries()) {
    refuse("got ", weight.size(), " weights for ", rows, " rows and ", queries(), " query groups");
  }
  for (size_t i = 0; i < weight.size(); ++i) {
    if (weight[i] >= 0 && std::isfinite(weight[i])) continue;
    const bool by_row = weight.size() == rows;
    refuse("weights must be finite and not negative, but ", by_row ? "row " : "query group ",
           by_row ? row_name(i) : static_cast<int64_t>(i), " has ", weight[i]);
  }
}

void Targets::weigh_rows() {
  if (weight.empty() || weight.size() == rows) return;
  std::vector<double> by_row;
  for (size_t query = 0; query < queries(); ++query) {
    by_row.resize(group_starts[query + 1], weight[query]);
  }
  weight = std::move(by_row);
}

void Targets::weigh_queries(const std::string& user) {
  ungrouped = group_starts.empty();
  if (ungrouped) group_starts = {0, static_cast<int64_t>(rows)};
  if (!weight.empty() && weight.size() != queries()) {
    refuse(user, " takes one weight for each query group: expected ", queries(), ", got ",
           weight.size());
  }
  weights_by_query = true;
}

void Targets::check_labels(Domain domain, const std::string& user, size_t classes) {
  if (columns == 0) refuse(user, " needs labels, but the data has none");
  std::vector<double> mended;
  for (size_t index = 0; index < columns; ++index) {
    for (size_t row = 0; row < rows; ++row) {
      const double y = label[index * rows + row];
      if (allows(domain, y, classes)) continue;
      if (weighs_nothing(*this, row)) {
        if (mended.empty()) mended = label.copy(0, label.size());
        mended[index * rows + row] = 1;
        continue;
      }
      refuse(user, " needs ", describe(domain, classes), ", but row ", row_name(row), " has ",
             std::setprecision(15), y,
             columns > 1 ? " in label column " + std::to_string(index) : "");
    }
  }
  if (!mended.empty()) label = std::move(mended);
}

void Targets::check_intervals(const std::string& user) const {
  if (lower.size() != rows || upper.size() != rows) {
    refuse(user, " needs label_lower_bound and label_upper_bound");
  }
  for (size_t row = 0; row < rows; ++row) {
    const double from = lower[row] == -INFINITY ? 0 : lower[row], to = upper[row];
    if ((from >= 0 && from < INFINITY && from <= to && to > 0) || weighs_nothing(*this, row))
      continue;
    refuse(user, " needs 0 <= label_lower_bound <= label_upper_bound, the first finite and the ",
           "second above 0, but row ", row_name(row), " has ", lower[row], " and ", to);
  }
}

void Targets::require_one_column(const std::string& user) const {
  if (columns > 1) refuse(user, " takes one column of labels, got ", columns);
}

void LossParams::check() const {
  require_positive("huber_slope", huber_slope);
  require_positive("aft_loss_distribution_scale", aft_loss_distribution_scale);
  require_positive("lambdarank_num_pair_per_sample", lambdarank_num_pair_per_sample);
  if (!(scale_pos_weight >= 0 && std::isfinite(scale_pos_weight))) {
    refuse("scale_pos_weight must be finite and not negative, got ", scale_pos_weight);
  }
  if (!(max_delta_step >= 0)) refuse("max_delta_step must not be negative, got ", max_delta_step);
  if (!(tweedie_variance_power >= 1 && tweedie_variance_power < 2)) {
    refuse("tweedie_variance_power must be at least 1 and below 2, got ", tweedie_variance_power);
  }
  for (const double alpha : expectile_alpha) {
    if (!(alpha >= 0 && alpha <= 1)) refuse("expectile_alpha must lie from 0 to 1, got ", alpha);
  }
  if (!std::ranges::is_sorted(expectile_alpha)) refuse("expectile_alpha must ascend");
  for (const double alpha : quantile_alpha) {
    if (!(alpha >= 0 && alpha <= 1)) refuse("quantile_alpha must lie from 0 to 1, got ", alpha);
  }
}

}  // namespace exactgbm
