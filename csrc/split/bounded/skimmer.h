#pragma once

#include "split/bounded/bin_scanner.h"

namespace exactgbm {

// Scans a column that has many bins, for one thread.
//
// To *skim* them is to add them up in *groups* of eight, which is far cheaper than bounding them,
// and to bound the groups. Only the bins of live groups are then scanned. A group is itself a bin,
// so the argument of bound_kernels.cpp holds for it. A bin's bound is held to its group's, so that
// the same bins reach the final cutoff whatever the cutoff was during the scan.
class Skimmer {
 public:
  // Like BinScanner::scan, but the live bins may include some that the result's cutoff rules out.
  ScanResult scan(const BinScan& job, double cutoff, BinScanner& scanner);
  // Scans only these live groups, whose bins lie side by side from `job.begin` on. Returns the
  // raised cutoff.
  double scan_listed(BinScan job, std::span<const LiveBin> groups, double cutoff,
                     BinScanner& scanner);
  std::span<LiveBin> live() { return live_; }

 private:
  double scan_groups(BinScan part, std::span<const LiveBin> groups, double cutoff,
                     BinScanner& scanner);

  Buffer<GradientPair> sums_;
  std::vector<LiveBin> groups_, live_;
};

}  // namespace exactgbm
