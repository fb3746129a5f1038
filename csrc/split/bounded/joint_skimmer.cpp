#include "split/bounded/joint_skimmer.h"

#include <algorithm>
#include <utility>

#include "distributed/joint_sum.h"
#include "split/changed_values.h"
#include "split/histogram/fill_kernels.h"

namespace exactgbm {
namespace {

size_t first_skimmed(const Codes& codes, const CostModel& costs) {
  size_t first = codes.columns.size();
  if (!costs.skims_jointly()) return first;
  while (first > codes.thin_columns && codes.columns[first - 1].many_valued) --first;
  return first;
}

uint32_t groups_in(const Window& window) { return padded_bins(window.bins) / kGroupBins; }
size_t pairs_per_bin(const Window& window) { return window.two_pairs ? 2 : 1; }

}  // namespace

JointSkimmer::JointSkimmer(const Shard& shard, const Codes& codes, std::span<Workbench> benches)
    : shard_(shard),
      codes_(codes),
      benches_(benches),
      first_column_(first_skimmed(codes, shard.costs)) {}

void JointSkimmer::add_record(const SearchNode& node, std::span<const Window> windows,
                              size_t& pairs) {
  Record& record = records_[node.place];
  record.node = &node;
  record.skims.clear();
  for (const Window& window : windows.subspan(first_column_)) {
    record.skims.push_back({pairs});
    pairs += pairs_for(groups_in(window), window.two_pairs);
  }
  batch_.push_back(&record);
}

void JointSkimmer::begin(std::span<const FillJob> jobs) {
  batch_.clear();
  if (first_column_ == codes_.columns.size()) return;
  const auto for_each_node = [&](const auto& visit) {
    for (const FillJob& job : jobs) {
      for (const SearchNode* node : {job.filled, job.derived}) {
        if (node && node->needs_bins()) visit(*node, job);
      }
    }
  };
  for_each_node([&](const SearchNode& node, const FillJob&) {
    records_.resize(std::max<size_t>(records_.size(), node.place + 1));
  });
  size_t pairs = 0;
  // A derived node will have its sibling's windows.
  for_each_node([&](const SearchNode& node, const FillJob& job) {
    add_record(node, job.histogram().windows, pairs);
  });
  groups_.assign(pairs, {});
}

// The missing values are left to the caller, since the histogram has only this shard's.
BinScan JointSkimmer::scan_of(const SearchNode& node, size_t column) const {
  const Histogram& histogram = *node.histogram;
  return {{&node.rule, shard_.direction(codes_.columns[column].feature), {}, {}},
          histogram.pairs_of(column),
          0,
          histogram.windows[column].bins,
          true,
          histogram.centre,
          histogram.widths};
}

void JointSkimmer::add_groups(const SearchNode& node, size_t begin, size_t end) {
  for (size_t column = begin; column < end; ++column) {
    const Window& window = node.histogram->windows[column];
    if (window.bins == 0) continue;
    const BinScan job = scan_of(node, column);
    const Skim& skim = records_[node.place].skims[column - first_column_];
    GradientPair* groups = &groups_[skim.first_group_pair];
    bound_kernels().add_groups(job, groups);
    const size_t each = pairs_per_bin(window);
    std::copy_n(job.pairs + each * missing_bin(window.bins), each,
                groups + each * missing_bin(groups_in(window)));
  }
}

void JointSkimmer::scan_groups(Record& record, Workbench& bench) const {
  const SearchNode& node = *record.node;
  Histogram& histogram = *node.histogram;
  record.live_groups.clear();
  histogram.joint_coded_h = 0;
  for (size_t column = first_column_; column < codes_.columns.size(); ++column) {
    const Window& window = histogram.windows[column];
    if (window.bins == 0) continue;
    Skim& skim = record.skims[column - first_column_];
    BinScan job =
        scan_of(node, column).of_groups(&groups_[skim.first_group_pair], groups_in(window));
    const size_t each = pairs_per_bin(window), present = each * missing_bin(job.end);
    skim.missing = job.around.missing =
        histogram.widths.decode(fill_kernels().sum(job.pairs + present, each));
    const GradientPair coded = fill_kernels().sum(job.pairs, present + each);
    require_unchanged_values(histogram.widths.decode(coded) == node.rule.total);
    histogram.joint_coded_h = coded.h;

    const bool on_offer = contains(node.features, codes_.columns[column].feature);
    if (on_offer) record.cutoff = std::max(record.cutoff, presence_score(job.around));
    const ScanResult result = bench.scanner.scan(job, on_offer ? record.cutoff : INFINITY);
    skim.occupied_begin = result.occupied_begin;
    skim.occupied_end = result.occupied_end;
    if (!on_offer) continue;
    record.cutoff = result.cutoff;
    const auto live = bench.scanner.live();
    skim.first_live = record.live_groups.size();
    record.live_groups.insert(record.live_groups.end(), live.begin(), live.end());
    skim.end_live = record.live_groups.size();
  }
}

// Also drops the groups that a later column has ruled out.
void JointSkimmer::list_bins(Record& record) {
  const Histogram& histogram = *record.node->histogram;
  for (size_t column = first_column_; column < codes_.columns.size(); ++column) {
    Skim& skim = record.skims[column - first_column_];
    if (skim.occupied_begin == skim.occupied_end) continue;
    const size_t pairs = kGroupBins * pairs_per_bin(histogram.windows[column]);
    const auto list = [&, own = histogram.pairs_of(column)](uint32_t group) {
      bins_.insert(bins_.end(), own + group * pairs, own + (group + 1) * pairs);
    };
    skim.first_bin_pair = bins_.size();
    list(skim.occupied_begin);
    list(skim.occupied_end - 1);
    const size_t end = std::exchange(skim.end_live, skim.first_live);
    for (size_t index = skim.first_live; index < end; ++index) {
      const LiveBin group = record.live_groups[index];
      if (group.bound < record.cutoff) continue;
      list(group.bin);
      record.live_groups[skim.end_live++] = group;
    }
  }
}

void JointSkimmer::find_occupied(const SearchNode& node, size_t column, const Skim& skim) const {
  Window& window = node.histogram->windows[column];
  window.occupied_begin = window.occupied_end = 0;
  if (skim.occupied_begin == skim.occupied_end) return;
  BinScan outermost = scan_of(node, column);
  outermost.pairs = &bins_[skim.first_bin_pair];
  uint32_t first = 0, last = kGroupBins - 1;
  while (outermost.is_empty(first)) ++first;
  while (outermost.is_empty(kGroupBins + last)) --last;
  window.occupied_begin = skim.occupied_begin * kGroupBins + first;
  window.occupied_end = (skim.occupied_end - 1) * kGroupBins + last + 1;
}

void JointSkimmer::scan_bins(const Record& record, Bounder& bounder, int thread) const {
  const SearchNode& node = *record.node;
  Workbench& bench = benches_[thread];
  double cutoff = record.cutoff;
  for (size_t column = first_column_; column < codes_.columns.size(); ++column) {
    const Window& window = node.histogram->windows[column];
    if (window.bins == 0) continue;
    const Skim& skim = record.skims[column - first_column_];
    find_occupied(node, column, skim);
    if (!contains(node.features, codes_.columns[column].feature)) continue;
    BinScan job = scan_of(node, column);
    job.around.missing = skim.missing;
    job.pairs = bins_.data() + skim.first_bin_pair;
    job.begin = 2 * kGroupBins;
    const auto groups =
        std::span(record.live_groups).subspan(skim.first_live, skim.end_live - skim.first_live);
    cutoff = bench.skimmer.scan_listed(job, groups, cutoff, bench.scanner);
    bounder.note(node, column, job.around, bench.skimmer.live(), cutoff, thread);
  }
  bounder.raise_cutoff(node, cutoff);
}

void JointSkimmer::scan(Bounder& bounder) {
  if (batch_.empty()) return;
  sum_over_shards(groups_, shard_.peers);
  shard_.run(groups_.size(), batch_.size(), [&](size_t index, int thread) {
    batch_[index]->cutoff = bounder.open(*batch_[index]->node).cutoff;
    scan_groups(*batch_[index], benches_[thread]);
  });
  bins_.clear();
  for (Record* record : batch_) list_bins(*record);
  sum_over_shards(bins_, shard_.peers);
  shard_.run(bins_.size(), batch_.size(),
             [&](size_t index, int thread) { scan_bins(*batch_[index], bounder, thread); });
}

}  // namespace exactgbm
