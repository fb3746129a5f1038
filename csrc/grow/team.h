#pragma once

#include <memory>
#include <optional>

#include "grow/grower.h"
#include "objective/objective.h"

namespace exactgbm {

// One output's part of a round.
struct OutputRound {
  const TreeParams& params;
  const std::shared_ptr<const Codes>& codes;  // unless the search is to enumerate
  const Objective& objective;
  int round;
  size_t output;
  std::span<double> margins;
  std::span<GradientPair> gradients;  // they are overwritten
  double factor;                      // that came with the steady gradients
};

// The threads of one pool, with all that they need to grow one tree after another.
class Team {
 public:
  Team(Columns& columns, MemoryLimits limits, ThreadPool& pool, Peers& peers,
       std::vector<RowRange> ranges = {});

  // Readies the search. Enumeration sorts the columns, which all teams can then use.
  void prepare(SplitSearch kind, const std::shared_ptr<const Codes>& codes);
  // Grows the output's num_parallel_tree trees, and adds them to its margins.
  std::vector<Tree> add_trees(const OutputRound& task);

  SearchStats stats() const { return search_ ? search_->stats() : SearchStats{}; }

 private:
  Columns& columns_;
  CostModel costs_;
  Arena arena_;
  TreeRows rows_;
  const Shard& shard_ = rows_.shard();
  SplitSearch search_kind_ = SplitSearch::kBounded;
  std::unique_ptr<Search> search_;
  std::optional<Grower> grower_;
};

// Enumeration of every column of the shard. It sorts them.
std::unique_ptr<Search> make_enumeration(Columns& columns, const Shard& shard);

}  // namespace exactgbm
