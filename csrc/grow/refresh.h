// Fitting a tree that already has its splits to other rows.
#pragma once

#include <span>

#include "grow/tree_params.h"
#include "model/tree.h"

namespace exactgbm {

// Works out the covers and gains again, and if `changes_values` the values too. `leaves` has each
// row's leaf. The sums are exact, so the order of the rows makes no difference.
Tree refreshed(Tree tree, std::span<const NodeIndex> leaves, std::span<const double> g,
               std::span<const double> h, const TreeParams& params, bool changes_values);

// Removes, from the bottom up, the splits whose gain is not positive or that lie too deep.
Tree pruned(const Tree& tree, int max_depth);

}  // namespace exactgbm
