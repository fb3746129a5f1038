// Sums over rows that depend neither on their order, nor on threads, nor on shards.
#pragma once

#include <string>
#include <vector>

#include "objective/targets.h"
#include "runtime/exact_sum.h"
#include "runtime/thread_pool.h"
#include "tuning/constants.h"

namespace exactgbm {

// The threads of this shard, and the other shards.
struct Workers {
  ThreadPool& pool;
  Peers& peers;
};

// The values of `sums` over all shards, in one exchange.
std::vector<double> totals(std::vector<ExactSum> sums, Peers& peers);

// Returns `count` sums over all shards. add(begin, end, sums) adds the terms of a range of items.
template <class Add>
std::vector<double> sum_ranges(size_t count, size_t items, size_t grain, Workers workers,
                               const Add& add) {
  std::vector<std::vector<ExactSum>> by_thread(workers.pool.threads());
  workers.pool.run_ranges(items, grain, [&](size_t begin, size_t end, int thread) {
    std::vector<ExactSum> part(count);
    add(begin, end, part.data());
    by_thread[thread].resize(count);
    for (size_t i = 0; i < count; ++i) by_thread[thread][i].merge(part[i]);
  });
  std::vector<ExactSum> sums(count);
  for (const std::vector<ExactSum>& part : by_thread) {
    for (size_t i = 0; i < part.size(); ++i) sums[i].merge(part[i]);
  }
  return totals(std::move(sums), workers.peers);
}

struct WeightedSum {
  double sum, weight;

  // Refuses when no row has any weight.
  double mean(const std::string& user) const;
};

// The sums of weight * term(row) and of the weights. Rows of weight zero are never evaluated.
template <class RowTerm>
WeightedSum weighted_sum(size_t rows, const double* weights, Workers workers, const RowTerm& term) {
  const auto sums =
      sum_ranges(2, rows, tuning::kRowGrain, workers, [&](size_t begin, size_t end, auto* to) {
        if (!weights) to[1].add(end - begin);
        for (size_t row = begin; row < end; ++row) {
          if (!weights) {
            to[0].add(term(row));
          } else if (weights[row] != 0) {
            to[0].add(weights[row] * term(row));
            to[1].add(weights[row]);
          }
        }
      });
  return {sums[0], sums[1]};
}

// Null for unweighted rows.
inline const double* weights_from(const Targets& targets, size_t row = 0) {
  return targets.weight.empty() ? nullptr : targets.weight.data() + row;
}

void require_weight(double total, const std::string& user);
// For what needs all rows in one order.
void refuse_shards(const Peers& peers, const std::string& user);

}  // namespace exactgbm
