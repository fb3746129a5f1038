#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "objective/objective.h"
#include "objective/sums.h"
#include "objective/targets.h"

namespace exactgbm {

// A built-in objective. Beyond what growing a tree needs, it knows where boosting starts and what
// the loss is. Both are over all shards, and need `join` first.
class Loss : public Objective {
 public:
  const std::string& name() const { return name_; }
  size_t rows() const { return targets_.rows; }
  virtual size_t outputs() const { return 1; }

  // The margin of each output before the first tree.
  virtual std::vector<double> intercepts(Workers workers) const = 0;
  // The weighted sum of l in (3).
  virtual double total(std::span<const double> margins, Workers workers) const = 0;

  void gradients(std::span<const double> margins, std::span<GradientPair> pairs,
                 ThreadPool& pool) const final;
  std::vector<double> steady_gradients(std::span<const double> margins,
                                       std::span<GradientPair> pairs, ThreadPool& pool,
                                       Peers& peers) final;

 protected:
  Loss(std::string name, Targets targets) : name_(std::move(name)), targets_(std::move(targets)) {}

  // `gradients`, once the sizes have been checked.
  virtual void differentiate(const double* margins, GradientPair* pairs,
                             ThreadPool& pool) const = 0;

  // Likewise `steady_gradients`.
  virtual std::vector<double> steady(const double* margins, GradientPair* pairs, Workers workers);
  // The least h, before weighting, that lets enough rows form a leaf.
  double workable_curvature(Workers workers);
  // The factor of l, at least 1, that raises a typical row's h to that.
  double lift(double curvature, Workers workers);

  std::string name_;
  Targets targets_;

 private:
  void check_sizes(size_t margins, size_t pairs) const;

  std::optional<double> total_weight_;  // of all shards
};

}  // namespace exactgbm
