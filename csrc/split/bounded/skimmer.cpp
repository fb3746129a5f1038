#include "split/bounded/skimmer.h"

#include <algorithm>

#include "tuning/constants.h"

namespace exactgbm {
namespace {

bool is_empty(const BinScan& job, uint32_t bin) {
  if (job.has_two_pairs()) return job.pairs[2 * bin].h + job.pairs[2 * bin + 1].h == 0;
  return job.pairs[bin].h == 0;
}

}  // namespace

// Scans from the first of these live groups to the last, and returns the raised cutoff.
double Skimmer::scan_groups(const BinScan& job, std::span<const LiveBin> groups, double cutoff,
                            BinScanner& scanner) {
  BinScan part = job;
  part.begin = groups.front().bin * kGroupBins;
  part.end = (groups.back().bin + 1) * kGroupBins;
  part.around.before = groups.front().before;
  cutoff = scanner.scan(part, cutoff).cutoff;
  auto group = groups.begin();
  for (const LiveBin& bin : scanner.live()) {
    while (group->bin < bin.bin / kGroupBins) ++group;
    if (group->bin > bin.bin / kGroupBins) continue;
    live_.emplace_back(bin).bound = std::min(bin.bound, group->bound);
  }
  return cutoff;
}

ScanResult Skimmer::scan(const BinScan& job, double cutoff, BinScanner& scanner) {
  const uint32_t first = job.begin / kGroupBins, count = padded_bins(job.end) / kGroupBins - first;
  GradientPair* sums = sums_.reserve(2 * padded_bins(count));
  bound_kernels().add_groups(job, sums);
  const BinScan grouped = job.of_groups(sums, count);
  const size_t each = grouped.has_two_pairs() ? 2 : 1;
  std::fill(sums + each * count, sums + each * padded_bins(count), GradientPair{});
  ScanResult result = scanner.scan(grouped, cutoff);

  uint32_t &begin = result.occupied_begin, &end = result.occupied_end;
  begin = (first + begin) * kGroupBins;
  end = (first + end) * kGroupBins;
  while (begin < end && is_empty(job, begin)) ++begin;
  while (begin < end && is_empty(job, end - 1)) --end;
  if (begin == end) begin = end = job.begin;

  groups_.assign(scanner.live().begin(), scanner.live().end());
  for (LiveBin& group : groups_) group.bin += first;
  live_.clear();
  for (auto run = groups_.begin(), stop = run; run != groups_.end(); run = stop) {
    for (++stop; stop != groups_.end() && stop->bin - stop[-1].bin <= tuning::kMostGroupGap;)
      ++stop;
    result.cutoff = scan_groups(job, {run, stop}, result.cutoff, scanner);
  }
  result.live_bins = live_.size();
  return result;
}

}  // namespace exactgbm
