#include "tuning/cost_model.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "tuning/choice.h"
#include "tuning/constants.h"

namespace exactgbm {

using namespace tuning;

namespace {

double walking_time(OpenSize size) { return size.entries * kWalkCost; }
double picking_time(OpenSize size) { return size.node_rows * kPickCost + size.rows * kSortCost; }

// Holds an estimate within the limits, unless the choice is forced to one of them.
size_t within(Choice choice, size_t estimate, size_t least, size_t most) {
  return decide_amount(choice, std::clamp(estimate, least, most), least, most);
}

}  // namespace

bool CostModel::keeps_thin(size_t entries, size_t rows) {
  return decide(Choice::kKeepThin, entries * kThinRatio <= rows);
}

bool CostModel::codes_thin_column(size_t codes, size_t entries) {
  return decide(Choice::kCodeThinColumn, codes * kLeastEntriesPerBin < entries);
}

bool CostModel::sorts_by_radix(size_t records) {
  return records > 0 && decide(Choice::kRadixSort, records >= kFewRecords);
}

size_t CostModel::codes_for(size_t rows, int most_bits) {
  const int bits = std::bit_width(rows);
  const int wanted = std::min(bits - kRowBitsPerCode, bits / 2 + kCodeBitsBeyondRoot);
  return size_t{1} << within(Choice::kManyCodes, std::max(wanted, 0), 8, most_bits);
}

bool CostModel::samples_edges() const { return !alone() || decide(Choice::kSampleEdges, false); }

size_t CostModel::sample_step(size_t rows, size_t codes) {
  return std::max(kLeastSampleStep, rows / (2 * codes));
}

size_t CostModel::columns_at_once(size_t columns) const {
  // Shards may differ in their threads.
  const size_t wanted = std::max(kLeastColumnsAtOnce, alone() ? threads_ : 0);
  return within(Choice::kManyColumnsAtOnce, wanted, std::min<size_t>(columns, 1), columns);
}

size_t CostModel::row_blocks(size_t rows, bool sparse) const {
  const size_t cached = std::min(rows / kCachedBlockRows + 1, kMostBlocksForCache);
  // A split on a thin column reads all its entries again for each block.
  const size_t blocks = sparse || rows < threads_ * kLeastBlockRows
                            ? std::min(rows / kLeastBlockRows, threads_)
                            : (cached + threads_ - 1) / threads_ * threads_;
  return within(Choice::kManyRowBlocks, blocks, 1, kMostBlocksForCache + threads_);
}

bool CostModel::uses_helpers() const { return decide(Choice::kUseHelpers, sharing_.shares()); }

void CostModel::record_round(double seconds) {
  // With peers, the time would be that of waiting for them.
  if (alone()) sharing_.record(seconds);
}

size_t CostModel::threads_for_loop(size_t nanoseconds) {
  return within(Choice::kShareLoop, nanoseconds / kLeastNanosecondsPerThread, 1, SIZE_MAX);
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

bool CostModel::may_get_a_turn(double gain, double best_gain, double last_gain) {
  return gain >= std::min(last_gain, kNearGain * best_gain);
}

bool CostModel::splits_ahead(bool likely, int ahead, int room) {
  return ahead < room && decide(Choice::kSplitAhead, likely && ahead < kShareAhead * room);
}

size_t CostModel::batch_size(size_t histogram_bytes, bool any_uncoded) const {
  // Each batch pays for the exchanges, and for a pass over the uncoded columns.
  const bool cheap = alone() && !any_uncoded;
  const size_t bytes = cheap ? kCachedBytesPerThread * threads_ : kMostHistogramBytes / 4;
  return within(Choice::kLargeBatch, bytes / histogram_bytes, 1, SIZE_MAX);
}

bool CostModel::is_lopsided(size_t adds, size_t parent_pairs) const {
  return alone() && decide(Choice::kLopsided, adds < kLopsidedAddsPerPair * parent_pairs);
}

bool CostModel::refills(size_t rows, size_t columns, double refinement_time) {
  const double adds = (rows + kRefillRowsPerRoot * std::sqrt(rows) + kRefillLeastRows) *
                      panel_adds_per_row(columns);
  return decide(Choice::kRefill, refinement_time > kRefillCost * adds);
}

bool CostModel::evicts(size_t lent_bytes) {
  return decide(Choice::kEvict, lent_bytes > kMostHistogramBytes);
}

double CostModel::bin_time() const { return kBinCost * (alone() ? 1 : kSentBinFactor); }

size_t CostModel::thin_adds_per_row(size_t entries_per_row) {
  return kAddsPerEntry * entries_per_row + kAddsPerRow;
}
size_t CostModel::panel_adds_per_row(size_t columns) { return columns + kAddsPerRow; }

size_t CostModel::fill_time(FillSize size) { return size.adds + kAddsPerPair * size.pairs; }

size_t CostModel::fill_task_time(size_t batch_time, int threads) {
  return batch_time / (kFillTasksPerThread * threads) + 1;
}

size_t CostModel::row_parts(FillSize size, size_t task_time, size_t blocks) const {
  const size_t wanted = fill_time(size) / task_time + 1;
  // One thread merges all the parts of a column, so many parts must each be worth more.
  const double ratio = static_cast<double>(size.adds) / (kLeastAddsPerPair * size.pairs);
  const auto affordable = static_cast<size_t>(std::min(ratio, std::sqrt(kFewParts * ratio)));
  return within(Choice::kManyRowParts, std::min(wanted, affordable), 1, std::min(blocks, threads_));
}

// Where the pairs outweigh the rows, only its columns can make one node work for several threads.
size_t CostModel::column_slices(FillSize size, size_t task_time, size_t columns, int threads) {
  const size_t wanted = fill_time(size) / task_time + 1;
  const size_t per_row =
      static_cast<size_t>(threads) <= kFewParts ? kSliceWorkPerRow : kNarrowSliceWorkPerRow;
  const size_t affordable = fill_time(size) / (kLeastSliceWork + per_row * size.rows);
  size_t slices = std::min({wanted, affordable, columns});
  if (slices > static_cast<size_t>(threads)) slices -= slices % threads;
  return within(Choice::kManyColumnSlices, slices, 1, columns);
}

size_t CostModel::slices_of_part(FillSize part, size_t task_time, size_t columns) const {
  if (threads_ <= kFewParts) return within(Choice::kManyColumnSlices, 1, 1, columns);
  const size_t wanted = fill_time(part) / (kMostTasksInPart * task_time) + 1;
  const size_t affordable =
      fill_time(part) / (kLeastSliceWork + kNarrowSliceWorkPerRow * part.rows);
  return within(Choice::kManyColumnSlices, std::min(wanted, affordable), 1, columns);
}

bool CostModel::skips_lanes(size_t wanted_lanes, size_t lanes) {
  return decide(Choice::kSkipLanes, wanted_lanes <= kMostWantedShare * lanes);
}

size_t CostModel::bounding_time(size_t rows, size_t columns) {
  return kBoundingCostPerRoot * std::sqrt(rows) + kBoundingCostPerColumn * columns;
}

uint32_t CostModel::most_stretch_bins() const {
  const size_t shared = alone() ? kSharedStretchBins / threads_ : kMostStretchBins;
  return within(Choice::kLongStretches,
                std::clamp<size_t>(shared, kLeastStretchBins, kMostStretchBins), 1, UINT32_MAX);
}

double CostModel::refinement_time(OpenSize size) {
  return size.rows * kThresholdCost + std::min(walking_time(size), picking_time(size));
}

// A pick is one task, whereas threads can share a walk.
bool CostModel::picks(OpenSize size) const {
  const double time = picking_time(size);
  const double waiting = time > kLongPickNanoseconds ? std::sqrt(std::max(threads_ / 2.0, 1.0)) : 1;
  return decide(Choice::kPick, time * waiting < walking_time(size));
}

bool CostModel::deals_rows(size_t rows) { return decide(Choice::kDealRows, rows > kFewItems); }

bool CostModel::cuts_walk(OpenSize size) {
  return decide(Choice::kCutWalk, walking_time(size) >= kLongWalkNanoseconds);
}

bool CostModel::exchanges() const { return !alone() || decide(Choice::kExchange, false); }

uint32_t CostModel::fine_bins(uint32_t bins, double rows) {
  const double parts = kSiftingFineness * std::sqrt(rows / bins);
  return parts >= kLeastSiftedParts ? static_cast<uint32_t>(bins * parts) : 0;
}

bool CostModel::sifts(double bytes) { return decide(Choice::kSift, bytes > kExchangeBytes); }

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
