// Every number that was chosen for speed or memory, with its measurement. One without a measurement
// is a first guess. None can change a model or a prediction.
//
// cost_model.h turns them into choices. Elsewhere they size loops, buffers and tables. This file
// holds nothing but constants, so kernels may include it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace exactgbm::tuning {

// ---- Caches

// The second-level cache where the system does not give its size. A larger one than the most is
// shared between cores.
inline constexpr size_t kCommonCacheBytes = 1 << 20, kMostCacheBytes = 2 << 20;
// What training reads of each row at every depth: its gradients, more or less.
inline constexpr size_t kHotBytesPerRow = 16;

// ---- Memory

// Histograms of waiting nodes beyond this are evicted, and their children filled from the rows. The
// second limit is for a table in mapped files.
inline constexpr size_t kMostHistogramBytes = 512 << 20, kMostMappedHistogramBytes = 64 << 20;
// Wide tables get fewer bins and codes, so that this many histograms fit in that limit, and the
// ranges of the codes in a third of it.
inline constexpr size_t kLeastHistogramsHeld = 8, kBytesPerBin = 32, kHistogramBytesPerCode = 48;
// A table in mapped files is enumerated if its columns could need more bins than this.
inline constexpr size_t kMostMappedBins = 5000 * 256;
// A thread keeps the memory of histograms if this many fit in its share, within these limits.
inline constexpr size_t kOwnHistograms = 32, kLeastSharedHistogramBytes = 32 << 10,
                        kMostOwnHistogramBytes = 128 << 10;
// Each means of sharing work between threads may take about this much.
inline constexpr size_t kLeastThreadBytes = 12 << 20;
inline constexpr double kThreadBytesPerCell = 0.4;
inline constexpr size_t kScratchBytesPerRow = 80, kLeastScratchRows = 2048;
// What the scratchpads of all threads own, and what each owns at least.
inline constexpr size_t kScratchpadBytes = 512 << 10, kLeastScratchpadBytes = 16 << 10;
inline constexpr size_t kSortingBytesPerRecord = 16, kCodingBytesPerRow = 2, kCodingBytes = 3 << 20;
// After coding more cells than this, the heap is trimmed. That may take a few milliseconds.
inline constexpr size_t kMostCellsUntrimmed = 8 << 20;
// A table of up to this many cells is copied if it is stored row by row, since columns are quicker.
inline constexpr size_t kMostCopiedCells = 2 << 20;
// A column keeps its floats if more of its values than this would have to be listed beside their
// remainders. Of a million normal values, 2% to 3% are.
inline constexpr double kMostListedShare = 0.25;

// ---- Threads

// A loop gets a thread for each this much of its time. Small tables took 5% longer with ten times
// that.
inline constexpr size_t kLeastNanosecondsPerThread = 1500;
// A loop that is shorter than this need not look for Ctrl-C.
inline constexpr size_t kBriefNanoseconds = 1'000'000;
// Loops follow each other within microseconds, and waking a sleeper takes tens of them.
inline constexpr int kSpinMicroseconds = 200;
// How many helpers each thread of a loop invites.
inline constexpr int kInvitedByEach = 4;
// Sharing a tree between threads loses about the time that one takes for this many cells.
inline constexpr size_t kUnsharedCells = 60'000;
// Each team has its own rows and histograms, so more teams must cut the time to this share, and
// teams times cells are limited.
inline constexpr double kTimeWorthTeams = 0.95;
inline constexpr size_t kMostCellsSideBySide = 100'000'000;
// Rounds of more seconds than this always use the helpers.
inline constexpr double kLongestRoundInDoubt = 0.005;
// The share of the time that trying the other way may lose.
inline constexpr double kTrialBudget = 0.02;
// The guess at what each thread adds is so low that two threads soon try one.
inline constexpr double kFirstGuessOfEfficiency = 0.55;

