#pragma once

#include "split/histogram/histogram.h"
#include "split/search.h"

namespace exactgbm {

// A node with its histogram, or neither.
struct BinnedNode {
  SearchNode* node = nullptr;
  Histogram* histogram = nullptr;

  explicit operator bool() const { return node != nullptr; }
};

// Completes a histogram whose windows are set, in one of two ways.
struct FillJob {
  // Unless there is a `sibling`, this node's rows are added up.
  BinnedNode filled;
  // Then they are subtracted from this node's histogram, if any, which holds the parent's sums.
  BinnedNode derived{};
  // Otherwise `filled` holds the parent's sums, and this node's rows are taken out one by one.
  const SearchNode* sibling = nullptr;

  Histogram& histogram() const { return *filled.histogram; }
  // The node whose rows are read.
  NodeIndex source() const { return (sibling ? sibling : filled.node)->index; }
};

}  // namespace exactgbm
