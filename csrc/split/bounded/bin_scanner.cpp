#include "split/bounded/bin_scanner.h"

#include <algorithm>

namespace exactgbm {

ScanResult BinScanner::scan_blocks(const BinScan& job, double cutoff) {
  ScanResult all{cutoff, job.begin, job.begin, 0, job.around.before};
  all_live_.clear();
  for (BinScan block = job; block.begin < job.end; block.begin = block.end) {
    // Only the first block may start, and only the last may end, inside a vector of bins.
    block.end = std::min(block.begin / 8 * 8 + block_bins_, job.end);
    block.around.before = all.through;
    const ScanResult own = scan_block(block, all.cutoff);
    if (own.cutoff > all.cutoff)
      std::erase_if(all_live_, [&](const LiveBin& bin) { return bin.bound < own.cutoff; });
    all_live_.insert(all_live_.end(), block_live_.data(), block_live_.data() + own.live_bins);
    if (own.occupied_begin < own.occupied_end) {
      if (all.occupied_begin == all.occupied_end) all.occupied_begin = own.occupied_begin;
      all.occupied_end = own.occupied_end;
    }
    all.cutoff = own.cutoff;
    all.through = own.through;
  }
  live_ = all_live_;
  all.live_bins = live_.size();
  return all;
}

}  // namespace exactgbm