// With many threads, a node goes solo below this share of a thread's rows. From 0.3 to 1.2 did
// alike on 16 simulated threads, and 2 took a third longer. Under a limit on the leaves 1.2 took
// 30% longer than 0.1.
inline constexpr double kSoloShare = 0.7, kBestFirstSoloShare = 0.1;
// So does a node with less work than this. From 30,000 to 200,000 did alike.
inline constexpr size_t kLeastSharedAdds = 80'000, kOtherAddsPerRow = 8, kHistogramBytesPerAdd = 8;
// But nodes go solo only once this many wait for each thread beyond two. That saved 4% on 16
// simulated threads, and from 0.3 to 3 did alike.
inline constexpr double kSoloNodesPerThread = 1;
// These limit a solo thread's scratch memory, and say how many histograms it must have room for.
inline constexpr size_t kMostSoloRows = 1 << 18, kSoloHistograms = 4;
// A solo node's rows are packed, unless they lie in few segments or long ones.
inline constexpr size_t kFewSegments = 2, kLongSegmentRows = 1000;
// Threads share the features that were drawn for this many depths. Deeper nodes draw them again.
inline constexpr int kDepthsDrawnAhead = 16;

// The cheapest loop takes 4 µs over this many rows, several times the cost of handing it out.
inline constexpr size_t kRowGrain = 8192;
// A gradient takes up to 4 ns.
inline constexpr size_t kGradientGrain = kRowGrain / 4;
// Each row of softmax costs an exponential for every class.
inline constexpr size_t kSoftmaxGrain = kRowGrain / 4;
// A censored row costs tens of times as much as a row of squared error.
inline constexpr size_t kAftGrain = kRowGrain / 16;
// Queries have tens of rows, and ranking spends about 100 ns on each.
inline constexpr size_t kQueryGrain = 16;
// Softmax passes over a tile three times. This many rows of ten classes fit in 32 KB of cache.
inline constexpr size_t kSoftmaxTileRows = 128;

// ---- Preparing columns

inline constexpr size_t kCopiedTileRows = 256, kCopiedTileColumns = 32,
                        kCopiedCellsPerTask = 1 << 17;
// A sparse column that holds a value in more than one row of this many is filled in. It then takes
// 14 bytes a row where it took 12 an entry, so memory still follows the entries.
inline constexpr size_t kThinRatio = 4;
// A histogram costs every node its bins, and enumeration costs every depth the entries.
inline constexpr size_t kLeastEntriesPerBin = 16;
// A column with at most this many distinct values gets one code for each.
inline constexpr size_t kFewValues = 256;
// Enough codes to zoom in: one for 4 to 8 rows, or about 32 sqrt(rows) if that is fewer. With one
// for 16 to 32 rows, small tables took a tenth longer, and with 16 sqrt(rows), noise 6% to 13%.
inline constexpr int kRowBitsPerCode = 3, kCodeBitsBeyondRoot = 5;
// A code's range of values takes 8 bytes, so many codes need 32 to 64 rows each. On 1M rows, twice
// as many saved 3% of the time for 5 MB.
inline constexpr int kCheapCodeBits = 14, kRowBitsPerDearCode = 6;
inline constexpr size_t kSamplesPerCode = 4;
// A bundle has at most one code for this many rows. Bundles saved 9% on five real tables and a
// one-hot one, and 37% on that alone. Three times as many codes, or a quarter, did about as well.
inline constexpr size_t kRowsPerJointPair = 64, kMostJointPairs = 1024;
// Without padding, fills of 28 lanes took 9% longer on 300,000 rows, and 4% on a million.
inline constexpr size_t kMostPaddingBytes = 4 << 20;
// Keys saved 5% on average over eight tables. In a short, wide one few columns' keys would be read.
inline constexpr size_t kLeastKeyedRows = 4000, kKeyedRowsPerColumn = 100;
// Enough columns to write 16 bytes a row at once, few enough to keep their scratch memory small.
inline constexpr size_t kLeastColumnsAtOnce = 8;
// How many buckets lead a value to its code. One value in kOutlierRatio, at either end, belongs to
// a tail, which the buckets leave out and whose quantiles are exact.
inline constexpr size_t kBucketsPerLimit = 2, kOutlierRatio = 256;
inline constexpr size_t kCodedTileRows = 1024, kPanelRowsInCache = 256,
                        kPanelGrain = 16 * kPanelRowsInCache;
// Below this many records, clearing and adding up the buckets costs more than comparing.
inline constexpr size_t kFewRecords = 256;
// Fetching each bucket's next cache line saves a third of the passes' time. 16 did as well.
inline constexpr size_t kRecordsAhead = 8;

// ---- Seating rows

