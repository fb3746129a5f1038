#include "split/histogram/fill_schedule.h"

#include <map>

#include "split/bounded/planner.h"
#include "support/problems.h"
#include "tuning/choice.h"

namespace exactgbm {
namespace {

using ColumnOfJob = std::pair<size_t, size_t>;

void expect_each_cell_to_be_added_once(const FillSchedule& schedule, std::span<const FillJob> jobs,
                                       size_t columns) {
  std::map<ColumnOfJob, size_t> rows_done;
  for (const FillTask& task : schedule.tasks()) {
    for (size_t column = task.begin; column < task.end; ++column)
      ASSERT_EQ(std::exchange(rows_done[{task.job, column}], task.end_row), task.first_row);
  }
  ASSERT_EQ(rows_done.size(), jobs.size() * columns);
  for (const auto& [place, rows] : rows_done) ASSERT_EQ(rows, jobs[place.first].source().count);
}

void expect_each_column_to_be_completed_once(const FillSchedule& schedule, bool all_wait) {
  std::map<ColumnOfJob, int> lacking;
  const auto count = [&](const Strip& strip, int times) {
    for (size_t column = strip.begin; column < strip.end; ++column)
      lacking[{strip.job, column}] += times;
  };
  for (const FillTask& task : schedule.tasks()) {
    if (task.part == 0 && (all_wait || task.parts > 1)) count(task, 1);
  }
  for (const Strip& strip : schedule.completions()) count(strip, -1);
  for (const auto& [place, times] : lacking) ASSERT_EQ(times, 0);
}

void expect_later_pairs_to_lie_apart(const FillSchedule& schedule, std::span<const FillJob> jobs) {
  size_t end = 0;
  for (const FillTask& task : schedule.tasks()) {
    if (task.part == 0) continue;
    const size_t first = task.first_later_pair + (task.part - 1) * task.later_stride;
    ASSERT_GE(first, end);
    end = first + jobs[task.job].histogram().range_of(task.begin, task.end).count;
  }
  ASSERT_LE(end, schedule.later_pairs());
}

// Plans the fills of nodes that have 9,000 rows, of which these are on this shard.
template <class Check>
void plan_fills(const Problem& problem, int threads, std::vector<size_t> own_rows, bool all_wait,
                const Check& check) {
  ThreadPool one(1), pool(threads);
  Peers alone;
  Columns columns(problem.table(), problem.levels, one);
  const auto codes = columns.codes(one, alone);
  const CostModel costs(threads, 1);
  const CurrentTree tree;
  const Shard shard{columns, tree, costs, pool, alone};
  std::vector<SearchNode> nodes(own_rows.size());
  std::vector<Family> families;
  for (SearchNode& node : nodes) {
    node.may_split = true;
    node.rows = 9000;
    node.rule.total = {0, 1};
    node.own_rows.count = own_rows[families.size()];
    families.push_back({nullptr, &node, nullptr});
  }
  Arena arena;
  HistogramStore store(arena, costs);
  const BinBudget budget(codes->columns.size(), 1000);
  FillPlanner planner(shard, *codes, store, budget);
  const std::span<const FillJob> jobs = planner.plan(families);
  FillSchedule schedule(shard, *codes);
  schedule.plan(jobs, all_wait);
  check(schedule, jobs, codes->columns.size());
}

TEST(FillSchedule, CoversEveryCellOnceHoweverItCuts) {
  const std::vector<size_t> batches[] = {{0}, {1}, {9000}, {0, 5000, 3, 700, 2100}};
  for (const Problem& problem : {mixed_problem(9000, 1, true), partly_thin_problem()}) {
    for (int threads : {1, 2, 3, 16, 64}) {
      for (const Choice choice : {Choice::kShareLoop, Choice::kCutLanes, Choice::kCutRows}) {
        const ForcedChoice forced(choice, true);
        const bool all_wait = threads == 3 || threads == 64;
        for (const auto& batch : batches) {
          plan_fills(problem, threads, batch, all_wait,
                     [&](auto& schedule, auto jobs, size_t columns) {
                       expect_each_cell_to_be_added_once(schedule, jobs, columns);
                       expect_each_column_to_be_completed_once(schedule, all_wait);
                       expect_later_pairs_to_lie_apart(schedule, jobs);
                     });
        }
      }
    }
  }
}

TEST(FillCosts, GivesAFillFewPartsIfItsPairsOutweighItsRowsOrTheMemory) {
  const FillCosts costs(16, 12 << 20, 1'000'000);
  EXPECT_EQ(costs.most_parts({1'000'000, 20, 10'000, false}, 1), 16u);
  EXPECT_EQ(costs.most_parts({50, 20, 100'000, false}, 1), 2u);
  EXPECT_EQ(costs.most_parts({1'000'000, 20, 1'000'000, false}, 1), 1u);
}

}  // namespace
}  // namespace exactgbm
