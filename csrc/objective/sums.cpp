#include "objective/sums.h"

#include "runtime/errors.h"

namespace exactgbm {

std::vector<double> totals(std::vector<ExactSum> sums, Peers& peers) {
  const size_t count = sums.size();
  sums = peers.concatenate(std::move(sums));
  if (sums.size() != count * peers.shards()) refuse("the workers' labels differ in shape");
  for (size_t i = count; i < sums.size(); ++i) sums[i % count].merge(sums[i]);
  std::vector<double> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = sums[i].value();
  return values;
}

double WeightedSum::mean(const std::string& user) const {
  require_weight(weight, user);
  return sum / weight;
}

void require_weight(double total, const std::string& user) {
  if (total == 0) refuse(user, " needs at least one row with a weight above 0");
}

void refuse_shards(const Peers& peers, const std::string& user) {
  peers.require_alone(user,
                      " needs all rows in one order, so it is not supported on several workers");
}

}  // namespace exactgbm