// Rows are seated once their codes and gradients would fill this many caches. On an Intel Xeon that
// saved 4% at 8 caches and 10% at 60. At 2 it cost up to 7%. On Zen 4 it saved 5% on eight tables.
inline constexpr size_t kSeatedCaches = 5, kLeastSeatedRows = 10'000;
// Twice as many did alike, and half as many took 1.5% longer.
inline constexpr size_t kBayRows = 1 << 14;
// The columns that the order follows, and the sample by which each cut is chosen.
inline constexpr size_t kMostGuides = 16, kGuidingRows = 16;
// A column that the first round did not split on counts this much, next to its favourite.
inline constexpr double kLeastGuideShare = 0.01;
// From 16 to 64 did alike, and 4 took 2% longer.
inline constexpr size_t kMostUnorderedRows = 48;
// Limits the time where every cut takes off only a few rows.
inline constexpr int kDeepestOrder = 32;

// ---- Dividing rows

// Handing a thread fewer rows than this costs more than it saves. At 30,000 small tables took a
// tenth longer on two cores.
inline constexpr size_t kLeastBlockRows = 1500;
// A block's rows should stay in the cache while one node after another visits them. On 1M rows that
// saves 2% of the time, and a small block needs little scratch memory.
// But every node pays for every block, so the cache asks for no more than this.
inline constexpr size_t kMostBlocksForCache = 16;
inline constexpr size_t kDividedTileRows = 256, kGatheredRowsAhead = 256;
// The rows that a mask covers. Its kernels fix this.
inline constexpr size_t kMaskBits = 64;
// A segment is masked if it has this many rows for each mask. At 3, 6 or 20, training took 1%
// longer.
inline constexpr size_t kLeastRowsPerMask = 12;
// Masks are listed about this many rows at a time.
inline constexpr size_t kListedTileRows = 1024;
inline constexpr size_t kMasksAhead = 16;  // 40 did alike
// The nanoseconds of dividing a mask, if a listed row takes one.
inline constexpr size_t kDividedMaskCost = 10;
// In a table that fits in the cache, keys pay only in nodes that have this many rows, and one in
// this many of the table's.
inline constexpr size_t kLeastKeyedNodeRows = 1000, kMostKeySpacing = 12;
// Rows are divided by their values after all if more of them than this have the key of the cut.
inline constexpr double kMostUndecidedShare = 0.3, kFewUndecidedRows = 12;
// Up to this many rows are left to the insertion sort.
inline constexpr size_t kFewItems = 12;

// ---- Enumerating

inline constexpr size_t kSweptEntriesAhead = 12;  // 8 did as well; 24 and 48 took 2% and 4% longer
// Ties are added up a run at a time where a run has this many entries for each node.
// That saves a quarter on tables of few values. 2 and 5 did alike; at 1, casp took a third longer.
inline constexpr size_t kLongRun = 4;
// A run's entries take turns among this many sums, so that none waits for the one before.
inline constexpr size_t kTallies = 4;
inline constexpr size_t kSweepTasksPerThread = 64;
// Gathering an entry of a sparse row, sorting it and looking one up, in sweeps of a column's entry.
inline constexpr size_t kGatherCost = 1, kGatheredSortCost = 3, kLookUpCost = 16;

// ---- Splitting ahead

// A node is likely to be split if it has this much of the best leaf's gain.
inline constexpr double kNearGain = 0.85;
// The share of a tree's remaining splits that may be made ahead.
inline constexpr double kShareAhead = 0.5;
// With very many threads, a node may have this much less gain. This many helpers go half the way.
inline constexpr double kCrowdedGainDiscount = 0.4, kHalfCrowdingHelpers = 8;

// ---- How many bins

