#pragma once

#include "runtime/arena.h"
#include "split/bounded/picks.h"
#include "split/bounded/workbench.h"

namespace exactgbm {

// *Narrows* the stretches of nodes that have more open rows than there is room to keep.
//
// The rows are picked a few at a time, added up in fine bins and forgotten. The fine bins are
// summed over the shards and bounded like any others, and those that stay live make the new
// stretches. All of a node's columns raise its cutoff first, so most of them close.
class Narrower {
 public:
  Narrower(const Shard& shard, const Codes& codes, Arena& arena, std::span<Workbench> benches)
      : shard_(shard), codes_(codes), arena_(arena), benches_(benches) {}

  // The new stretches last until the next call.
  void narrow(std::span<OpenNode> nodes);

 private:
  struct Divided {
    FineBins fine;  // none if the stretch's values cannot be told apart by bins
    size_t first_pair;
  };

  // Each part of a node's rows has its own pairs. The first parts of all nodes lie side by side.
  struct alignas(kCacheLine) Record {
    OpenNode* open;
    std::vector<Divided> divided{};  // like the node's stretches
    size_t first_pair = 0, pairs = 0, first_later_pair = 0, parts = 1;
    double nanoseconds = 0;
    std::vector<Stretch> narrowed{};
  };

  struct Task {
    const Record* record;
    size_t first_pick, end_pick, part;
  };

  void choose_nodes(std::span<OpenNode> nodes);
  void divide(Record& record);
  void plan_tasks(Record& record, double batch_nanoseconds);
  GradientPair* pairs_of(const Record& record, size_t part) const;
  void add_rows(const Task& task, Workbench& bench) const;
  void add_later_parts(const Record& record) const;
  Stretch part_of(const Stretch& whole, const FineBins& fine, std::span<const LiveBin> run) const;
  void find_stretches(Record& record, BinScanner& scanner) const;

  const Shard& shard_;
  const Codes& codes_;
  Arena& arena_;
  const std::span<Workbench> benches_;  // by thread
  std::vector<Record> records_;
  std::vector<Pick> picks_;
  std::vector<Task> tasks_;
  GradientPair* pairs_ = nullptr;  // on loan during a call
  size_t used_pairs_ = 0;
};

}  // namespace exactgbm
