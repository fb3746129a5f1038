#pragma once

#include "split/histogram/histogram.h"
#include "split/search.h"

namespace exactgbm {

// Completes a node's histogram, whose windows are set, in one of two ways.
struct FillJob {
  // Unless there is a `sibling`, this node's rows are added up.
  SearchNode* filled;
  // Then they are subtracted from this node's histogram, if any, which holds the parent's sums.
  SearchNode* derived = nullptr;
  // Otherwise `filled` holds the parent's sums, and this node's rows are taken out one by one.
  const SearchNode* sibling = nullptr;

  Histogram& histogram() const { return *filled->histogram; }
  // The rows that are read.
  const NodeRows& source() const { return (sibling ? sibling : filled)->own_rows; }
};

}  // namespace exactgbm
