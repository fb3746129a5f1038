#pragma once

#include "model/coded_trees.h"
#include "model/walker.h"
#include "runtime/fork_safe_mutex.h"

namespace exactgbm {

// All methods give the same bits. Tests force each; kFastest chooses by the table's shape.
enum class PredictMethod { kFastest, kPlain, kWalk, kCodes };

// Predicts with some trees, and keeps their fast layouts. Any number of threads may share it.
class Predictor {
 public:
  explicit Predictor(Ensemble ensemble) : walker_(std::move(ensemble)) {}

  const Walker& walker() const { return walker_; }

  // (1): adds the trees one by one to `margins`, which has the shape (outputs, rows).
  void add_margins(const Table& table, double* margins, ThreadPool& pool,
                   PredictMethod method = PredictMethod::kFastest) const;

 private:
  // Consecutive trees that share a code book, or one tree that fits none.
  struct Part {
    std::unique_ptr<const CodedTrees> coded;
    Ensemble uncoded;
  };
  struct Parts {
    const PredictKernels* kernels;
    std::vector<Part> list;
  };

  PredictMethod fastest_for(const Table& table) const;
  std::shared_ptr<const Parts> coded_parts() const;
  void append_parts(TreeSpan trees, Parts& parts) const;

  Walker walker_;
  mutable ForkSafeMutex mutex_;  // held only to copy `parts_`
  mutable std::shared_ptr<const Parts> parts_;
};

}  // namespace exactgbm
