#pragma once

#include <span>

#include "data/codes.h"
#include "split/bounded/bound_kernels.h"

namespace exactgbm {

// Scans bins for one thread.
class BinScanner {
 public:
  ScanResult scan(const BinScan& job, double cutoff) {
    const ScanResult result = kernels_->scan(job, cutoff, room_.reserve(scan_room(job.end)),
                                             live_.reserve(padded_bins(job.end)));
    live_bins_ = result.live_bins;
    return result;
  }
  // Of the last scan, ascending.
  std::span<const LiveBin> live() const { return {live_.data(), live_bins_}; }

 private:
  const BoundKernels* kernels_ = &bound_kernels();
  Buffer<double> room_;
  Buffer<LiveBin> live_;
  size_t live_bins_ = 0;
};

}  // namespace exactgbm
