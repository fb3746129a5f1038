#pragma once

#include "gradients/value_sorter.h"
#include "split/bounded/bin_scanner.h"
#include "split/bounded/fine_bins.h"

namespace exactgbm {

// Offers the threshold after each of some ascending values, whose rows follow those in `before`.
void offer_sorted(const Stretch& stretch, GradientPair before, std::span<const ValueSum> sums,
                  Split& best);
// The same for up to ScoredCuts::kMost rows in any order. Cuts below `cutoff` may be left out.
void offer_few(const Surroundings& around, FeatureIndex feature, std::span<const ValueSum> rows,
               double cutoff, Split& best);

// Finds the best threshold in a stretch without sorting its rows, for one thread.
//
// To *sift* rows is to add them up in fine bins, bound those like any others, and keep the rows of
// the bins that stay live. That is repeated until few enough are left to score them all.
class Sifter {
 public:
  // `rows` are all of the node's in the stretch, and are overwritten.
  void search(const OpenNode& open, const Stretch& stretch, std::span<ValueSum> rows, Split& best);
  // The same for rows that have been through the first step of a sifting, in parts.
  void search(const OpenNode& open, const Stretch& stretch, const FineBins& fine,
              std::span<const BinnedRows> parts, Split& best);

 private:
  // Rows that are still in the running, with the node's present values below them.
  struct Piece {
    std::span<ValueSum> rows;
    ValueRange values;
    GradientPair before;
    int siftings;
  };

  // Neighbouring live bins, and the rows in them.
  struct Run {
    GradientPair before;
    std::vector<ValueSum> rows;
  };

  struct BinState {
    static constexpr uint32_t kNone = UINT32_MAX;
    uint32_t run = kNone, last_row = kNone;  // the second is a place in the run
  };

  void find_runs(uint32_t bins);
  void offer_all(const Stretch& stretch, const Piece& piece, double cutoff, Split& best);
  void finish(const OpenNode& open, const Stretch& stretch, double cutoff, Split& best);
  void keep_live_rows(std::span<const BinnedRows> parts, uint32_t bins);
  void make_pieces(ValueSum* room, int siftings);
  bool sift(const Stretch& stretch, const Piece& piece, double centre, double& cutoff);

  std::vector<Piece> pieces_;
  Buffer<GradientPair> pairs_;
  Buffer<uint32_t> bins_, staying_;  // of a piece's rows
  std::vector<Run> runs_;            // the first `used_runs_` belong to the current sifting
  size_t used_runs_ = 0;
  std::vector<BinState> states_;
  std::vector<ValueSum> joined_;
  BinScanner scanner_;
  ValueSorter sorter_;
};

}  // namespace exactgbm
