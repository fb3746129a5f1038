#pragma once

#include <memory>

#include "grow/tree_rows.h"
#include "objective/objective.h"

namespace exactgbm {

// Boosts: each round adds the trees that most lower the second-order objective (6), the earlier
// ones being fixed, as in (4) and (5). With peers, every shard makes the same calls and gets the
// same trees. After an exception a trainer must not be used again.
class Trainer {
 public:
  Trainer(Columns& columns, ThreadPool& pool, Peers& peers, std::vector<RowRange> ranges = {});

  // Grows num_parallel_tree trees for each output, and adds them to the margins: (1).
  std::vector<Tree> boost(const TreeParams& params, int round, std::span<double> margins,
                          size_t outputs, Objective& objective);

  size_t rows() const { return columns_.rows(); }
  SearchStats stats() const { return search_ ? search_->stats() : SearchStats{}; }

 private:
  Search& search_for(SplitSearch kind);
  std::vector<Tree> add_trees(const TreeParams& params, int round, std::span<double> margins,
                              size_t outputs, Objective& objective);

  Columns& columns_;
  CostModel costs_;
  TreeRows rows_;
  const Shard& shard_ = rows_.shard();
  Buffer<GradientPair> gradients_;
  SplitSearch search_kind_ = SplitSearch::kBounded;
  std::unique_ptr<Search> search_;
};

// Refuses constraints that do not fit the columns.
void check_constraints(const TreeParams& params, const Columns& columns);

// Enumeration of every column of the shard. It sorts them.
std::unique_ptr<Search> make_enumeration(Columns& columns, const Shard& shard);

}  // namespace exactgbm
