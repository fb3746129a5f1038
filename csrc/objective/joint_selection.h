#pragma once

#include "objective/residuals.h"

namespace exactgbm {

// Asks for the least value that has this much weight at or below it, over all shards. An item is a
// Residual, or a double of weight 1.
template <class Item>
struct Selection {
  std::span<const Item> own;  // ascending
  double weight;
};

// Answers them all together. The answer is the highest value if there is too little weight, and 0
// if there is no value.
template <class Item>
std::vector<double> select_jointly(std::span<const Selection<Item>> selections, Workers workers);

}  // namespace exactgbm
