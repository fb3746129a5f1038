// Interventional Shapley values (Lundberg and others, 2020): an absent feature takes its value from
// a background row, and the results for all those rows are averaged.
#pragma once

#include "model/forest.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

// A table, with its rows' margins and what is to be explained, both of the shape (outputs, rows).
struct ExplainedRows {
  const Table& table;
  const double* margins;
  const double* predictions;
};

// How values of the margins become those of the predictions.
enum class Rescaling { kNone, kSigmoid, kSoftmax };

// Fills `zeros`, of the shape (rows, outputs, features). A row's values sum to its prediction, less
// the mean one of the background.
void explain_against(const Ensemble& ensemble, ExplainedRows rows, ExplainedRows background,
                     Rescaling rescaling, double* zeros, ThreadPool& pool);

}  // namespace exactgbm
