#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "objective/row_kernels.h"
#include "objective/sums.h"
#include "objective/targets.h"

namespace exactgbm {

// A score of the predictions, bound to the labels and weights of one shard's rows.
class Metric {
 public:
  // What a metric is made from. For "ndcg@5-", `argument` is 5 and `minus` is set.
  struct Spec {
    std::string name;
    std::optional<double> argument;
    bool minus = false;
    bool any_label = false;  // for ndcg, because the objective takes any
    Link link = Link::kIdentity;
    LossParams params;
  };

  virtual ~Metric() = default;

  size_t rows() const { return targets_.rows; }
  // The score over all shards, from the margins of all of this shard's rows.
  virtual double evaluate(RowBlock margins, Workers workers) const = 0;

 protected:
  Metric(const Spec& spec, Targets targets)
      : name_(spec.name), link_(spec.link), targets_(std::move(targets)) {}

  void require_outputs(const RowBlock& margins, size_t expected) const;

  std::string name_;
  Link link_;
  Targets targets_;
};

// The names without their arguments.
std::vector<std::string> metric_names();
// Without an objective, the margins are the predictions.
std::unique_ptr<Metric> make_metric(const std::string& name,
                                    const std::optional<std::string>& objective,
                                    const LossParams& params, Targets targets);

}  // namespace exactgbm
