#pragma once

#include "grow/grower.h"
#include "objective/objective.h"

namespace exactgbm {

// Lets an objective without curvature correct the weights (10), and works out the monotone limits
// anew. `factor` is the one that came with the output's steady gradients.
void refit_weights(GrownTree& grown, const Objective& objective, std::span<const double> margins,
                   double factor, const TreeParams& params, const Shard& shard);

}  // namespace exactgbm
