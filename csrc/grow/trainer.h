#pragma once

#include <deque>
#include <functional>

#include "grow/team.h"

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
  SearchStats stats() const;

 private:
  struct SmallTeam {
    SmallTeam(Columns& columns, int threads, size_t teams)
        : pool(threads), team(columns, columns.memory_limits().share(teams), pool, alone) {}

    ThreadPool pool;
    Peers alone;
    Team team;
  };

  std::vector<Tree> add_timed_trees(const TreeParams& params, int round, std::span<double> margins,
                                    size_t outputs, Objective& objective);
  std::vector<Tree> add_trees(const TreeParams& params, int round, std::span<double> margins,
                              size_t outputs, Objective& objective);
  void share_out(size_t outputs, const std::function<void(size_t, Team&)>& grow);

  Columns& columns_;
  ThreadPool& pool_;
  Peers& peers_;
  CostModel costs_;
  const bool has_room_for_bins_;
  std::shared_ptr<const Codes> codes_;  // once a round has needed them
  Buffer<GradientPair> gradients_;
  Team whole_team_;
  std::deque<SmallTeam> small_teams_;
};

// Refuses constraints that do not fit the columns.
void check_constraints(const TreeParams& params, const Columns& columns);

}  // namespace exactgbm
