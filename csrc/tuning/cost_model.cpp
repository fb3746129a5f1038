#include "tuning/cost_model.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "tuning/caches.h"
#include "tuning/choice.h"
#include "tuning/constants.h"

namespace exactgbm {

using namespace tuning;

namespace {

// Whether the arrays that training keeps by row fit in a cache of this size.
bool rows_fit(size_t table_rows, size_t cache_bytes) {
  return table_rows * kHotBytesPerRow <= cache_bytes;
}

double pick_time(PickSize size, PickWay way, size_t cache_bytes) {
  const bool cached = rows_fit(size.table_rows, cache_bytes);
  if (way == PickWay::kNearRows) return size.node_rows * kNearRowCost;
  if (way == PickWay::kCodes) {
    return size.node_rows *
           ((cached ? kCodePickCost : kFarCodePickCost) + kLaneCost * size.columns + size.gaps);
  }
  const bool close_together = kMostKeySpacing * size.node_rows > size.table_rows;
  const double row = close_together ? kClosePickCost : cached ? kPickCost : kFarPickCost;
  const double mask = cached ? kMaskCost : kFarMaskCost;
  return size.columns * ((size.node_rows - size.masked_rows) * row + size.masks * mask) +
         size.node_rows * size.strays * kStrayCost;
}

size_t most_parts(size_t rows, int threads) {
  return std::min<size_t>(rows / kLeastPartRows + 1, threads);
}

}  // namespace

MemoryLimits CostModel::memory_limits(size_t cells, bool mapped) {
  if (mapped) return {kMostMappedHistogramBytes, kLeastThreadBytes};
  return {kMostHistogramBytes, std::max<size_t>(kLeastThreadBytes, kThreadBytesPerCell * cells)};
}

bool CostModel::copies_columns(size_t cells) {
  return decide(Choice::kCopyColumns, cells <= kMostCopiedCells);
}

size_t CostModel::sorting_threads(size_t records, MemoryLimits limits) {
  return limits.threads / (kSortingBytesPerRecord * records + 1) + 1;
}

bool CostModel::keeps_thin(size_t entries, size_t rows) {
  return decide(Choice::kKeepThin, entries * kThinRatio <= rows);
}

bool CostModel::codes_thin_column(size_t codes, size_t entries) {
  return decide(Choice::kCodeThinColumn, codes * kLeastEntriesPerBin < entries);
}

bool CostModel::sorts_by_radix(size_t records) {
  return records > 0 && decide(Choice::kRadixSort, records >= kFewRecords);
}

size_t CostModel::codes_for(size_t rows, size_t columns, int most_bits) const {
  const int bits = std::bit_width(rows);
  const int room = std::bit_width(limits_.histograms / (kHistogramBytesPerCode * columns)) - 1;
  const int affordable = std::max(kCheapCodeBits, bits - kRowBitsPerDearCode);
  // Shards send each other a sample and a range for each code, so they take half as many.
  const int by_root = bits / 2 + kCodeBitsBeyondRoot - (alone() ? 0 : 1);
  const int wanted = std::min({bits - kRowBitsPerCode, by_root, affordable, room});
  return size_t{1} << within(Choice::kManyCodes, std::max(wanted, 0), 8, most_bits);
}

size_t CostModel::sample_step(size_t rows, size_t codes) {
  return std::max<size_t>(1, rows / (kSamplesPerCode * codes));
}

bool CostModel::pads_panel(size_t padding_bytes) {
  return decide(Choice::kPadPanel, padding_bytes <= kMostPaddingBytes);
}

bool CostModel::makes_keys(size_t rows, size_t columns) {
  return decide(Choice::kMakeKeys, rows > kLeastKeyedRows + kKeyedRowsPerColumn * columns);
}

size_t CostModel::most_joint_pairs(size_t rows) {
  return within(Choice::kLargeBundles, rows / kRowsPerJointPair, 0, kMostJointPairs);
}

size_t CostModel::columns_at_once(size_t columns, size_t rows) const {
  const size_t room = limits_.threads / (kCodingBytesPerRow * rows + kCodingBytes);
  // Shards may differ in their threads.
  const size_t wanted =
      std::max(kLeastColumnsAtOnce, alone() ? std::min(threads_, kLeastColumnsAtOnce + room) : 0);
  return within(Choice::kManyColumnsAtOnce, wanted, std::min<size_t>(columns, 1), columns);
}

// Each takes 5 bytes a row before it frees 4, and they share a pass over the panels.
size_t CostModel::lanes_shrunk_at_once(int threads) {
  return std::clamp<size_t>(threads, kLeastColumnsAtOnce / 2, kLeastColumnsAtOnce);
}

bool CostModel::seats_rows(size_t rows, size_t code_bytes) {
  const bool spills = code_bytes + rows * kHotBytesPerRow > kSeatedCaches * core_cache_bytes();
  return rows > 0 && decide(Choice::kSeatRows, spills && rows >= kLeastSeatedRows);
}

// Bays lie within the blocks of this many threads, which then write to margins of their own.
size_t CostModel::bays(size_t rows) const {
  const size_t blocks = row_blocks(rows, /*sparse=*/false);
  return blocks * ((rows - 1) / (blocks * kBayRows) + 1);
}

size_t CostModel::threads_with_room(size_t bytes) const {
  return std::min(threads_, limits_.threads / (2 * bytes + 1) + 1);
}

size_t CostModel::row_blocks(size_t rows, bool sparse) const {
  const size_t cached =
      std::min(rows * kHotBytesPerRow / core_cache_bytes() + 1, kMostBlocksForCache);
  // A split on a thin column reads all its entries again for each block.
  const size_t blocks = sparse || rows < threads_ * kLeastBlockRows
                            ? std::min<size_t>(rows / kLeastBlockRows, threads_)
                            : (cached + threads_ - 1) / threads_ * threads_;
  return within(Choice::kManyRowBlocks, blocks, 1, kMostBlocksForCache + threads_);
}

bool CostModel::uses_helpers() const { return decide(Choice::kUseHelpers, sharing_.shares()); }

void CostModel::record_round(double seconds) {
  // With peers, the time would be that of waiting for them.
  if (alone()) sharing_.record(seconds);
}

size_t CostModel::threads_for_loop(size_t nanoseconds, int threads) {
  if (threads == 1) return 1;
  return within(Choice::kShareLoop, nanoseconds / kLeastNanosecondsPerThread, 1, threads);
}

bool CostModel::is_brief(size_t nanoseconds) { return nanoseconds < kBriefNanoseconds; }

bool CostModel::goes_solo(SubtreeSize size, int threads) const {
  if (!alone()) return false;
  const bool fits = size.rows <= kMostSoloRows &&
                    size.histogram_bytes * threads * kSoloHistograms <= limits_.histograms;
  // Under a limit on the leaves, few nodes wait at a time, so each must be a smaller share.
  const double share =
      size.best_first ? kBestFirstSoloShare + 1.0 / threads : kSoloShare * (1 + 2.0 / threads);
  const size_t work = size.rows * (size.adds_per_row + kOtherAddsPerRow) +
                      size.histogram_bytes / kHistogramBytesPerAdd;
  const bool small = size.rows * threads <= share * size.all_rows || work <= kLeastSharedAdds;
  return decide(Choice::kGoSolo, fits && small);
}

// Two threads lose more by meeting than by waiting.
bool CostModel::are_few_for_solos(size_t nodes, int threads) {
  return nodes > 0 && decide(Choice::kShareSmallNodes, nodes < kSoloNodesPerThread * (threads - 2));
}

// Packed nodes cannot be shared, and under a limit on the leaves too few wait at once to go solo.
bool CostModel::packs_rows(size_t rows, size_t segments, bool best_first) const {
  const bool scattered = segments > kFewSegments && rows < kLongSegmentRows * segments;
  return segments > 1 && decide(Choice::kPackRows, scattered && !(best_first && threads_ > 2));
}

size_t CostModel::teams(size_t trainings, size_t cells) const {
  if (!alone()) return 1;
  const size_t most = std::min(trainings, threads_);
  const auto time_with = [&](size_t teams) {
    const size_t turns = (trainings + teams - 1) / teams, threads = threads_ / teams;
    return turns * (cells / threads + (threads > 1 ? kUnsharedCells : 0));
  };
  size_t best = 1;
  for (size_t teams = 2; teams <= most && cells * teams <= kMostCellsSideBySide; ++teams) {
    if (time_with(teams) < kTimeWorthTeams * time_with(best)) best = teams;
  }
  return within(Choice::kManyTeams, best, 1, std::max<size_t>(most, 1));
}

bool CostModel::masks_rows(size_t rows, size_t masks, bool quick_masks) {
  return decide(Choice::kMaskRows, quick_masks && rows >= kLeastRowsPerMask * masks);
}

bool CostModel::uses_keys(size_t node_rows, size_t masks, size_t table_rows) {
  const bool close_together =
      masks > 0 || (node_rows > kLeastKeyedNodeRows && kMostKeySpacing * node_rows > table_rows);
  return decide(Choice::kUseKeys, close_together || !rows_fit(table_rows, core_cache_bytes()));
}

bool CostModel::divides_by_keys(size_t undecided_rows, size_t rows) {
  return decide(Choice::kDivideByKeys,
                undecided_rows < kMostUndecidedShare * rows + kFewUndecidedRows);
}

size_t CostModel::dividing_time(size_t listed_rows, size_t masks) {
  return listed_rows + masks * kDividedMaskCost;
}

bool CostModel::tags_rows(size_t rows) {
  return decide(Choice::kTagRows, !rows_fit(rows, core_cache_bytes()));
}

size_t CostModel::columns_per_sweep_task(size_t columns) const {
  return columns / (kSweepTasksPerThread * threads_) + 1;
}

bool CostModel::tallies_runs(size_t entries, size_t distinct, size_t nodes) {
  return decide(Choice::kTallyRuns, distinct * nodes * kLongRun < entries);
}

// One thread gathers, while all of them share the columns.
bool CostModel::gathers_entries(size_t batch_entries, size_t column_entries) const {
  const size_t cost = kGatherCost * threads_ + kGatheredSortCost;
  return decide(Choice::kGatherEntries, batch_entries * cost < column_entries);
}

bool CostModel::looks_up_thin(size_t rows, size_t column_entries) {
  return decide(Choice::kLookUpThin, rows * kLookUpCost < column_entries);
}

double CostModel::crowding() const {
  return alone() ? (threads_ - 1.0) / (threads_ - 1.0 + kHalfCrowdingHelpers) : 0;
}

bool CostModel::may_get_a_turn(double gain, double best_gain, double last_gain) const {
  return gain >=
         (1 - kCrowdedGainDiscount * crowding()) * std::min(last_gain, kNearGain * best_gain);
}

// Work that is wasted costs less where the threads would otherwise have waited.
bool CostModel::splits_ahead(bool likely, int ahead, int room) const {
  const int helpers = alone() ? static_cast<int>(threads_) - 1 : 0;
  const double most = kShareAhead * (room * (1 + crowding()) + helpers);
  return ahead < room + helpers && decide(Choice::kSplitAhead, likely && ahead < most);
}

bool CostModel::searches_directly(size_t rows, double many_valued_share) const {
  const double most = std::lerp(kDirectRowsOfFewValues, kDirectRows, many_valued_share);
  return alone() && decide(Choice::kSearchDirectly, rows <= most);
}

size_t CostModel::direct_time(size_t nodes, size_t columns) {
  return nodes * columns * kDirectCost;
}

size_t CostModel::batch_bytes(bool any_uncoded) const {
  // Each batch pays for the exchanges, and for a pass over the uncoded columns.
  const bool cheap = alone() && !any_uncoded;
  const size_t bytes =
      cheap ? std::min(core_cache_bytes() * threads_, limits_.threads / 2) : limits_.histograms / 4;
  return within(Choice::kLargeBatch, bytes, 1, SIZE_MAX);
}

bool CostModel::is_lopsided(size_t adds, size_t parent_pairs) const {
  return alone() && decide(Choice::kLopsided, adds < kLopsidedAddsPerPair * parent_pairs);
}

bool CostModel::measures_ranges(size_t panel_rows, int threads) {
  const size_t waiting = threads - 1;
  return decide(Choice::kMeasureRanges, panel_rows * waiting * waiting <= kMostMeasuredRows);
}

bool CostModel::codes_widths(size_t rows) {
  return decide(Choice::kCodeWidths, rows <= kMostWidthCodedRows);
}

bool CostModel::is_blurred(double units_per_row) {
  return decide(Choice::kDropWidthCode, units_per_row < kLeastWidthUnits);
}

bool CostModel::refills(size_t rows, size_t columns, double refinement_time) {
  const double adds =
      (rows + kRefillRowsPerRoot * std::sqrt(rows) + kRefillLeastRows) * (columns + kAddsPerRow);
  return decide(Choice::kRefill, refinement_time > kRefillCost * adds);
}

bool CostModel::evicts(size_t lent_bytes) const {
  return decide(Choice::kEvict, lent_bytes > limits_.histograms);
}

bool CostModel::shares_histogram_memory(size_t bytes) const {
  const size_t room = alone() ? limits_.threads / threads_ / kOwnHistograms : SIZE_MAX;
  return decide(
      Choice::kShareHistogramMemory,
      bytes > std::clamp<size_t>(room, kLeastSharedHistogramBytes, kMostOwnHistogramBytes));
}

uint32_t CostModel::most_bins(size_t columns) const {
  return limits_.histograms / (kLeastHistogramsHeld * kBytesPerBin * std::max<size_t>(columns, 1));
}

double CostModel::bin_time() const { return kBinCost * (alone() ? 1 : kSentBinFactor); }

FillCosts CostModel::fills(size_t table_rows) const {
  return {threads_, limits_.threads, table_rows};
}

bool CostModel::fetches_ahead(size_t bytes) {
  return decide(Choice::kFetchAhead, 2 * bytes > core_cache_bytes());
}

bool CostModel::skips_lanes(size_t wanted_lanes, size_t lanes) {
  return decide(Choice::kSkipLanes, wanted_lanes <= kMostWantedShare * lanes);
}

uint32_t CostModel::scanned_block_bins() {
  return decide_amount(Choice::kLargeScanBlocks, kScannedBlockBins, 8, 1 << 30);
}

bool CostModel::skims(uint32_t bins, bool many_valued) {
  return decide(Choice::kSkim, bins >= (many_valued ? kLeastSkimmedBins : kLeastSkimmedValues));
}

double CostModel::least_gap_rows(double spanned_rows) {
  return decide_amount(Choice::kWideGaps, kLeastGapRows + kLeastGapShare * spanned_rows, 0,
                       UINT32_MAX);
}

size_t CostModel::settling_time(size_t columns, size_t live_bins) {
  return columns * kSettledColumnCost + live_bins * kLiveBinCost;
}

double CostModel::picking_time(PickSize size, PickWay way) {
  return pick_time(size, way, core_cache_bytes());
}

double CostModel::further_picks_time(size_t rows, size_t table_rows, size_t columns) {
  if (columns <= 1) return 0;
  // Shards differ in their masks and their caches.
  const size_t masks = table_rows / kMaskBits;
  const bool masked = rows >= kLeastRowsPerMask * masks;
  const auto time = [&](size_t picked, PickWay way) {
    return pick_time({rows, table_rows, picked, masked * rows, masked * masks}, way,
                     kCommonCacheBytes);
  };
  return std::min(time(columns, PickWay::kKeys), time(columns, PickWay::kCodes)) -
         time(1, PickWay::kKeys);
}

double CostModel::sifting_time(size_t table_rows, double rows, size_t stretches) {
  return rows * (rows_fit(table_rows, kCommonCacheBytes) ? kSiftCost : kFarSiftCost) +
         stretches * kStretchCost;
}

PickWay CostModel::pick_way(PickSize size, bool together) {
  using enum PickWay;
  const double apart = picking_time(size, kKeys), by_codes = picking_time(size, kCodes);
  if (together && decide(Choice::kPickByCodes, by_codes < apart)) return kCodes;
  return uses_keys(size.node_rows, size.masks, size.table_rows) ? kKeys : kValues;
}

size_t CostModel::scratch_rows() const {
  return std::max(limits_.threads / (kScratchBytesPerRow * threads_), kLeastScratchRows);
}

bool CostModel::narrows(OpenSize size) const {
  double room = std::max<double>(kFewOpenRows, kOpenShare * size.all_rows);
  // Shards may differ in their limits.
  if (alone()) room = std::min<double>(room, scratch_rows() * threads_);
  return decide(Choice::kNarrow, size.batch_rows > room && size.rows * size.batch_nodes > room);
}

int CostModel::zoomed_shift(int shift) { return std::max(shift - kZoomBits, 0); }

size_t CostModel::wave_pairs() const {
  const size_t pairs = limits_.histograms / (kLeastHistogramsHeld * kBytesPerPair);
  return decide_amount(Choice::kLargeWaves, pairs, 300, SIZE_MAX);
}

std::pair<size_t, size_t> CostModel::narrowing_tasks(double share, size_t bytes_per_part,
                                                     size_t rows, int threads) const {
  const int all_tasks = tasks_for(threads, kNarrowingTasksPerThread);
  const size_t tasks = std::max(1.0, std::ceil(share * all_tasks - kLoadTolerance));
  const size_t room = 1 + share * limits_.threads / (bytes_per_part + 1);
  const size_t parts =
      within(Choice::kManyNarrowingParts, std::min(tasks, room), 1, most_parts(rows, threads));
  return {parts, (tasks + parts - 1) / parts};
}

size_t CostModel::near_rows_room(double share) const {
  const size_t rows = share * limits_.threads / kRoomPerNearRow;
  return decide_amount(Choice::kRememberRows, rows, 0, SIZE_MAX);
}

size_t CostModel::narrowed_tile_rows(PickWay way) const {
  const size_t rows = way == PickWay::kCodes ? kNarrowedPanelRows : kNarrowedKeyRows;
  const size_t room = scratch_rows() * kScratchBytesPerRow / kTileBytesPerRow;
  return decide_amount(Choice::kLargeTiles, std::min(rows, room), 50, UINT32_MAX);
}

bool CostModel::keeps_picked_rows(double picked_rows, size_t all_rows, int threads) {
  // Whole picks, one on each thread, would hold about as many.
  const double share = std::min(kKeptSharePerThread * threads, kMostKeptShare);
  return decide(Choice::kKeepPickedRows, picked_rows <= share * all_rows + kFewKeptRows);
}

size_t CostModel::scratchpad_bytes() const {
  return within(Choice::kLargeScratchpad, kScratchpadBytes / threads_, kLeastScratchpadBytes,
                kScratchpadBytes);
}

bool CostModel::keeps_scratch(size_t rows) const { return rows <= scratch_rows(); }

size_t CostModel::pick_parts(double time, double batch_time, size_t rows, int threads) {
  const double tasks = kPickTasksPerThread * (threads > 2 ? threads : 1);
  const double task_time = std::max(batch_time / tasks, kLeastPickTime);
  const size_t for_threads = threads == 1 ? 1 : static_cast<size_t>(time / task_time) + 1;
  const size_t for_memory =
      rows / decide_amount(Choice::kLongPickParts, kMostPartRows, kLeastPartRows, SIZE_MAX) + 1;
  return within(Choice::kManyPickParts, std::max(for_threads, for_memory), 1,
                std::max(most_parts(rows, threads), for_memory));
}

bool CostModel::sifts_rows(size_t rows, int earlier_siftings) {
  return earlier_siftings < kMostSiftings && decide(Choice::kSiftRows, rows > kMostComparedRows);
}

uint32_t CostModel::sifting_bins(size_t rows, size_t parts) {
  const double wanted = kSiftBinsPerRoot * std::sqrt(rows);
  return static_cast<uint32_t>(std::min<double>(wanted, rows / (kLeastRowsPerSiftBin * parts))) + 1;
}

bool CostModel::sifts_in_parts(size_t rows) const {
  return !exchanges() && decide(Choice::kSiftInParts, rows > kLeastRowsSiftedInParts);
}

bool CostModel::compares_all_rows() { return decide(Choice::kCompareAllRows, true); }

bool CostModel::deals_rows(size_t rows) { return decide(Choice::kDealRows, rows > kFewItems); }

bool CostModel::exchanges() const { return !alone() || decide(Choice::kExchange, false); }

bool CostModel::skims_jointly() const { return decide(Choice::kSkimJointly, exchanges()); }

uint32_t CostModel::joint_sifting_bins(uint32_t bins, double rows) {
  const double parts = kSiftingFineness * std::sqrt(rows / bins);
  return parts >= kLeastSiftedParts ? static_cast<uint32_t>(bins * parts) : 0;
}

bool CostModel::sifts_jointly(double bytes) {
  return decide(Choice::kSiftJointly, bytes > kExchangeBytes);
}

size_t CostModel::summed_pairs(int shards) {
  return decide_amount(Choice::kLargeMessages, kSummedPairsPerShard * shards, 100, UINT32_MAX);
}

// A code costs about as much as a step: with 28 features, 3 trees of depth 6 take 31 and 33 ns.
bool CostModel::predicts_by_codes(size_t rows, bool sparse, size_t features, size_t summed_depth) {
  return decide(Choice::kPredictByCodes,
                rows >= kLeastCodedRows && (sparse || features < summed_depth));
}

bool CostModel::codes_subsets(size_t bits, size_t items) {
  return decide(Choice::kCodeSubsets, bits <= kSubsetBitsPerItem * items);
}

bool CostModel::reads_ahead(size_t readings, size_t summed_depth) {
  return decide(Choice::kReadAhead, readings <= summed_depth);
}

bool CostModel::has_many_levels(int32_t highest_level) {
  return decide(Choice::kManyLevels, highest_level >= kMostSubsetBits);
}

size_t CostModel::rows_read_ahead(size_t readings) {
  const size_t groups = kReadingsPerTask / (readings * kRowsInStep);
  return std::clamp<size_t>(groups * kRowsInStep, kRowsInStep, kWalkGrain);
}

size_t CostModel::blocks_per_prediction_task(size_t blocks, size_t block_bytes, int threads) {
  const size_t by_cache = kTaskBytes / (block_bytes + 1);
  const size_t by_threads = blocks / (kCodedTasksPerThread * threads);
  return std::clamp<size_t>(std::min(by_cache, by_threads), 1, kMostBlocksPerTask);
}

}  // namespace exactgbm
