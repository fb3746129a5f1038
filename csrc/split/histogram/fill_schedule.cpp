#include "split/histogram/fill_schedule.h"

#include <algorithm>

namespace exactgbm {

FillTask FillSchedule::slice_of(FillTask task, size_t slice, size_t slices, double place) const {
  task.place = place;
  if (task.begin < codes_.thin_columns) {
    const size_t columns = task.end;
    task.begin = columns * slice / slices;
    task.end = columns * (slice + 1) / slices;
  } else {
    const size_t first = codes_.columns[task.begin].lane, lanes = most_slices(task);
    task.begin = codes_.lanes[first + lanes * slice / slices].first;
    task.end = codes_.lanes[first + lanes * (slice + 1) / slices - 1].end;
  }
  return task;
}

void FillSchedule::list_wholes(std::span<const FillJob> jobs) {
  wholes_.clear();
  nanoseconds_ = 0;
  const size_t thin_entries = codes_.thin_entries_per_row(shard_.columns.rows());
  for (size_t job = 0; job < jobs.size(); ++job) {
    const size_t rows = jobs[job].source().count;
    const auto add = [&](size_t begin, size_t end, size_t adds_per_row) {
      const size_t pairs = jobs[job].histogram().range_of(begin, end).count;
      wholes_.push_back({{job, begin, end}, {rows, rows * adds_per_row, pairs}});
      nanoseconds_ += CostModel::fill_time(wholes_.back().size);
    };
    if (codes_.thin_columns > 0) {
      add(0, codes_.thin_columns, CostModel::thin_adds_per_row(thin_entries));
    }
    for (const Panel& panel : codes_.panels) {
      add(codes_.lanes[panel.first].first, codes_.lanes[panel.first + panel.width - 1].end,
          CostModel::panel_adds_per_row(panel.width));
    }
  }
}

// A row's thin entries are listed together, so they cannot be sliced.
size_t FillSchedule::most_slices(const FillTask& task) const {
  if (task.begin < codes_.thin_columns) return 1;
  return codes_.columns[task.end - 1].lane + 1 - codes_.columns[task.begin].lane;
}

// A thread starts on the parts that cover its own blocks.
void FillSchedule::add_tasks(const Whole& whole, size_t task_time) {
  FillTask task = whole.task;
  const size_t slices = CostModel::column_slices(whole.size, task.parts, task_time,
                                                 most_slices(task), shard_.pool.active_threads());
  for (; task.part < task.parts; ++task.part) {
    for (size_t slice = 0; slice < slices; ++slice) {
      tasks_.push_back(
          slice_of(task, slice, slices, (task.part + (slice + 0.5) / slices) / task.parts));
    }
  }
}

void FillSchedule::add_completions(const FillTask& task) {
  const size_t most = task.begin < codes_.thin_columns ? task.end : most_slices(task);
  const size_t slices = std::min<size_t>(most, shard_.pool.active_threads());
  for (size_t slice = 0; slice < slices; ++slice) {
    completions_.push_back(slice_of(task, slice, slices, (slice + 0.5) / slices));
  }
}

void FillSchedule::plan(std::span<const FillJob> jobs, bool all_wait) {
  list_wholes(jobs);
  const size_t task_time = CostModel::fill_task_time(nanoseconds_, shard_.pool.active_threads());

  // Every task of a job has as many parts as its largest wants.
  parts_.assign(jobs.size(), 1);
  for (const auto& [task, size] : wholes_) {
    if (jobs[task.job].sibling) continue;
    const size_t blocks = jobs[task.job].source().segments.size();
    const size_t wanted = shard_.costs.row_parts(size, task_time, blocks);
    parts_[task.job] = std::max(parts_[task.job], wanted);
  }

  tasks_.clear();
  completions_.clear();
  for (Whole& whole : wholes_) {
    whole.task.parts = parts_[whole.task.job];
    if (whole.task.parts > 1 || all_wait) add_completions(whole.task);
    add_tasks(whole, task_time);
  }
  if (shard_.pool.active_threads() == 1) return;
  std::ranges::stable_sort(tasks_, {}, &FillTask::place);
  std::ranges::stable_sort(completions_, {}, &FillTask::place);
}

}  // namespace exactgbm
