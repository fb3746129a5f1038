#pragma once

#include "runtime/system/processor.h"
#include "split/bounded/picks.h"
#include "split/bounded/stretch_exchange.h"
#include "split/bounded/workbench.h"

namespace exactgbm {

// Finds the best thresholds inside stretches: picks their rows, and sifts those.
//
// A task does both, unless it has only a part of the rows. Then it keeps what it picked, and the
// rest of the work on the stretch is *postponed* to a second loop. Between shards, every stretch
// is.
class Refiner {
 public:
  Refiner(const Shard& shard, const Codes& codes, std::span<Workbench> benches);

  // Offers each node its thresholds. Returns how many rows were picked.
  size_t refine(std::span<const OpenNode> nodes);

 private:
  // A pick, in a part of its node's rows.
  struct alignas(kCacheLine) Task : Pick {
    size_t part = 0, parts = 1;
    size_t first_postponed = kNotPostponed;
    Split best{};
    size_t rows = 0;
  };
  static constexpr size_t kNotPostponed = SIZE_MAX;

  struct alignas(kCacheLine) Postponed {
    const OpenNode* open;
    const Stretch* stretch;
    size_t first_list, parts;
    FineBins fine;  // if there are any, the tasks add their rows up in these
    Split best;
  };

  // The rows of a stretch that a task has kept, and their H.
  struct List : BinnedRows {
    double h;
  };

  void add_parts(const Pick& pick, size_t parts);
  void plan(std::span<const OpenNode> nodes);
  void pick(Task& task, int thread);
  std::span<const List> lists_of(const Postponed& postponed) const;
  void keep(const Postponed& postponed, size_t part, std::span<const ValueSum> rows,
            Scratchpad& pad);
  void finish(Postponed& own, Workbench& bench);
  void finish_alone();
  void finish_jointly(std::span<const OpenNode> nodes);

  const Shard& shard_;
  const Codes& codes_;
  const std::span<Workbench> benches_;  // by thread
  std::vector<Pick> picks_;
  std::vector<Task> tasks_;
  std::vector<Postponed> postponed_;
  std::vector<List> lists_;
  double nanoseconds_ = 0, postponed_nanoseconds_ = 0;
  StretchExchange exchange_;
};

}  // namespace exactgbm
