// Minimal variance sampling, after Ibragimov and Gusev (2019): a row's chance is in proportion to
// its *size*, up to 1, and its g and h are divided by that chance.
#pragma once

#include "grow/sampling.h"

namespace exactgbm {

// The chances average `rate`. A row that is not drawn gets a negative h, which leaves it out.
void sample_by_gradient(std::span<GradientPair> pairs, std::span<const RowRange> ranges,
                        double rate, Draws draws, ThreadPool& pool, Peers& peers);

}  // namespace exactgbm
