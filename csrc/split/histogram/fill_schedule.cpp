#include "split/histogram/fill_schedule.h"

#include <algorithm>

namespace exactgbm {
namespace {

FillTask slice_of(FillTask task, size_t slice, size_t slices, double place) {
  const size_t begin = task.begin, columns = task.end - task.begin;
  task.begin = begin + columns * slice / slices;
  task.end = begin + columns * (slice + 1) / slices;
  task.place = place;
  return task;
}

}  // namespace

void FillSchedule::list_wholes(std::span<const FillJob> jobs) {
  wholes_.clear();
  nanoseconds_ = 0;
  const size_t thin_entries = codes_.thin_entries_per_row(shard_.columns.rows());
  for (size_t job = 0; job < jobs.size(); ++job) {
    const size_t rows = shard_.partition.count(jobs[job].source());
    const auto add = [&](size_t begin, size_t end, size_t adds_per_row) {
      const size_t pairs = jobs[job].histogram().range_of(begin, end).count;
      wholes_.push_back({{job, begin, end}, {rows, rows * adds_per_row, pairs}});
      nanoseconds_ += CostModel::fill_time(wholes_.back().size);
    };
    if (codes_.thin_columns > 0) {
      add(0, codes_.thin_columns, CostModel::thin_adds_per_row(thin_entries));
    }
    for (const Panel& panel : codes_.panels) {
      add(panel.first, panel.first + panel.width, CostModel::panel_adds_per_row(panel.width));
    }
  }
}

// A row's thin entries are listed together, so they cannot be sliced.
size_t FillSchedule::most_slices(const FillTask& task) const {
  return task.begin < codes_.thin_columns ? 1 : task.end - task.begin;
}

// A thread starts on the parts that cover its own blocks.
void FillSchedule::add_parts(const Whole& whole, size_t task_time) {
  FillTask task = whole.task;
  const FillSize part{whole.size.rows / task.parts, whole.size.adds / task.parts, whole.size.pairs};
  const size_t slices = shard_.costs.slices_of_part(part, task_time, most_slices(task));
  for (; task.part < task.parts; ++task.part) {
    for (size_t slice = 0; slice < slices; ++slice) {
      tasks_.push_back(
          slice_of(task, slice, slices, (task.part + (slice + 0.5) / slices) / task.parts));
    }
  }
}

void FillSchedule::add_slices(const Whole& whole, size_t task_time) {
  const FillTask& task = whole.task;
  const size_t threads = shard_.pool.active_threads();
  const size_t slices = CostModel::column_slices(whole.size, task_time, most_slices(task), threads);
  if (slices == 1) return tasks_.push_back(task);
  for (size_t slice = 0; slice < slices; ++slice) {
    tasks_.push_back(slice_of(task, slice, slices, (slice * threads / slices + 0.5) / threads));
  }
}

void FillSchedule::add_completions(const FillTask& task) {
  const size_t slices = std::min<size_t>(task.end - task.begin, shard_.pool.active_threads());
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
    const size_t wanted = shard_.costs.row_parts(size, task_time, shard_.partition.blocks());
    parts_[task.job] = std::max(parts_[task.job], wanted);
  }

  tasks_.clear();
  completions_.clear();
  for (Whole& whole : wholes_) {
    whole.task.parts = parts_[whole.task.job];
    if (whole.task.parts > 1 || all_wait) add_completions(whole.task);
    whole.task.parts > 1 ? add_parts(whole, task_time) : add_slices(whole, task_time);
  }
  std::ranges::stable_sort(tasks_, {}, &FillTask::place);
  std::ranges::stable_sort(completions_, {}, &FillTask::place);
}

}  // namespace exactgbm
