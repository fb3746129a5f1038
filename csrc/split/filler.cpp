#include "split/filler.h"

#include <algorithm>
#include <cstring>

#include "split/fill_kernels.h"

namespace exactgbm {
namespace {

// With fewer tasks than this for each thread, they are divided: by rows, or else by columns.
constexpr size_t kTasksPerThread = 4;  // on two cores, 1 and 2 did as well
// Work is counted in adds. In profiles, clearing and bounding a cell took about this many.
constexpr size_t kAddsPerCell = 4;
// A part of the rows must add this many times as much as it has to clear and merge. 1 to 8 did
// alike.
constexpr size_t kLeastAddsPerCell = 4;
// A slice of the columns must have this much work, and more for each row that it reads again. From
// 2,000 to 30,000 and from 6 to 24 did alike; with no slices, trees of 255 leaves took 5% longer.
constexpr size_t kLeastSliceWork = 8000, kSliceWorkPerRow = 24;

// The cells of the columns [begin, end) of a histogram that is being filled.
struct CellRange {
  size_t first, count;
};

CellRange cells_of(const Histogram& histogram, size_t begin, size_t end) {
  const Window &first = histogram.windows[begin], &last = histogram.windows[end - 1];
  return {first.offset, last.offset + last.cells() - first.offset};
}

PanelFill describe(const Panel& panel, size_t begin, size_t end, const Histogram& histogram,
                   GradientPair* cells) {
  PanelFill fill{};
  fill.codes = panel.codes.data() + (begin - panel.first);
  fill.stride = panel.stride;
  fill.lanes = end - begin;
  fill.cells = cells + histogram.windows[begin].offset;
  fill.centre = histogram.centre;
  for (size_t lane = 0; lane < fill.lanes; ++lane) {
    const Window& window = histogram.windows[begin + lane];
    fill.first[lane] = window.first;
    fill.shift[lane] = window.shift;
    fill.last_bin[lane] = missing_bin(window.bins);
    fill.bin_bits[lane] = window.ranked ? 5 : 4;
    fill.offset[lane] = (window.offset - histogram.windows[begin].offset) * sizeof(GradientPair);
    fill.sign[lane] = window.ranked ? sizeof(GradientPair) : 0;
    if (window.bins > 0) fill.wanted[fill.wanted_lanes++] = lane;
  }
  return fill;
}

}  // namespace

size_t Filler::Task::work() const { return adds + kAddsPerCell * cells; }

std::vector<Filler::Task> Filler::whole_tasks(std::span<const FillJob> jobs) const {
  std::vector<Task> tasks;
  for (size_t job = 0; job < jobs.size(); ++job) {
    const size_t rows = shard_.partition.count(jobs[job].source());
    const auto add = [&](size_t begin, size_t end, size_t adds_per_row) {
      const size_t cells = cells_of(jobs[job].histogram(), begin, end).count;
      tasks.push_back({job, begin, end, rows * adds_per_row, cells});
    };
    if (codes_.thin_columns > 0) {
      add(0, codes_.thin_columns, 2 * (codes_.thin_entries_per_row(shard_.columns.rows()) + 1));
    }
    for (const Panel& panel : codes_.panels) {
      add(panel.first, panel.first + panel.width, panel.width + 2);
    }
  }
  return tasks;
}

// Where the cells outweigh the rows, only its columns can make one node work for several threads.
void Filler::add_slices(const FillJob& job, const Task& whole, size_t share) {
  const size_t columns = whole.end - whole.begin, threads = shard_.pool.active_threads();
  const size_t rows = shard_.partition.count(job.source());
  const size_t wanted = whole.work() / share + 1;
  const size_t affordable = whole.work() / (kLeastSliceWork + kSliceWorkPerRow * rows);
  size_t slices = std::clamp<size_t>(std::min(wanted, affordable), 1, columns);
  if (slices > threads) slices -= slices % threads;
  if (slices == 1 || whole.begin < codes_.thin_columns) return tasks_.push_back(whole);
  for (size_t slice = 0; slice < slices; ++slice) {
    Task& task = tasks_.emplace_back(whole);
    task.begin = whole.begin + columns * slice / slices;
    task.end = whole.begin + columns * (slice + 1) / slices;
    task.place = (slice * threads / slices + 0.5) / threads;
  }
}

void Filler::add_completions(const Task& task) {
  const size_t columns = task.end - task.begin;
  const size_t pieces = std::min<size_t>(columns, shard_.pool.active_threads());
  for (size_t piece = 0; piece < pieces; ++piece) {
    Task& completion = completions_.emplace_back(task);
    completion.begin = task.begin + columns * piece / pieces;
    completion.end = task.begin + columns * (piece + 1) / pieces;
    completion.place = (piece + 0.5) / pieces;
  }
}

size_t Filler::plan(std::span<const FillJob> jobs) {
  const std::vector<Task> wholes = whole_tasks(jobs);
  size_t work = 0;
  for (const Task& task : wholes) work += task.work();
  const size_t share = work / (kTasksPerThread * shard_.pool.active_threads()) + 1;

  // Every task of a job has as many parts as its largest wants.
  std::vector<size_t> parts(jobs.size(), 1);
  const size_t most_parts = std::min<size_t>(shard_.partition.blocks(), shard_.pool.threads());
  for (const Task& task : wholes) {
    if (jobs[task.job].sibling) continue;
    const size_t affordable = task.adds / (kLeastAddsPerCell * task.cells);
    const size_t wanted = std::min(task.work() / share + 1, affordable);
    parts[task.job] = std::clamp(wanted, parts[task.job], most_parts);
  }
  later_parts_.resize(std::max(later_parts_.size(), jobs.size()));
  for (size_t job = 0; job < jobs.size(); ++job) {
    for (size_t part = 1; part < parts[job]; ++part) {
      later_parts_[job].push_back(pool_.take(jobs[job].histogram().windows, 0));
    }
  }

  tasks_.clear();
  completions_.clear();
  for (Task task : wholes) {
    task.parts = parts[task.job];
    if (task.parts > 1 || !shard_.peers.alone()) add_completions(task);
    if (task.parts == 1) add_slices(jobs[task.job], task, share);
    // A thread starts on the parts that cover its own blocks.
    for (; task.parts > 1 && task.part < task.parts; ++task.part) {
      task.place = (task.part + 0.5) / task.parts;
      tasks_.push_back(task);
    }
  }
  std::ranges::stable_sort(tasks_, {}, &Task::place);
  std::ranges::stable_sort(completions_, {}, &Task::place);
  return work;
}

void Filler::fill_part(const FillJob& job, const Task& task, GradientPair* cells) const {
  const CellRange range = cells_of(job.histogram(), task.begin, task.end);
  if (!job.sibling) std::memset(cells + range.first, 0, range.count * sizeof(GradientPair));
  const double factor = job.sibling ? -1 : 1;
  const auto for_each_block = [&](const auto& fill_rows) {
    const size_t blocks = shard_.partition.blocks(), end = blocks * (task.part + 1) / task.parts;
    for (size_t block = blocks * task.part / task.parts; block < end; ++block) {
      fill_rows(shard_.partition.rows(job.source(), block));
    }
  };
  if (task.begin < codes_.thin_columns) {
    return for_each_block([&](std::span<const RowIndex> rows) {
      fill_kernels().fill_thin(codes_.thin_row_starts.data(), codes_.thin_cells.data(), cells,
                               shard_.gradients, factor, rows.data(), rows.size());
    });
  }
  const Panel& panel = codes_.panels[(task.begin - codes_.thin_columns) / kPanelWidth];
  const PanelFill fill = describe(panel, task.begin, task.end, job.histogram(), cells);
  if (fill.wanted_lanes == 0) return;
  for_each_block([&](std::span<const RowIndex> rows) {
    fill_kernels().fill_panel(fill, shard_.gradients, factor, rows.data(), rows.size());
  });
}

void Filler::add_parts(const FillJob& job, size_t index, size_t begin, size_t end) const {
  const CellRange range = cells_of(job.histogram(), begin, end);
  for (const Histogram& part : later_parts_[index]) {
    fill_kernels().add(&job.histogram().cells[range.first], &part.cells[range.first], range.count);
  }
}

void Filler::add_implicit_runs(const FillJob& job, size_t begin, size_t end) const {
  for (size_t column = begin; column < std::min(end, codes_.thin_columns); ++column) {
    const CodedColumn& coded = codes_.columns[column];
    GradientPair* cells = job.histogram().cells_of(column);
    const uint32_t missing = missing_bin(coded.codes);
    GradientPair rest = job.node->rule.total - cells[missing];
    for (uint32_t bin = 0; bin < coded.codes; ++bin) rest = rest - cells[bin];
    cells[std::min<uint32_t>(coded.implicit, missing)] += rest;
  }
}

void Filler::sum_over_shards(std::span<const FillJob> jobs) {
  const auto doubles_of = [&](const FillJob& job) {
    return std::span(&job.histogram().cells[0].g,
                     2 * cells_of(job.histogram(), 0, codes_.columns.size()).count);
  };
  if (jobs.size() == 1) return shard_.peers.sum(doubles_of(jobs[0]));
  message_.clear();
  for (const FillJob& job : jobs) {
    message_.insert(message_.end(), doubles_of(job).begin(), doubles_of(job).end());
  }
  shard_.peers.sum(message_);
  const double* next = message_.data();
  for (const FillJob& job : jobs) {
    std::copy_n(next, doubles_of(job).size(), doubles_of(job).begin());
    next += doubles_of(job).size();
  }
}

void Filler::fill(std::span<const FillJob> jobs, const Done& done) {
  if (jobs.empty() || codes_.columns.empty()) return;
  const size_t work = plan(jobs);
  const bool alone = shard_.peers.alone();
  const auto complete = [&](const Task& task, int thread) {
    add_implicit_runs(jobs[task.job], task.begin, task.end);
    done(task.job, task.begin, task.end, thread);
  };
  shard_.run(work, tasks_.size(), [&](size_t index, int thread) {
    const Task& task = tasks_[index];
    const FillJob& job = jobs[task.job];
    const Histogram& into = task.part ? later_parts_[task.job][task.part - 1] : job.histogram();
    fill_part(job, task, into.cells.data());
    if (task.parts == 1 && alone) complete(task, thread);
  });
  shard_.run(work, completions_.size(), [&](size_t index, int thread) {
    const Task& task = completions_[index];
    add_parts(jobs[task.job], task.job, task.begin, task.end);
    if (alone) complete(task, thread);
  });
  if (!alone) {
    sum_over_shards(jobs);
    shard_.run(work, completions_.size(),
               [&](size_t index, int thread) { complete(completions_[index], thread); });
  }
  for (std::vector<Histogram>& parts : std::span(later_parts_).first(jobs.size())) {
    for (Histogram& part : parts) pool_.give_back(part);
    parts.clear();
  }
}

}  // namespace exactgbm
