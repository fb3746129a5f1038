#pragma once

#include <memory>
#include <vector>

#include "data/remainders.h"
#include "runtime/buffer.h"
#include "runtime/fork_safe_mutex.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

// A copy of a dense float32 table, which can *shrink* once the table has codes: its columns are
// then held as remainders. Whoever needs the floats again *expands* it for good. Any thread may use
// it.
class TableCopy {
 public:
  using Floats = std::shared_ptr<const Buffer<float>>;

  // A column in one of its two forms, which lasts as long as this does.
  struct Held {
    Floats floats;
    std::shared_ptr<const Remainders> remainders{};

    SeatedValues values(Seats seats) const {
      return {{{floats ? floats->data() : nullptr}}, seats, remainders.get()};
    }
  };

  TableCopy(const Table& table, ThreadPool& pool);

  size_t rows() const { return rows_; }
  FeatureIndex features() const { return static_cast<FeatureIndex>(slots_.size()); }
  size_t shrunk_columns() const;

  // Only for the owner of the codes that it was shrunk by, if any.
  std::vector<Held> hold() const;
  std::vector<Floats> expand(ThreadPool& pool);

  // The caller holds the column's floats. It may shrink if nobody else does.
  bool may_shrink(FeatureIndex feature) const;
  // Returns whether it still could.
  bool shrink(FeatureIndex feature, std::shared_ptr<const Remainders> remainders);

 private:
  struct Slot : Held {
    // Changes between the other two, so that a forked child finds one whole.
    bool is_shrunk = false;
  };

  bool can_shrink(const Slot& slot) const { return !was_expanded_ && slot.floats.use_count() == 2; }

  size_t rows_;
  std::vector<Slot> slots_;
  bool was_expanded_ = false;
  mutable ForkSafeMutex mutex_;
};

}  // namespace exactgbm
