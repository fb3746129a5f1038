#include "split/histogram/filler.h"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "split/changed_values.h"
#include "split/histogram/fill_kernels.h"
#include "split/histogram/lane_fill.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// Whether each of the columns that has bins counts every row of the node once.
[[maybe_unused]] bool adds_up(const SearchNode& node, const Strip& strip) {
  for (size_t column = strip.begin; column < strip.end; ++column) {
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
bool first_adds_up(const SearchNode& node, const Strip& strip) {
  for (size_t column = strip.begin; column < strip.end; ++column) {
    const Window& window = node.histogram->windows[column];
    if (window.bins == 0) continue;
    const size_t pairs = window.two_pairs ? 2 * window.bins : window.bins;
    const GradientPair present = fill_kernels().sum(node.histogram->pairs_of(column), pairs);
    return node.histogram->widths.decode(present) + node.histogram->missing(column) ==
           node.rule.total;
  }
  return true;
}

}  // namespace

// Returns the strip's first pair.
GradientPair* Filler::pairs_of_part(const FillJob& job, const Strip& strip, size_t part) const {
  if (part > 0) return &later_pairs_[strip.first_later_pair + (part - 1) * strip.later_stride];
  return &job.histogram().pairs[job.histogram().range_of(strip.begin, strip.end).first];
}

void Filler::add_rows(const FillJob& job, const FillTask& task) const {
  GradientPair* pairs = pairs_of_part(job, task, task.part);
  const size_t count = job.histogram().range_of(task.begin, task.end).count;
  if (!job.sibling || task.part > 0) std::memset(pairs, 0, count * sizeof(GradientPair));
  const double factor = job.sibling ? -1 : 1;
  const RowsPart rows{job.source(), task.first_row, task.end_row};
  if (task.begin >= codes_.thin_columns) {
    return fill_lanes(codes_, task.begin, task.end, job.histogram(), pairs, rows,
                      shard_.tree.gradients, factor);
  }
  rows.for_each_list([&](std::span<const RowIndex> some) {
    fill_kernels().fill_thin(codes_.thin_row_starts.data(), codes_.thin_pairs.data(), pairs,
                             shard_.tree.gradients, factor, some.data(), some.size());
  });
}

void Filler::add_later_parts(const FillJob& job, const Strip& strip) const {
  const size_t count = job.histogram().range_of(strip.begin, strip.end).count;
  for (size_t part = 1; part < strip.parts; ++part) {
    fill_kernels().add(pairs_of_part(job, strip, 0), pairs_of_part(job, strip, part), count);
  }
}

void Filler::add_other_shards(std::span<const FillJob> jobs) {
  std::vector<std::span<GradientPair>> arrays;
  for (const FillJob& job : jobs) {
    const size_t pairs = job.histogram().range_of(0, summed_columns_).count;
    arrays.push_back(job.histogram().pairs.first(pairs));
  }
  joint_sum_.sum(arrays, shard_.peers);
}

void Filler::add_implicit_runs(const FillJob& job, const Strip& strip) const {
  for (size_t column = strip.begin; column < std::min(strip.end, codes_.thin_columns); ++column) {
    const CodedColumn& coded = codes_.columns[column];
    GradientPair* pairs = job.histogram().pairs_of(column);
    const uint32_t missing = missing_bin(coded.codes);
    GradientPair rest = job.filled->rule.total - pairs[missing];
    for (uint32_t bin = 0; bin < coded.codes; ++bin) rest = rest - pairs[bin];
    pairs[std::min<uint32_t>(coded.implicit, missing)] += rest;
  }
}

void Filler::complete(const FillJob& job, const Strip& strip, const Done& done, int thread) const {
  add_implicit_runs(job, strip);
  const Strip summed{strip.job, strip.begin, std::min(strip.end, summed_columns_)};
  require_unchanged_values(first_adds_up(*job.filled, summed));
  assert(adds_up(*job.filled, summed));
  if (!job.derived) return done(*job.filled, strip.begin, strip.end, thread);
  // A few columns at a time go through all three steps, while they are in the first-level cache.
  for (size_t begin = strip.begin, end; begin < strip.end; begin = end) {
    size_t pairs = 0;
    for (end = begin; end < strip.end && pairs < tuning::kCompletedPairs; ++end)
      pairs += job.histogram().windows[end].pairs();
    done(*job.filled, begin, end, thread);
    for (size_t column = begin; column < end; ++column)
      job.derived->histogram->subtract(column, job.histogram());
    done(*job.derived, begin, end, thread);
  }
  assert(adds_up(*job.derived, summed));
}

void Filler::fill(std::span<const FillJob> jobs, const Done& done) {
  if (jobs.empty() || codes_.columns.empty()) return;
  const bool exchanges = shard_.costs.exchanges() && summed_columns_ > 0;
  schedule_.plan(jobs, /*all_wait=*/exchanges);
  const auto for_each = [&](const auto tasks, const auto& work) {
    shard_.run_in_order(schedule_.nanoseconds(), tasks.size(), [&](size_t index, int thread) {
      work(jobs[tasks[index].job], tasks[index], thread);
    });
  };
  const Loan<GradientPair> later_pairs(arena_, schedule_.later_pairs());
  later_pairs_ = later_pairs.data();
  for_each(schedule_.tasks(), [&](const FillJob& job, const FillTask& task, int thread) {
    add_rows(job, task);
    if (task.parts == 1 && !exchanges) complete(job, task, done, thread);
  });
  if (exchanges) {
    for_each(schedule_.completions(),
             [&](const FillJob& job, const Strip& strip, int) { add_later_parts(job, strip); });
    add_other_shards(jobs);
  }
  for_each(schedule_.completions(), [&](const FillJob& job, const Strip& strip, int thread) {
    if (!exchanges) add_later_parts(job, strip);
    complete(job, strip, done, thread);
  });
}

}  // namespace exactgbm
