#pragma once

#include "data/codes.h"
#include "split/bounded/bound_kernels.h"
#include "split/search.h"

namespace exactgbm {

// Searches the coded columns of nodes that have so few rows that bins would cost more than scoring
// the cut after every row.
class DirectSearch {
 public:
  DirectSearch(const Shard& shard, const Codes& codes);

  bool takes(const SearchNode& node) const;
  void find_splits(std::span<SearchNode* const> nodes) const;

 private:
  struct Rows;

  void read_values(size_t column, Rows& rows) const;
  void decode_values(size_t column, uint32_t factor, Rows& rows) const;
  void offer_column(SearchNode& node, size_t column, const Rows& rows) const;
  void find_split(SearchNode& node) const;

  const Shard& shard_;
  const Codes& codes_;
  const double many_valued_share_;  // of the columns
};

}  // namespace exactgbm
