#include "split/histogram/filler.h"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "split/changed_values.h"
#include "split/histogram/fill_kernels.h"
#include "split/histogram/lane_fill.h"

namespace exactgbm {
namespace {

// Whether each of the columns that has bins counts every row of the node once.
[[maybe_unused]] bool adds_up(const SearchNode& node, const FillTask& task) {
  for (size_t column = task.begin; column < task.end; ++column) {
    const uint32_t bins = node.histogram->windows[column].bins;
    GradientPair rest = node.rule.total - node.histogram->missing(column);
    for (uint32_t bin = 0; bin < bins; ++bin) {
      const GradientPair sum = node.histogram->sum(column, bin);
      if (sum.h < 0) return false;
      rest = rest - sum;
    }
    if (bins > 0 && rest != GradientPair{}) return false;
  }
  return true;
}

// The same for the first such column only, which is cheap.
bool first_adds_up(const SearchNode& node, const FillTask& task) {
  for (size_t column = task.begin; column < task.end; ++column) {
    const Window& window = node.histogram->windows[column];
    if (window.bins == 0) continue;
    const size_t pairs = window.many_valued ? 2 * window.bins : window.bins;
    const GradientPair present = fill_kernels().sum(node.histogram->pairs_of(column), pairs);
    return present + node.histogram->missing(column) == node.rule.total;
  }
  return true;
}

}  // namespace

size_t Filler::lay_out_later_parts(std::span<const FillJob> jobs) {
  later_parts_.clear();
  size_t size = 0;
  for (size_t job = 0; job < jobs.size(); ++job) {
    const size_t parts = schedule_.parts_of(job);
    // Parts start on cache lines of their own.
    const size_t pairs = parts > 1 ? (count_pairs(jobs[job].histogram().windows) + 7) / 8 * 8 : 0;
    later_parts_.push_back({size, pairs});
    size += (parts - 1) * pairs;
  }
  return size;
}

GradientPair* Filler::pairs_of_part(const FillJob& job, size_t place, size_t part) const {
  if (part == 0) return job.histogram().pairs.data();
  return &later_pairs_[later_parts_[place].first + (part - 1) * later_parts_[place].pairs];
}

void Filler::add_rows(const FillJob& job, const FillTask& task) const {
  GradientPair* pairs = pairs_of_part(job, task.job, task.part);
  const PairRange range = job.histogram().range_of(task.begin, task.end);
  if (!job.sibling) std::memset(pairs + range.first, 0, range.count * sizeof(GradientPair));
  const double factor = job.sibling ? -1 : 1;
  const auto segments = job.source().part(task.part, task.parts);
  if (task.begin >= codes_.thin_columns) {
    return fill_lanes(codes_, task.begin, task.end, job.histogram(), pairs, segments,
                      shard_.tree.gradients, factor);
  }
  for (const auto rows : segments) {
    fill_kernels().fill_thin(codes_.thin_row_starts.data(), codes_.thin_pairs.data(), pairs,
                             shard_.tree.gradients, factor, rows.data(), rows.size());
  }
}

void Filler::add_later_parts(const FillJob& job, const FillTask& task) const {
  const PairRange range = job.histogram().range_of(task.begin, task.end);
  for (size_t part = 1; part < schedule_.parts_of(task.job); ++part) {
    fill_kernels().add(&job.histogram().pairs[range.first],
                       pairs_of_part(job, task.job, part) + range.first, range.count);
  }
}

void Filler::add_other_shards(std::span<const FillJob> jobs) {
  std::vector<std::span<GradientPair>> arrays;
  for (const FillJob& job : jobs) {
    const size_t pairs = job.histogram().range_of(0, codes_.columns.size()).count;
    arrays.push_back(job.histogram().pairs.first(pairs));
  }
  joint_sum_.sum(arrays, shard_.peers);
}

void Filler::add_implicit_runs(const FillJob& job, const FillTask& task) const {
  for (size_t column = task.begin; column < std::min(task.end, codes_.thin_columns); ++column) {
    const CodedColumn& coded = codes_.columns[column];
    GradientPair* pairs = job.histogram().pairs_of(column);
    const uint32_t missing = missing_bin(coded.codes);
    GradientPair rest = job.filled->rule.total - pairs[missing];
    for (uint32_t bin = 0; bin < coded.codes; ++bin) rest = rest - pairs[bin];
    pairs[std::min<uint32_t>(coded.implicit, missing)] += rest;
  }
}

void Filler::complete(const FillJob& job, const FillTask& task, const Done& done,
                      int thread) const {
  add_implicit_runs(job, task);
  require_unchanged_values(first_adds_up(*job.filled, task));
  assert(adds_up(*job.filled, task));
  done(*job.filled, task.begin, task.end, thread);
  if (!job.derived) return;
  for (size_t column = task.begin; column < task.end; ++column) {
    job.derived->histogram->subtract(column, job.histogram());
  }
  assert(adds_up(*job.derived, task));
  done(*job.derived, task.begin, task.end, thread);
}

void Filler::fill(std::span<const FillJob> jobs, const Done& done) {
  if (jobs.empty() || codes_.columns.empty()) return;
  const bool exchanges = shard_.costs.exchanges();
  schedule_.plan(jobs, /*all_wait=*/exchanges);
  const auto for_each = [&](std::span<const FillTask> tasks, const auto& work) {
    shard_.run(schedule_.nanoseconds(), tasks.size(), [&](size_t index, int thread) {
      work(jobs[tasks[index].job], tasks[index], thread);
    });
  };
  const Loan<GradientPair> later_pairs(arena_, lay_out_later_parts(jobs));
  later_pairs_ = later_pairs.data();
  for_each(schedule_.tasks(), [&](const FillJob& job, const FillTask& task, int thread) {
    add_rows(job, task);
    if (task.parts == 1 && !exchanges) complete(job, task, done, thread);
  });
  if (exchanges) {
    for_each(schedule_.completions(),
             [&](const FillJob& job, const FillTask& task, int) { add_later_parts(job, task); });
    add_other_shards(jobs);
  }
  for_each(schedule_.completions(), [&](const FillJob& job, const FillTask& task, int thread) {
    if (!exchanges) add_later_parts(job, task);
    complete(job, task, done, thread);
  });
}

}  // namespace exactgbm
