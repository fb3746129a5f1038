#pragma once

#include "split/histogram/fill_job.h"

namespace exactgbm {

// Some columns of a job, whole lanes of a panel or all the thin ones, and one part of its row
// blocks.
struct FillTask {
  size_t job;
  size_t begin, end;
  size_t part = 0, parts = 1;
  double place = 0.5;  // from 0 to 1: which thread should start on it
};

// Shares a batch of fills out between threads: by node, by panel, and then by *parts* of the rows,
// each with a histogram of its own, or by *slices* of a panel's columns.
class FillSchedule {
 public:
  FillSchedule(const Shard& shard, const Codes& codes) : shard_(shard), codes_(codes) {}

  // If `all_wait`, no task completes its own columns, even if it has all their rows.
  void plan(std::span<const FillJob> jobs, bool all_wait);

  std::span<const FillTask> tasks() const { return tasks_; }
  // The columns that are completed in a later loop.
  std::span<const FillTask> completions() const { return completions_; }
  size_t parts_of(size_t job) const { return parts_[job]; }
  size_t nanoseconds() const { return nanoseconds_; }

 private:
  struct Whole {
    FillTask task;
    FillSize size;
  };

  void list_wholes(std::span<const FillJob> jobs);
  void add_tasks(const Whole& whole, size_t task_time);
  FillTask slice_of(FillTask task, size_t slice, size_t slices, double place) const;
  size_t most_slices(const FillTask& task) const;
  void add_completions(const FillTask& task);

  const Shard& shard_;
  const Codes& codes_;
  std::vector<Whole> wholes_;
  std::vector<FillTask> tasks_, completions_;
  std::vector<size_t> parts_;
  size_t nanoseconds_ = 0;
};

}  // namespace exactgbm
