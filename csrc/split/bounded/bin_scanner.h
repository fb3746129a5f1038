#pragma once

#include <span>
#include <vector>

#include "data/codes.h"
#include "split/bounded/bound_kernels.h"

namespace exactgbm {

// Scans bins for one thread, a block at a time, so that its scratch memory stays small.
class BinScanner {
 public:
  ScanResult scan(const BinScan& job, double cutoff) {
    if (job.end - job.begin > block_bins_) return scan_blocks(job, cutoff);
    const ScanResult result = scan_block(job, cutoff);
    live_ = {block_live_.data(), result.live_bins};
    return result;
  }
  // Of the last scan, ascending.
  std::span<LiveBin> live() const { return live_; }

 private:
  ScanResult scan_block(const BinScan& job, double cutoff) {
    const uint32_t bins = padded_bins(job.end) - job.begin / 8 * 8;
    return kernels_->scan(job, cutoff, room_.reserve(scan_room(bins)), block_live_.reserve(bins));
  }
  ScanResult scan_blocks(const BinScan& job, double cutoff);

  const BoundKernels* kernels_ = &bound_kernels();
  uint32_t block_bins_ = CostModel::scanned_block_bins();
  Buffer<double> room_;
  Buffer<LiveBin> block_live_;
  std::vector<LiveBin> all_live_;
  std::span<LiveBin> live_;
};

}  // namespace exactgbm
