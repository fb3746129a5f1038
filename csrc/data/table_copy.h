#pragma once

#include <memory>
#include <span>
#include <vector>

#include "data/remainders.h"
#include "runtime/buffer.h"
#include "runtime/fork_safe_mutex.h"
#include "runtime/thread_pool.h"

namespace exactgbm {

// A copy of a dense float32 table, which can shrink once the table has codes: each column is held
// as floats, or else as remainders. Any thread may use it.
class TableCopy {
 public:
  using Floats = std::shared_ptr<const Buffer<float>>;

  TableCopy(const Table& table, ThreadPool& pool);

  size_t rows() const { return rows_; }
  FeatureIndex features() const { return static_cast<FeatureIndex>(columns_.size()); }

  // The values of some columns, in the order of the rows. They are made anew from any remainders.
  std::vector<Floats> read(std::span<const FeatureIndex> features, ThreadPool& pool) const;
  // The same for all columns, which are held as floats from then on.
  std::vector<Floats> expand(ThreadPool& pool);
  // Lets go of a column's floats. The remainders keep their codes alive.
  void shrink(FeatureIndex feature, std::shared_ptr<const Remainders> remainders);

 private:
  struct Held {
    Floats floats;
    std::shared_ptr<const Remainders> remainders{};
    bool has_floats = true;  // changes last, so that a forked child finds one of the two whole
  };

  size_t rows_;
  std::vector<Held> columns_;
  mutable ForkSafeMutex mutex_;
};

}  // namespace exactgbm