// Nodes of up to this many rows get none. That saved 29% on 2,000 rows and 7% on near-duplicates,
// and from 16 to 32 did alike. Bins of one value are cheaper: at 32, lgbm_rank took 12% longer.
inline constexpr double kDirectRows = 28, kDirectRowsOfFewValues = 6;
// The nanoseconds for each column of such a node.
inline constexpr size_t kDirectCost = 100;
// On the casp table a tree refined 1.35, 1.03, 0.41 and 0.29 times its rows at 3, 4, 6 and 8.
inline constexpr double kFirstFineness = 4;
inline constexpr double kLeastFineness = 0.5;  // 1 took up to 5% longer
// The second is for tables of many rows. On near-duplicate columns, 16 took a tenth longer than
// 32. On 1M rows 8 took 15% longer than 16, and 32 saved 2% but took 4 MB more.
inline constexpr double kMostFineness = 32, kMostLargeFineness = 16;
inline constexpr uint32_t kLeastBins = 16;  // 8 made deep trees up to 5% slower
// The nanoseconds of refinement at which one more bin stops paying for itself. At 1, small tables
// took 2% longer.
inline constexpr double kBinCost = 0.6;
// The same for each row of the node, since a larger histogram makes every add slower. At 0 a
// million rows took 8% longer; at 0.15 pure noise took half as long again.
inline constexpr double kRowCost = 0.015;
// Bins are this many times as dear where they travel between shards.
inline constexpr double kSentBinFactor = 4;
// What is left of the counted costs after each tree.
inline constexpr double kCostMemory = 0.7;
// The ratio of the two costs counts only within these limits.
inline constexpr double kLeastCostRatio = 0.2, kMostCostRatio = 20;
// Beyond this many rows, bins level off, since histograms that leave the cache make every add
// slower. That saved 10% on 1M rows and 25% on 10M. At 100,000, 4M rows of noise took 44% longer.
inline constexpr double kManyRows = 300'000;
// Even so, a column can always reach this many times the square root of the rows. Noise needs that:
// 4M rows of it took 2.6 times as long when held to 1, and 1.1 times when held to 2.
inline constexpr double kFinenessForNoise = 3;

// ---- Filling histograms

// Nanoseconds for each row and column of a refill. At 2, step-like labels took 45% longer; at 0.35,
// deep trees took 6% longer.
inline constexpr double kRefillCost = 0.7;
// Clearing and bounding the bins of m rows costs as much as 16 sqrt(m) + 32 more of them.
inline constexpr double kRefillRowsPerRoot = 16, kRefillLeastRows = 32;
// A refill must leave less open even where the centre was right, so its bins are finer. 1 did as
// well, and 2.5 took 5% longer.
inline constexpr double kRefillFineness = 1.5;
// Coded widths are rounded up. In a root of this many rows, that works out at about 8%.
inline constexpr size_t kMostWidthCodedRows = 4'000'000;
// A row's width should be this many units. With none, labels without noise took ten times as long.
inline constexpr double kLeastWidthUnits = 8;
// A family is lopsided below this many adds for each of the parent's pairs. With 0, 1 and 3, eight
// cases took 1.06, 1.01 and 1 times as long; 6 did no better.
inline constexpr size_t kLopsidedAddsPerPair = 3;
// Such a family's smaller child has its codes measured if its rows, times the panels and the square
// of the threads that must wait, are at most this. That saved 1% on average.
inline constexpr size_t kMostMeasuredRows = 10'000;
// Work is counted in adds. A thread is worth its share of a batch of fills if that has this many.
inline constexpr size_t kLeastFillTask = 4000;
// In profiles, clearing and bounding a pair took about this many, and so did clearing and merging
// one for another part of the rows. That also takes one more loop.
inline constexpr double kAddsPerPair = 3, kAddsPerLaterPair = 3, kAddsPerLoop = 2000;
// Fetching a row, and adding a thin entry, whose place has to be loaded.
inline constexpr size_t kAddsPerRow = 2, kAddsPerEntry = 2;
// A scattered row costs this much more, once the table's gradients would fill this many caches.
inline constexpr double kAddsPerScatteredRow = 12, kFarCaches = 8;
// A sum of g and one of h.
inline constexpr double kBytesPerPair = 16;
// Setting a slice up.
inline constexpr double kAddsPerSlice = 500;
// A thread may get this much more or less than its share, if that saves a cut.
inline constexpr double kLoadTolerance = 0.05;
// Tasks for each thread in the loop that completes the columns. Two threads get one each.
inline constexpr int kCompletionsPerThread = 2;
// The columns that are bounded and subtracted in one go have about this many pairs.
inline constexpr size_t kCompletedPairs = 400;
// Looking a panel's lanes up costs a third more for each, so it pays once a quarter can be skipped.
inline constexpr double kMostWantedShare = 0.75;
// At 24, a table of nine lanes took 15% longer. Wide ones did alike.
inline constexpr size_t kFilledRowsAhead = 64;
// Up to this many lanes, two offsets are loaded at once. That saved 2%, and cost 3% with 28 lanes.
inline constexpr size_t kMostCoupledLanes = 24;
// A row's offsets are worked out this many rows before they are used, and twice as many if it has
// sixteen lanes or fewer.
inline constexpr size_t kOffsetsAhead = 4;

