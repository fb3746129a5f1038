#pragma once

#include "split/histogram/fill_job.h"

namespace exactgbm {

// Some columns of a job: whole lanes of a panel, or thin columns.
struct Strip {
  size_t job;
  size_t begin, end;
  double time = 0;
  size_t most_parts = 1;
  // If its rows are cut into parts, each but the first has *later pairs* of its own. Those of the
  // second start here, and the others follow at this distance.
  size_t parts = 1, first_later_pair = 0, later_stride = 0;
};

// A strip, and one part of the rows that its job reads.
struct FillTask : Strip {
  size_t part = 0, first_row = 0, end_row = 0;
};

// Shares a batch of fills out, so that all threads finish together.
//
// The longest strip goes to the thread with the least work so far, and so on. One that would take a
// thread past its share is cut to fit, where that costs least: between its lanes, so that the rows
// are read again, or between its rows, so that there are more pairs to clear and add up.
class FillSchedule {
 public:
  FillSchedule(const Shard& shard, const Codes& codes)
      : shard_(shard), codes_(codes), costs_(shard.costs.fills(shard.columns.rows())) {}

  // If `all_wait`, no task completes its own columns, even if it has all their rows.
  void plan(std::span<const FillJob> jobs, bool all_wait);

  // Both are in the order in which they should start.
  std::span<const FillTask> tasks() const { return tasks_; }
  // The columns that are completed in a later loop.
  std::span<const Strip> completions() const { return completions_; }

  size_t later_pairs() const { return later_pairs_; }
  size_t nanoseconds() const { return nanoseconds_; }

 private:
  bool is_thin(const Strip& strip) const { return strip.begin < codes_.thin_columns; }
  size_t lanes_in(const Strip& strip) const;
  PairRange pairs_in(const Strip& strip) const;
  FillSize size_of(const Strip& strip) const;
  void estimate(Strip& strip) const;
  size_t end_of_lane(size_t column) const { return codes_.lanes[codes_.columns[column].lane].end; }
  Strip take_lanes(Strip& strip, double share) const;

  void list_strips();
  void slice_long_strips(size_t threads);
  ThreadLoad least_load() const { return {level_, level_ - loads_.front()}; }
  void add_task(const FillTask& task, double time);
  void place(Strip strip);
  void place_parts(Strip strip);
  void slice_completion(const Strip& whole, size_t slices);
  void list_completions(bool all_wait);

  const Shard& shard_;
  const Codes& codes_;
  const FillCosts costs_;
  std::span<const FillJob> jobs_;
  std::vector<Strip> strips_, completions_;
  std::vector<FillTask> tasks_;
  std::vector<double> loads_;  // of the threads: a heap, with the least in front
  double level_ = 0;           // the load that all should reach
  size_t later_pairs_ = 0, nanoseconds_ = 0;
};

}  // namespace exactgbm
