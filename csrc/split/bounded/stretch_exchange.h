#pragma once

#include "data/codes.h"
#include "distributed/list_exchange.h"
#include "split/bounded/bound_kernels.h"
#include "split/bounded/stretch.h"

namespace exactgbm {

// Brings the shards' rows of the open stretches together: begin, keep, exchange, read.
//
// Sending rows is dear, so long stretches are first *sifted*. They are cut into fine bins of equal
// width, which are summed over the shards and bounded like any others. Only the rows of the fine
// bins that stay open travel, in *pieces*. On 4M rows, that saved two Dask workers a fifth of their
// time.
//
// Stretches are numbered in the order of the nodes given to `begin`.
class StretchExchange {
 public:
  StretchExchange(const Shard& shard, const Codes& codes)
      : shard_(shard),
        codes_(codes),
        scratch_(shard.pool.threads()),
        lists_(shard.pool.threads()) {}

  void begin(std::span<const OpenNode> nodes);

  // Takes this shard's rows of a stretch: `sum_at(0)` to `sum_at(count - 1)`, by rising value.
  template <class SumAt>
  void keep(size_t stretch, size_t count, const SumAt& sum_at, int thread) {
    std::vector<ValueSum>& kept = scratch_[thread].kept;
    const size_t first = kept.size();
    Record& record = records_[stretch];
    record.own = {thread, first, append_merged(kept, count, sum_at)};
    if (record.bins > 0) fill(record);
  }

  // The work is about `nanoseconds` long.
  void exchange(size_t nanoseconds);

  // Calls visit(before, sums) for each piece of the stretch that is still open. `before` sums the
  // node's present values below the piece. `sums`, never empty, has its values once each,
  // ascending.
  template <class Visit>
  void read(size_t stretch, int thread, const Visit& visit) {
    for (const Piece& piece : records_[stretch].pieces) {
      visit(piece.before, lists_.merged(records_[stretch].first_list + piece.first_bin, thread));
    }
  }

 private:
  // Neighbouring fine bins that stay open, or all of a stretch that is not sifted.
  struct Piece {
    uint32_t first_bin, end_bin;
    GradientPair before;
  };

  struct Record {
    const SearchNode* node;
    const Stretch* stretch;
    uint32_t bins = 0;  // none unless it is sifted
    double lowest = 0, bins_per_unit = 0;
    size_t first_pair = 0, first_list = 0;
    struct {
      int thread;
      size_t first, count;
    } own{};  // where this shard's rows are kept
    std::vector<Piece> pieces{};

    uint32_t bin_of(double value) const;
  };

  struct alignas(64) Scratch {
    std::vector<ValueSum> kept;
    Buffer<LiveBin> live;
  };

  void choose_bins(Record& record) const;
  std::span<const ValueSum> own_rows(const Record& record) const;
  void fill(const Record& record);
  ScanResult scan(const Record& record, double cutoff, LiveBin* live) const;
  void sift(std::span<Record> of_one_node, Scratch& scratch) const;
  void post(const Record& record, int thread);

  const Shard& shard_;
  const Codes& codes_;
  std::vector<Record> records_;
  std::vector<std::span<Record>> by_node_;
  std::vector<GradientPair> pairs_;  // two for each fine bin, as in a histogram
  std::vector<Scratch> scratch_;
  ListExchange lists_;
};

}  // namespace exactgbm
