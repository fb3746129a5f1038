#pragma once

#include "data/types.h"

namespace exactgbm {

// The sums of some rows that share a value or level.
struct ValueSum {
  double value, g, h;

  GradientPair pair() const { return {g, h}; }
};

}  // namespace exactgbm
