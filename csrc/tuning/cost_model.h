// Makes every choice that cannot change the result, from counts and the constants in constants.h.
//
// The rest of the core asks, and must be right for any answer; choice.h lets tests force each one.
// Times are estimates in nanoseconds. Where shards must agree on an answer, it is marked *joint*,
// and rests only on counts over all shards. docs/glossary.md defines the other words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "tuning/constants.h"
#include "tuning/fill_costs.h"
#include "tuning/sharing_choice.h"

namespace exactgbm {

// A node that is waiting to be split.
struct SubtreeSize {
  size_t rows, all_rows;  // its own and the root's
  size_t adds_per_row, histogram_bytes;
  bool best_first;  // whether the tree has a limit on its leaves
};

// What a pick reads of each row.
enum class PickWay { kValues, kKeys, kCodes, kNearRows };

// Some open columns of one panel and node.
struct PickSize {
  size_t node_rows, table_rows, columns;
  size_t masked_rows = 0, masks = 0;
  // The shares of the rows that ranges of codes, and that keys, would pick needlessly, added up.
  double gaps = 0, strays = 0;
};

// The rows in the stretches of a node, and of its batch.
struct OpenSize {
  double rows, batch_rows;
  size_t batch_nodes, all_rows;
};

// What a training may take beyond the arrays that grow with the rows and the cells.
struct MemoryLimits {
  size_t histograms = tuning::kMostHistogramBytes;  // of the nodes that wait
  size_t threads = tuning::kLeastThreadBytes;       // only so that threads can share the work

  MemoryLimits share(size_t parts) const { return {histograms / parts, threads / parts}; }
};

class CostModel {
 public:
  CostModel(int threads, int shards, MemoryLimits limits = {})
      : threads_(threads), shards_(shards), limits_(limits), sharing_(threads) {}

  static MemoryLimits memory_limits(size_t cells, bool mapped);
  // For a solo search.
  CostModel for_one_thread() const {
    return {1, 1, {limits_.histograms, limits_.threads / threads_}};
  }

  // ---- Preparing columns

  static bool copies_columns(size_t cells);
  static bool keeps_thin(size_t entries, size_t rows);
  static bool codes_thin_column(size_t codes, size_t entries);
  static bool sorts_by_radix(size_t records);
  // How many columns of this length may be sorted at a time.
  static size_t sorting_threads(size_t records, MemoryLimits limits);
  // Joint. A power of two, from 2^8 to 2^most_bits.
  size_t codes_for(size_t rows, size_t columns, int most_bits) const;
  // Joint. A column's edges come from one row in this many.
  static size_t sample_step(size_t rows, size_t codes);
  // Whether to spend these bytes so that no row of a panel straddles two cache lines.
  static bool pads_panel(size_t padding_bytes);
  static bool makes_keys(size_t rows, size_t columns);
  // Joint. How many codes a bundle may have.
  static size_t most_joint_pairs(size_t rows);
  // Joint.
  size_t columns_at_once(size_t columns, size_t rows) const;
  static size_t lanes_shrunk_at_once(int threads);

  // Whether rows whose panels take this many bytes are seated next to those that are alike.
  static bool seats_rows(size_t rows, size_t code_bytes);
  // How many bays this many rows are seated in.
  size_t bays(size_t rows) const;

  // ---- Threads

  // How many threads may each hold this much scratch memory.
  size_t threads_with_room(size_t bytes) const;
  size_t row_blocks(size_t rows, bool sparse) const;
  // Whether the coming round uses more than one thread. Its time should then be recorded.
  bool uses_helpers() const;
  void record_round(double seconds);
  static size_t threads_for_loop(size_t nanoseconds, int threads);
  // Whether a loop can do without looking for Ctrl-C.
  static bool is_brief(size_t nanoseconds);
  // Joint. Whether a node is left to one thread.
  bool goes_solo(SubtreeSize size, int threads) const;
  // Whether this many such nodes had better be shared after all.
  static bool are_few_for_solos(size_t nodes, int threads);
  bool packs_rows(size_t rows, size_t segments, bool best_first) const;
  // How many of these independent trainings run side by side, each on its share of the threads.
  size_t teams(size_t trainings, size_t cells) const;

  // ---- Dividing rows

  static bool masks_rows(size_t rows, size_t masks, bool quick_masks);
  static bool uses_keys(size_t node_rows, size_t masks, size_t table_rows);
  static bool divides_by_keys(size_t undecided_rows, size_t rows);
  static size_t dividing_time(size_t listed_rows, size_t masks);
  // Whether rows are tagged with their leaves before a tree is added to their margins.
  static bool tags_rows(size_t rows);

  // ---- Enumerating

  size_t columns_per_sweep_task(size_t columns) const;
  static bool tallies_runs(size_t entries, size_t distinct, size_t nodes);
  // Whether to read the entries of a batch's rows, and not those of all the thin columns.
  bool gathers_entries(size_t batch_entries, size_t column_entries) const;
  // Whether to divide rows by looking each up, and not by reading the thin column.
  static bool looks_up_thin(size_t rows, size_t column_entries);

  // ---- Trees with a limit on their leaves

  // Joint. Guesses whether a node will be split, from its gain, that of the best leaf, and that of
  // the last split of the tree before.
  bool may_get_a_turn(double gain, double best_gain, double last_gain) const;
  // Joint. Whether to split it already, if `ahead` nodes have been and the tree has `room` for
  // more.
  bool splits_ahead(bool likely, int ahead, int room) const;

