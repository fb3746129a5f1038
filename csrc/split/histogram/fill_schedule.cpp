#include "split/histogram/fill_schedule.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace exactgbm {

// A row's thin entries are listed together, so they count as one lane.
size_t FillSchedule::lanes_in(const Strip& strip) const {
  if (is_thin(strip)) return 1;
  return codes_.columns[strip.end - 1].lane + 1 - codes_.columns[strip.begin].lane;
}

PairRange FillSchedule::pairs_in(const Strip& strip) const {
  return jobs_[strip.job].histogram().range_of(strip.begin, strip.end);
}

FillSize FillSchedule::size_of(const Strip& strip) const {
  const FillJob& job = jobs_[strip.job];
  const size_t adds_per_row =
      is_thin(strip)
          ? FillCosts::thin_adds_per_row(codes_.thin_entries_per_row(shard_.columns.rows()))
          : lanes_in(strip);
  return {job.source().count, adds_per_row, pairs_in(strip).count, job.derived != nullptr};
}

void FillSchedule::estimate(Strip& strip) const {
  strip.time = strip.begin < strip.end ? costs_.time(size_of(strip)) : 0;
}

// Takes about this share of the work off the front of a strip, and at least one lane.
Strip FillSchedule::take_lanes(Strip& strip, double share) const {
  const auto time_until = [&](size_t end) {
    return FillCosts::lanes_time(size_of({strip.job, strip.begin, end}));
  };
  const double wanted = share * time_until(strip.end);
  size_t end = end_of_lane(strip.begin);
  for (double time = time_until(end); end < strip.end; end = end_of_lane(end)) {
    const double longer = time_until(end_of_lane(end));
    if (std::exchange(time, longer) + longer >= 2 * wanted) break;
  }
  Strip taken = strip;
  taken.end = strip.begin = end;
  estimate(taken);
  estimate(strip);
  return taken;
}

void FillSchedule::list_strips() {
  strips_.clear();
  for (size_t job = 0; job < jobs_.size(); ++job) {
    if (codes_.thin_columns > 0) strips_.push_back({job, 0, codes_.thin_columns});
    for (const Panel& panel : codes_.panels) {
      strips_.push_back(
          {job, codes_.lanes[panel.first].first, codes_.lanes[panel.first + panel.width - 1].end});
    }
  }
  nanoseconds_ = 0;
  for (Strip& strip : strips_) {
    estimate(strip);
    nanoseconds_ += strip.time;
  }
}

// A strip for several threads is best cut both ways, and its lanes are cut first.
void FillSchedule::slice_long_strips(size_t threads) {
  for (size_t index = 0, count = strips_.size(); index < count; ++index) {
    const FillSize size = size_of(strips_[index]);
    const double share = strips_[index].time / nanoseconds_;
    strips_[index].most_parts = costs_.most_parts(size, share);
    Strip rest = strips_[index];
    size_t slices = costs_.slices(size, share, threads, lanes_in(rest));
    if (slices == 1) continue;
    strips_[index] = take_lanes(rest, 1.0 / slices);
    while (rest.begin < rest.end) strips_.push_back(take_lanes(rest, 1.0 / --slices));
  }
}

void FillSchedule::add_task(const FillTask& task, double time) {
  tasks_.push_back(task);
  std::ranges::pop_heap(loads_, std::greater());
  loads_.back() += time;
  std::ranges::push_heap(loads_, std::greater());
}

void FillSchedule::place(Strip strip) {
  while (strip.begin < strip.end) {
    const FillSize size = size_of(strip);
    if (lanes_in(strip) == 1 || !costs_.cuts_lanes(size, least_load())) return place_parts(strip);
    const double time = strip.time;
    const Strip taken = take_lanes(strip, least_load().room / time);
    // The time of reading the rows again is in nobody's share.
    add_task({taken, 0, 0, size.rows}, time - strip.time);
  }
}

void FillSchedule::place_parts(Strip strip) {
  const FillSize size = size_of(strip);
  const size_t first_task = tasks_.size();
  size_t part = 0, first_row = 0;
  for (double left = strip.time; left > 0; ++part) {
    const double own = FillCosts::part_time(size, left, least_load(), strip.most_parts - part);
    left -= own;
    const size_t end_row = size.rows - static_cast<size_t>(size.rows * (left / strip.time));
    add_task({strip, part, std::exchange(first_row, end_row), end_row}, own);
  }
  strip.parts = part;
  strip.first_later_pair = later_pairs_;
  strip.later_stride = (size.pairs + 7) / 8 * 8;  // so that parts share no cache line
  later_pairs_ += (strip.parts - 1) * strip.later_stride;
  for (Strip& task : std::span(tasks_).subspan(first_task)) task = strip;
}

// Thin columns can be completed one by one, and a bundle only as a whole.
void FillSchedule::slice_completion(const Strip& whole, size_t slices) {
  const PairRange all = pairs_in(whole);
  for (Strip rest = whole; rest.begin < rest.end; --slices) {
    Strip slice = rest;
    const size_t wanted = pairs_in(rest).count / slices;
    for (slice.end = slice.begin; slice.end < rest.end;) {
      slice.end = is_thin(whole) ? slice.end + 1 : end_of_lane(slice.end);
      if (pairs_in(slice).count >= wanted) break;
    }
    slice.first_later_pair += pairs_in(slice).first - all.first;
    slice.time = whole.time * pairs_in(slice).count / all.count;
    completions_.push_back(slice);
    rest.begin = slice.end;
  }
}

void FillSchedule::list_completions(bool all_wait) {
  strips_.clear();
  double time = 0;
  for (const FillTask& task : tasks_) {
    if (task.part > 0 || (task.parts == 1 && !all_wait)) continue;
    time += strips_.emplace_back(task).time = FillCosts::completion_time(size_of(task), task.parts);
  }
  completions_.clear();
  const int threads = shard_.pool.active_threads();
  for (const Strip& whole : strips_)
    slice_completion(whole, FillCosts::completion_slices(whole.time / time, threads));
  std::ranges::sort(completions_, std::greater(), &Strip::time);
}

void FillSchedule::plan(std::span<const FillJob> jobs, bool all_wait) {
  jobs_ = jobs;
  list_strips();
  tasks_.clear();
  later_pairs_ = 0;
  const size_t threads = FillCosts::threads_for(nanoseconds_, shard_.pool.active_threads());
  slice_long_strips(threads);
  if (threads == 1) {
    for (const Strip& strip : strips_) tasks_.push_back({strip, 0, 0, size_of(strip).rows});
  } else {
    std::ranges::sort(strips_, std::greater(), &Strip::time);
    level_ = 0;
    for (const Strip& strip : strips_) level_ += strip.time / threads;
    loads_.assign(threads, 0);
    for (const Strip& strip : strips_) place(strip);
  }
  list_completions(all_wait);
}

}  // namespace exactgbm
