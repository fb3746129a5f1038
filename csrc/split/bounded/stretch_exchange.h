#pragma once

#include "distributed/list_exchange.h"
#include "gradients/value_sorter.h"
#include "runtime/system/processor.h"
#include "split/bounded/bin_scanner.h"
#include "split/bounded/fine_bins.h"

namespace exactgbm {

// Brings the shards' rows of the open stretches together: begin, keep, exchange, read.
//
// Sending rows is dear, so long stretches are first sifted (sifter.h), in fine bins that are summed
// over the shards. Only the rows of the bins that stay live travel, in *pieces*. On 4M rows, that
// saved two Dask workers a fifth of their time.
//
// Stretches are numbered in the order of the nodes given to `begin`.
class StretchExchange {
 public:
  explicit StretchExchange(const Shard& shard)
      : shard_(shard), scratch_(shard.pool.threads()), lists_(shard.pool.threads()) {}

  void begin(std::span<const OpenNode> nodes);

  // Takes some of this shard's rows of a stretch, in any order. They must last until the exchange.
  void keep(size_t stretch, std::span<const ValueSum> rows, int thread);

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
    const OpenNode* open;
    const Stretch* stretch;
    FineBins fine{};  // none unless it is sifted
    size_t first_pair = 0, first_list = 0;
    std::vector<std::span<const ValueSum>> own{};
    std::vector<Piece> pieces{};
  };

  struct alignas(kCacheLine) Scratch {
    Buffer<uint32_t> bins;
    std::vector<ValueSum> posted;
    BinScanner scanner;
    ValueSorter sorter;
  };

  void sift(std::span<Record> of_one_node, Scratch& scratch) const;
  void post(const Record& record, int thread);

  const Shard& shard_;
  std::vector<Record> records_;
  std::vector<std::span<Record>> by_node_;
  std::vector<GradientPair> pairs_;  // two for each fine bin, as in a histogram
  std::vector<Scratch> scratch_;
  ListExchange lists_;
};

}  // namespace exactgbm
