#pragma once

#include <functional>

#include "distributed/joint_sum.h"
#include "runtime/arena.h"
#include "split/histogram/fill_schedule.h"

namespace exactgbm {

// Carries out batches of fills:
//   1. add this shard's rows, each part of them to its own histogram;
//   2. add up the parts, and then the shards in the *summed columns*;
//   3. complete the columns: add the thin ones' implicit runs, and subtract from the parent's.
class Filler {
 public:
  // Is told that a node's columns [begin, end) are complete, while they are still in the cache.
  using Done = std::function<void(const SearchNode& node, size_t begin, size_t end, int thread)>;

  // Columns beyond the first `summed_columns` keep this shard's sums, and must not be thin.
  Filler(const Shard& shard, const Codes& codes, Arena& arena, size_t summed_columns)
      : shard_(shard),
        codes_(codes),
        arena_(arena),
        summed_columns_(summed_columns),
        schedule_(shard, codes) {}

  void fill(std::span<const FillJob> jobs, const Done& done);

 private:
  GradientPair* pairs_of_part(const FillJob& job, const Strip& strip, size_t part) const;
  void add_rows(const FillJob& job, const FillTask& task) const;
  void add_later_parts(const FillJob& job, const Strip& strip) const;
  void add_other_shards(std::span<const FillJob> jobs);
  void add_implicit_runs(const FillJob& job, const Strip& strip) const;
  void complete(const FillJob& job, const Strip& strip, const Done& done, int thread) const;

  const Shard& shard_;
  const Codes& codes_;
  Arena& arena_;
  const size_t summed_columns_;
  FillSchedule schedule_;
  GradientPair* later_pairs_ = nullptr;  // on loan during a batch
  JointSum joint_sum_;
};

}  // namespace exactgbm