  // ---- Histograms

  // Joint. Whether a node does without a histogram. Only a shard on its own can.
  bool searches_directly(size_t rows, double many_valued_share) const;
  static size_t direct_time(size_t nodes, size_t columns);
  // Joint. How large the histograms of the nodes that are split together may be.
  size_t batch_bytes(bool any_uncoded) const;
  // Joint. Whether a smaller child gets few bins of its own, although its rows must then be read
  // again to take them out of the parent's histogram. Only a shard on its own can do that.
  bool is_lopsided(size_t adds, size_t parent_pairs) const;
  // Whether such a child's codes are read first, for their range, while the other threads wait.
  static bool measures_ranges(size_t panel_rows, int threads);
  // Joint. Whether a node whose rows all have the same h gets a WidthCode.
  static bool codes_widths(size_t rows);
  // Joint. Whether its coded widths are too coarse.
  static bool is_blurred(double units_per_row);
  // Joint. Whether a node is filled again, with a new centre and finer bins.
  static bool refills(size_t rows, size_t columns, double refinement_time);
  // Joint. Whether a waiting node loses its histogram.
  bool evicts(size_t lent_bytes) const;
  // Joint, since evictions rest on it. Whether a histogram lies in the memory of all threads.
  bool shares_histogram_memory(size_t bytes) const;
  // Joint. The limit on the bins of each of these many-valued columns.
  uint32_t most_bins(size_t columns) const;
  // Joint. What one more bin costs, in the time of refinement.
  double bin_time() const;

  FillCosts fills(size_t table_rows) const;
  // Whether to prefetch when reading scattered rows of an array of this size.
  static bool fetches_ahead(size_t bytes);
  static bool skips_lanes(size_t wanted_lanes, size_t lanes);

  // ---- Bounding and refining

  // How many bins are scanned at a time: a multiple of 8.
  static uint32_t scanned_block_bins();
  // Joint. Whether this many bins are skimmed first.
  static bool skims(uint32_t bins, bool many_valued);
  // Joint. How many rows a gap between open bins must hold to end a stretch, if the column's
  // open bins span these.
  static double least_gap_rows(double spanned_rows);
  static size_t settling_time(size_t columns, size_t live_bins);
  static double picking_time(PickSize size, PickWay way);
  // Joint. The time of picking this many columns, beyond that of one.
  static double further_picks_time(size_t rows, size_t table_rows, size_t columns);
  // Joint.
  static double sifting_time(size_t table_rows, double rows, size_t stretches);
  // With kCodes one task serves all the columns, which is allowed only if `together`.
  static PickWay pick_way(PickSize size, bool together);
  // Joint. Whether a node's stretches are narrowed.
  bool narrows(OpenSize size) const;
  // Joint. The bins of a zoom, where those of the histogram have 2^shift codes.
  static int zoomed_shift(int shift);
  // Joint. A wave of a narrowing ends once it has more pairs than this.
  size_t wave_pairs() const;
  // The parts of its rows and the slices of its columns, for a node with this share of the work.
  std::pair<size_t, size_t> narrowing_tasks(double share, size_t bytes_per_part, size_t rows,
                                            int threads) const;
  // How many near rows a task with this share of a narrowing may remember.
  size_t near_rows_room(double share) const;
  // How many of a node's rows are tested at a time.
  size_t narrowed_tile_rows(PickWay way) const;
  static bool keeps_picked_rows(double picked_rows, size_t all_rows, int threads);
  size_t scratchpad_bytes() const;
  // Whether each thread may hold on to the room for this many picked rows.
  bool keeps_scratch(size_t rows) const;
  static size_t pick_parts(double time, double batch_time, size_t rows, int threads);
  static bool sifts_rows(size_t rows, int earlier_siftings);
  static uint32_t sifting_bins(size_t rows, size_t parts);
  bool sifts_in_parts(size_t rows) const;
  static bool compares_all_rows();
  static bool deals_rows(size_t rows);

  // ---- Between shards

  // Joint. Whether sums pass through Peers before they are used. A shard on its own need not wait
  // for that, and uses each while it is in the cache.
  bool exchanges() const;
  // Joint. Whether many-valued columns are left to a JointSkimmer.
  bool skims_jointly() const;
  // Joint. How many fine bins sifting would make of a stretch: none if its rows are few.
  static uint32_t joint_sifting_bins(uint32_t bins, double rows);
  // Joint. Whether sifting is worth an exchange, if it could save sending these bytes.
  static bool sifts_jointly(double bytes);
  // Joint. How many pairs of different histograms are summed in one exchange.
  static size_t summed_pairs(int shards);

  // ---- Predicting

  static bool predicts_by_codes(size_t rows, bool sparse, size_t features, size_t summed_depth);
  // A subset has a bit for every code of its feature, which could dwarf the trees' own `items`.
  static bool codes_subsets(size_t bits, size_t items);
  static bool reads_ahead(size_t readings, size_t summed_depth);
  static bool has_many_levels(int32_t highest_level);
  static size_t rows_read_ahead(size_t readings);
  static size_t blocks_per_prediction_task(size_t blocks, size_t block_bytes, int threads);

 private:
  bool alone() const { return shards_ == 1; }
  // From 0 for one thread towards 1 for many. Shards may differ in their threads, so they get 0.
  double crowding() const;
  // How many picked rows each thread has room for.
  size_t scratch_rows() const;

  size_t threads_;
  int shards_;
  MemoryLimits limits_;
  SharingChoice sharing_;
};

}  // namespace exactgbm
