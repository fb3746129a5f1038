#pragma once

#include "runtime/errors.h"

namespace exactgbm {

// A table may look into an array that its owner can still write to. If the owner does, values and
// codes disagree, and the search must stop as soon as a sum or a count shows it.
inline void require_unchanged_values(bool agrees_with_codes) {
  if (agrees_with_codes) return;
  refuse("the features' values have changed since they were prepared for training; ",
         "with copy=False, the array must stay as it is");
}

}  // namespace exactgbm
