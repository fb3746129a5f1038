// Finds the split that enumeration would, at the cost of a histogram:
//   1. *Fill* each node's histogram (planner.h, histogram/filler.h).
//   2. *Bound* the scores inside its bins. The bins that could beat the best of their edges are
//      *open*, and open bins that lie close together make a *stretch* (bounder.h).
//   3. *Refine*: find the best threshold inside the stretches (refine.h). If they hold very many
//      rows, they are *narrowed* first (narrower.h).
// A node is *loose* if so much is open that it pays to fill and bound it again before refining.
// *Uncoded* columns have no bins, and are enumerated. Nodes of very few rows have none either
// (direct.h).
#pragma once

#include "split/bounded/bounder.h"
#include "split/bounded/direct.h"
#include "split/bounded/joint_skimmer.h"
#include "split/bounded/narrower.h"
#include "split/bounded/planner.h"
#include "split/bounded/refine.h"
#include "split/enumerate/enumerate.h"
#include "split/enumerate/joint_thin.h"
#include "split/histogram/filler.h"

namespace exactgbm {

class BoundedSearch : public Search {
 public:
  // The arena must be cleared before each tree. A solo search follows the budget of the search that
  // `leads` it, and shares its workbenches.
  BoundedSearch(const Shard& shard, std::shared_ptr<const Codes> codes, Arena& arena,
                BoundedSearch* leads = nullptr, int thread = 0);

  void begin_tree() override;
  void find_splits(std::span<const Family> families) override;
  void release(SearchNode& node) override { store_.give_back(node.histogram); }
  double share_of_batch(const SearchNode& node) const override;
  const CodedColumn* keyed(FeatureIndex feature) const override { return codes_->keyed[feature]; }
  bool goes_solo(const SearchNode& node, bool best_first) const override;
  Search* solo(int thread, const Shard& own) override;
  SearchStats stats() const override;

 private:
  using Nodes = std::span<SearchNode* const>;

  void fill(std::span<const FillJob> jobs);
  void refill_loose_nodes();
  void refine();
  void release_spent(std::span<const Family> families);

  double refinement_time(const OpenNode& open) const;
  void count_work(const OpenNode& open);

  const Shard& shard_;
  const std::shared_ptr<const Codes> codes_;
  const std::shared_ptr<BinBudget> budget_;
  Arena& arena_;
  const int stores_;  // that share the limit on histograms with this one
  std::vector<Workbench> own_benches_;
  const std::span<Workbench> benches_;  // by thread
  BinCosts bin_costs_;
  HistogramStore store_;
  FillPlanner planner_;
  JointSkimmer joint_skimmer_;
  Filler filler_;
  Bounder bounder_;
  Narrower narrower_;
  Refiner refiner_;
  DirectSearch direct_;
  EnumerateSearch uncoded_;
  JointThinSearch uncoded_jointly_;
  // Of the batch: all that may split, the direct ones, the others, and the loose among those.
  std::vector<SearchNode*> searched_, direct_nodes_, nodes_, loose_;
  std::vector<OpenNode> open_;
  SearchStats stats_;
  std::vector<std::unique_ptr<BoundedSearch>> solos_;  // by thread, once it has needed one
};

}  // namespace exactgbm
