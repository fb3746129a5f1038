#pragma once

#include "split/search.h"

namespace exactgbm {

// Neighbouring bins of a many-valued column that the bound could not rule out.
struct Stretch {
  uint32_t column;  // in Codes::columns
  uint32_t first_code, end_code;
  uint32_t bins;
  GradientPair before;  // the node's present values below it
  GradientPair missing;
  double h;  // of the node's rows inside
};

// A node, and its stretches by column and code.
struct OpenNode {
  SearchNode* node;
  std::span<const Stretch> stretches;
};

// Calls `visit` with the stretches of each column in turn.
template <class Visit>
void for_each_column(std::span<const Stretch> stretches, const Visit& visit) {
  for (size_t begin = 0, end; begin < stretches.size(); begin = end) {
    end = begin + 1;
    while (end < stretches.size() && stretches[end].column == stretches[begin].column) ++end;
    visit(stretches.subspan(begin, end - begin));
  }
}

}  // namespace exactgbm
