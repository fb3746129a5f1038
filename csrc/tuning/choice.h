// The choices that affect only speed and memory, and the means for tests to force them.
#pragma once

#include <algorithm>
#include <cstddef>

namespace exactgbm {

// Each is a question with the answers yes and no. For an amount, those are the most and the least.
enum class Choice {
  kCopyColumns,     // of a table that is stored row by row?
  kKeepThin,        // leave a sparse column as a list of entries?
  kCodeThinColumn,  // give a thin column bins, and not enumerate it?
  kRadixSort,       // a column, and not sort it by comparing?
  kManyCodes,       // for a many-valued column
  kPadPanel,
  kMakeKeys,
  kMaskRows,      // and not list them?
  kUseKeys,       // for a node, where there are any?
  kDivideByKeys,  // although many rows have the key of the cut?
  kTagRows,       // with their leaves, to add a tree to their margins?
  kLargeBundles,
  kManyColumnsAtOnce,  // while coding
  kSeatRows,           // next to those that are alike?
  kManyRowBlocks,
  kUseHelpers,      // in this round?
  kManyTeams,       // that grow the outputs' trees side by side
  kShareLoop,       // between the threads?
  kTallyRuns,       // enumerate a run of ties at a time?
  kGatherEntries,   // read a small batch's rows, and not whole thin columns?
  kLookUpThin,      // divide by looking rows up in the sparse table?
  kLargeBatch,      // of nodes to split together
  kSplitAhead,      // before it is a node's turn?
  kSearchDirectly,  // and not by bins?
  kFineBins,
  kCodeWidths,            // in the H of a bin, and not give it two pairs?
  kDropWidthCode,         // in a refill, since it is too coarse?
  kLopsided,              // give the smaller child bins of its own?
  kMeasureRanges,         // of its codes, before they are chosen?
  kRefill,                // fill a loosely bounded node again?
  kEvict,                 // drop the histogram of a waiting node?
  kShareHistogramMemory,  // between threads?
  kManyRowParts,
  kManyColumnSlices,
  kCutLanes,  // of a fill, so that it fits a thread's share?
  kCutRows,   // for the same reason?
  kLargeScratchpad,
  kSkim,             // bound groups of bins first?
  kFetchAhead,       // while filling?
  kSkipLanes,        // look up the columns to fill, and not fill all of the panel?
  kShareSmallNodes,  // that could go solo?
  kGoSolo,           // leave a node to one thread?
  kPackRows,         // of such a node into one segment?
  kLargeScanBlocks,
  kWideGaps,     // within a stretch
  kPickByCodes,  // for all open columns of a panel at once?
  kNarrow,       // the stretches before their rows are kept?
  kLargeWaves,   // of a narrowing
  kManyNarrowingParts,
  kRememberRows,    // that a narrowing has picked?
  kLargeTiles,      // of rows, while narrowing
  kKeepPickedRows,  // so that a pick can be shared by parts?
  kLongPickParts,
  kManyPickParts,
  kSiftRows,        // and not score all of them?
  kSiftInParts,     // while they are picked?
  kCompareAllRows,  // and not sort a few?
  kDealRows,        // into buckets, before they are sorted?
  kExchange,        // go through the exchanges although there is no other shard?
  kSkimJointly,     // add up groups of bins over the shards, before any of their bins?
  kSiftJointly,     // bound finer bins before rows are sent?
  kLargeMessages,   // of sums
  kPredictByCodes,  // and not by walking?
  kCodeSubsets,     // give categorical splits a bit for each code?
  kReadAhead,       // work out a row's readings before its walks?
  kManyLevels,      // lay a walk's categorical splits out level by level?
  kCount,
};

// Returns the estimate, unless the choice is forced.
bool decide(Choice choice, bool estimate);
size_t decide_amount(Choice choice, size_t estimate, size_t least, size_t most);

// While it lives, a choice has one answer in the whole process.
class ForcedChoice {
 public:
  ForcedChoice(Choice choice, bool answer);
  ForcedChoice(const ForcedChoice&) = delete;
  ~ForcedChoice();

  // How often the answer has differed from the estimate.
  size_t overruled() const;

 private:
  Choice choice_;
};

// Holds an estimate within the limits, unless the choice is forced to one of them.
inline size_t within(Choice choice, size_t estimate, size_t least, size_t most) {
  return decide_amount(choice, std::clamp(estimate, least, most), least, most);
}

}  // namespace exactgbm
