#include "split/bounded/skimmer.h"

#include <algorithm>

#include "tuning/constants.h"

namespace exactgbm {

// Scans from the first of these live groups, whose bins lie at `part.begin`, to the last. Returns
// the raised cutoff.
double Skimmer::scan_groups(BinScan part, std::span<const LiveBin> groups, double cutoff,
                            BinScanner& scanner) {
  const uint32_t first = groups.front().bin * kGroupBins;
  part.end = part.begin + (groups.back().bin + 1) * kGroupBins - first;
  part.around.before = groups.front().before;
  cutoff = scanner.scan(part, cutoff).cutoff;
  auto group = groups.begin();
  for (LiveBin bin : scanner.live()) {
    bin.bin += first - part.begin;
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
  while (begin < end && job.is_empty(begin)) ++begin;
  while (begin < end && job.is_empty(end - 1)) --end;
  if (begin == end) begin = end = job.begin;

  groups_.assign(scanner.live().begin(), scanner.live().end());
  for (LiveBin& group : groups_) group.bin += first;
  live_.clear();
  for (auto run = groups_.begin(), stop = run; run != groups_.end(); run = stop) {
    for (++stop; stop != groups_.end() && stop->bin - stop[-1].bin <= tuning::kMostGroupGap;)
      ++stop;
    BinScan part = job;
    part.begin = run->bin * kGroupBins;
    result.cutoff = scan_groups(part, {run, stop}, result.cutoff, scanner);
  }
  result.live_bins = live_.size();
  return result;
}

double Skimmer::scan_listed(BinScan job, std::span<const LiveBin> groups, double cutoff,
                            BinScanner& scanner) {
  live_.clear();
  for (auto run = groups.begin(), stop = run; run != groups.end(); run = stop) {
    for (++stop; stop != groups.end() && stop->bin == stop[-1].bin + 1;) ++stop;
    cutoff = scan_groups(job, {run, stop}, cutoff, scanner);
    job.begin += (stop - run) * kGroupBins;
  }
  return cutoff;
}

}  // namespace exactgbm