// ---- Bounding and refining

// Finer bins close only some of the columns that are open, so a pick counts this much against them.
// At 1, clusters and steps took 12% longer, and eight other tables as long.
inline constexpr double kAvoidablePickShare = 0.3;
// A gap between open bins ends a stretch if it holds this many rows, and this share of those that
// the column's open bins span. At a share of 0.12, pure noise took an eighth longer.
inline constexpr double kLeastGapRows = 40, kLeastGapShare = 0.01;
// Nanoseconds of making stretches, for each column and each of its live bins. Sharing that work
// saved 3% on 16 simulated threads, and three times these costs did alike.
inline constexpr size_t kSettledColumnCost = 50, kLiveBinCost = 2;
// Nanoseconds for each row that is tested in one column: where the rows lie close together, where
// they do not, and where the table does not fit in the cache either.
inline constexpr double kClosePickCost = 0.3, kPickCost = 0.5, kFarPickCost = 0.9;
// The same by its codes in all of a panel's columns, and for each of those.
inline constexpr double kCodePickCost = 1.1, kFarCodePickCost = 3, kLaneCost = 0.05;
// The same among the rows that a narrowing has remembered.
inline constexpr double kNearRowCost = 0.8;
// The same for each mask, in a table that fits in the cache or not.
inline constexpr double kMaskCost = 2, kFarMaskCost = 4;
// Nanoseconds for each row that a key picks in vain. That saved 5% on near-duplicate columns, and
// 12 did alike.
inline constexpr double kStrayCost = 5;
// Nanoseconds for each row that is picked, in a table that fits in the cache or not, and for each
// stretch. Timed in the roots of a million rows, a row took 15 to 45.
inline constexpr double kSiftCost = 6, kFarSiftCost = 20, kStretchCost = 150;
// Picks are divided until each thread has this many tasks, of at least this many nanoseconds.
// Two threads get half as many.
inline constexpr double kPickTasksPerThread = 3, kLeastPickTime = 3000;
// The same for narrowing, where two threads get one task each.
inline constexpr int kNarrowingTasksPerThread = 2;
// The parts of a narrowing are merged this many pairs at a time.
inline constexpr size_t kMergedPairsPerTask = 256;
// The limits on the parts of a pick's rows. A thread's scratch memory grows with the second.
inline constexpr size_t kLeastPartRows = 500, kMostPartRows = 1 << 15;
// Stretches are narrowed if a batch has more open rows than this, and than this share of the table.
// That takes about as long as keeping the rows. On 1M rows, a share of 0.03 took 5 MB more.
inline constexpr size_t kFewOpenRows = 10'000;
inline constexpr double kOpenShare = 0.01;
// A remembered row takes 6 bytes, and most tasks use only a part of their room.
inline constexpr size_t kRoomPerNearRow = 12;
// Narrowing cuts a bin into 2^this. 2 and 4 did alike.
inline constexpr int kZoomBits = 3;
// The rows of a tile, where their codes should stay in the cache, and where keys are read. With a
// quarter as many keys, a million rows took up to 5% longer.
inline constexpr size_t kNarrowedPanelRows = 4096, kNarrowedKeyRows = 32768, kTileBytesPerRow = 6;
// Scanning whole columns is no quicker, and takes 80 bytes a bin on every thread.
inline constexpr uint32_t kScannedBlockBins = 512;
// Skimming saved 3% on eight large tables and 1% on six small ones. From 128 to 400 did alike.
inline constexpr uint32_t kLeastSkimmedBins = 256;
// The same for bins of one value. It saved 7% on Fashion-MNIST. At 64, lgbm_rank took 4% longer.
inline constexpr uint32_t kLeastSkimmedValues = 128;
// Live groups that lie this close together are scanned in one go.
inline constexpr uint32_t kMostGroupGap = 4;
// Parts of a pick keep their rows, so there are none if more than this share of the table would be
// picked. With a share of 0.25 for all, 16 simulated threads took three times as long to pick.
inline constexpr double kKeptSharePerThread = 0.125, kMostKeptShare = 2, kFewKeptRows = 65536;
// More rows than this are sifted. 40 took 2% longer.
inline constexpr size_t kMostComparedRows = 56, kLeastRowsSiftedInParts = 4 * kMostComparedRows;
// r rows are sifted in this many times sqrt(r) bins, if each part then has this many rows a bin.
inline constexpr double kSiftBinsPerRoot = 3, kLeastRowsPerSiftBin = 2;
// Values that have withstood this many siftings are too unevenly spread, and are sorted.
inline constexpr int kMostSiftings = 5;
// On 4M rows, fetching ahead cut the loads of gradients by a quarter.
inline constexpr size_t kPairsAhead = 32, kPickedRowsAhead = 32;

