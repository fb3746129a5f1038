// Shapley values of the margin. An absent feature is averaged out by the covers of its splits.
#pragma once

#include "model/forest.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

// Each value belongs to a feature, or to a pair of them.
enum class ShapOrder { kFeatures, kPairs };

// Fills `zeros`, of the shape (rows, outputs, features + 1) with one more such axis for pairs. The
// last value holds the trees' expected value, and all values together sum to the trees' margin.
void explain(const Ensemble& ensemble, const Table& table, ShapOrder order, double* zeros,
             ThreadPool& pool);

}  // namespace exactgbm
