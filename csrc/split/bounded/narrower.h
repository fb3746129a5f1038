#pragma once

#include "runtime/arena.h"
#include "split/bounded/picks.h"
#include "split/bounded/workbench.h"
#include "split/bounded/zoom.h"

namespace exactgbm {

// *Narrows* the stretches of nodes that have many open rows, without reading those rows' values.
//
// The rows are picked a tile at a time, and added up by their codes in finer bins. Those bins are
// summed over the shards and bounded like any others, and the ones that stay open make the new
// stretches. All of a node's columns raise its cutoff first, so most of them close. As far as there
// is room, the picked rows are remembered for the refinement (near_rows.h). If the finer bins would
// take too much memory, the columns are narrowed in several *waves*.
class Narrower {
 public:
  Narrower(const Shard& shard, const Codes& codes, Arena& arena, std::span<Workbench> benches)
      : shard_(shard), codes_(codes), arena_(arena), benches_(benches) {}

  // The new stretches last until the next call, and their near rows until the scratchpads are
  // cleared.
  void narrow(std::span<OpenNode> nodes);

 private:
  struct OpenColumn {
    Zoom zoom;
    size_t first_pair;  // among the record's

    uint32_t index() const { return zoom.stretches()[0].column; }
  };

  // A node's columns in one wave. Each part of its rows has its own pairs, and the first parts of
  // all records lie side by side.
  struct alignas(kCacheLine) Record {
    OpenNode* open;
    size_t wave = 0;
    std::vector<OpenColumn> columns{};
    size_t first_pair = 0, pairs = 0, first_later_pair = 0, parts = 1;
    double nanoseconds = 0;
    std::vector<Stretch> narrowed{};
    std::vector<NearRows> near{};  // by column, then by part
    bool forgot_rows = false;

    std::span<NearRows> near_of(const OpenColumn& column) {
      return std::span(near).subspan((&column - columns.data()) * parts, parts);
    }
  };

  // Some of a node's columns, their picks, and a part of its rows.
  struct Task {
    Record* record;
    std::span<const OpenColumn> columns;
    size_t first_pick, end_pick, part;
    double nanoseconds;
    size_t room = 0;  // for near rows
    bool forgot_rows = false;
  };

  static std::span<const Stretch> stretches_of(std::span<const OpenColumn> columns);
  void choose_nodes(std::span<OpenNode> nodes);
  void zoom_in(OpenNode& open);
  void plan_tasks(Record& record, double batch_nanoseconds);
  GradientPair* pairs_of(const Record& record, size_t part) const;
  void add_rows(Task& task, Workbench& bench) const;
  void add_later_parts(const Record& record, size_t first) const;
  bool scan(const Record& record, const OpenColumn& column, const Stretch& stretch,
            Workbench& bench) const;
  void find_stretches(Record& record, Workbench& bench) const;
  void narrow_wave(std::span<Record> records);
  void hand_stretches_over();

  const Shard& shard_;
  const Codes& codes_;
  Arena& arena_;
  const std::span<Workbench> benches_;  // by thread
  std::vector<Record> records_;
  std::vector<Pick> picks_;
  std::vector<Task> tasks_;
  std::vector<std::pair<const Record*, size_t>> merges_;  // with their first pair
  GradientPair* pairs_ = nullptr;                         // on loan during a call
  size_t used_pairs_ = 0;                                 // in the current wave
  size_t waves_ = 0;
};

}  // namespace exactgbm