// ---- Between shards

// A merged list arrives in pieces of this many bytes from all shards together.
inline constexpr size_t kMergedBytes = 4 << 20;
// A joint selection tries this many values at a time, of which each shard suggests half as many.
inline constexpr size_t kSelectionPivots = 16;
// One more exchange takes about as long as sending and merging this many more bytes. On 4M rows,
// 1 MB took 2% longer.
inline constexpr size_t kExchangeBytes = 200'000;
// Copying histograms into a message and back is almost free while that stays in the cache. Between
// two processes, 6 MB in one message took 1.3 ns a byte, and in six 0.9.
inline constexpr size_t kSummedPairsPerShard = 1 << 15;
// Sifting cuts a bin of r rows into this many times sqrt(r). On 4M rows, 1 sent 4% more bytes.
inline constexpr double kSiftingFineness = 0.5;
// Bins are not cut into fewer parts than this: their rows are few enough to send.
inline constexpr double kLeastSiftedParts = 2;

// ---- Predicting

// With 300 trees of depth 6, codes take 1.6 µs a row for 32 rows and 12 for 4; a walk takes 3.
inline constexpr size_t kLeastCodedRows = 32;
// Keeps a block of codes within 2 MB.
inline constexpr size_t kMostSlots = 4096;
// With many more buckets than slots, an unused feature mostly finds its bucket empty.
inline constexpr size_t kBucketsPerSlot = 32;
// Coded trees may spend this many bits on subsets for each node and listed level.
inline constexpr size_t kSubsetBitsPerItem = 1024;
// The trees of a pass and the blocks of a task share the second-level cache. At depth 10 on Zen 4,
// tasks of one block took 1% to 20% longer.
inline constexpr size_t kPassBytes = 128 << 10, kTaskBytes = 256 << 10, kMostBlocksPerTask = 16;
inline constexpr size_t kCodedTasksPerThread = 4;
// Times are for a row and 300 trees on Zen 4, with AVX-512. At depth 6, a top of depth 5 takes
// 0.89 µs and one of 6 takes 0.73; at depth 10 a seventh gains nothing. Narrow vectors stop sooner.
consteval int most_top_depth(int lanes) { return lanes >= 4 ? 6 : 4; }
// Vectors that share the loads of a split. At depth 6, one takes 0.92 µs and four take 0.63.
consteval int vectors_in_step(int lanes) { return lanes == 8 ? 4 : 2; }
// Beyond this depth below the top most walks have ended, so it pays to look whether all have.
inline constexpr int kBlindDepthBelowTop = 6;
// The same for a walk from the root.
inline constexpr int kBlindDepth = 10;
// One row and 300 trees of depth 10, on Zen 4: 4 trees in step take 9.9 µs, 8 take 7.1, and 16
// take 5.1.
inline constexpr int kTreesInStep = 16;
// A row and one tree of depth 10: 4 rows in step take 21 ns, and 8 or 16 take 13.
inline constexpr int kRowsInStep = 8;
// Higher levels are searched for, so that a huge level number costs no memory.
inline constexpr int32_t kMostSubsetBits = 4096;
// A row's readings are worked out ahead of the walk if they fit in 32 kB of stack.
inline constexpr size_t kMostReadingsAhead = 2048;
// Where several rows are read ahead, a task's readings take 256 KB, or one group's if that is more.
inline constexpr size_t kReadingsPerTask = 16384;
inline constexpr size_t kWalkGrain = 512, kPlainWalkGrain = 256;
// A task of SHAP values keeps at most about this many sums.
inline constexpr size_t kMostShapSums = 1 << 20;

}  // namespace exactgbm::tuning
