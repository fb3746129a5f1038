#pragma once

#include <cstddef>

#include "runtime/cancellation.h"

namespace exactgbm {

// Counts the steps of a long task, each a few nanoseconds long, and now and then lets it be
// cancelled.
class Pacer {
 public:
  static constexpr size_t kStepsBetweenChecks = 1 << 16;

  void step(size_t steps = 1) {
    if ((steps_ += steps) < kStepsBetweenChecks) return;
    steps_ = 0;
    stop_if_cancelled();
  }

  // For sorting: a comparison that takes a step.
  template <class Less>
  auto paced(Less less) {
    return [this, less](const auto& a, const auto& b) { return step(), less(a, b); };
  }

 private:
  size_t steps_ = 0;
};

}  // namespace exactgbm
