#include "split/bounded/bounder.h"

#include <algorithm>

#include "split/bounded/live_bins.h"
#include "split/categories.h"

namespace exactgbm {
namespace {

double load_relaxed(const double& shared) {
  double value;
  __atomic_load(&shared, &value, __ATOMIC_RELAXED);
  return value;
}

void raise_to(double& shared, double value) {
  double seen = load_relaxed(shared);
  while (seen < value && !__atomic_compare_exchange(&shared, &seen, &value, /*weak=*/true,
                                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

}  // namespace

// A tree that failed may have left contenders behind.
void Bounder::begin_tree() {
  for (Scratch& scratch : scratch_) scratch.contenders.clear();
}

void Bounder::begin(std::span<SearchNode* const> nodes) {
  records_.resize(std::max(records_.size(), nodes.size()));
  for (uint32_t place = 0; place < nodes.size(); ++place) {
    nodes[place]->place = place;
    records_[place].node = nodes[place];
    records_[place].cutoff = nodes[place]->best.score;
  }
}

OpenNode Bounder::open(const SearchNode& node) const {
  const Record& record = records_[node.place];
  return {record.node, record.cutoff, record.stretches};
}

Surroundings Bounder::surroundings(const SearchNode& node, size_t column,
                                   GradientPair missing) const {
  const int direction = shard_.direction(codes_.columns[column].feature);
  return {&node.rule, direction, {}, missing};
}

void Bounder::offer_levels(const SearchNode& node, size_t column, int thread, Split& best) {
  const Window& window = node.histogram->windows[column];
  const CodedColumn& coded = codes_.columns[column];
  std::vector<ValueSum>& levels = scratch_[thread].levels;
  levels.clear();
  for (uint32_t bin = window.occupied_begin; bin < window.occupied_end; ++bin) {
    const GradientPair sum = node.histogram->sum(column, bin);
    if (sum.h > 0) levels.push_back({coded.highest[window.code_of(bin)], sum.g, sum.h});
  }
  offer_categories(node, coded.feature, levels, best);
}

void Bounder::note(const SearchNode& node, size_t column, const Surroundings& around,
                   std::span<const LiveBin> live, double cutoff, int thread) {
  Workbench& bench = benches_[thread];
  bench.most_rows = std::max(bench.most_rows, live.size());
  double reach = presence_score(around);
  for (const LiveBin& bin : live) reach = std::max(reach, bin.bound);
  if (reach < cutoff) return;
  scratch_[thread].contenders.push_back(
      {node.place, static_cast<uint32_t>(column), reach, around.missing, bench.pad.copy(live)});
}

void Bounder::raise_cutoff(const SearchNode& node, double cutoff) {
  raise_to(records_[node.place].cutoff, cutoff);
}

// Returns the raised cutoff.
double Bounder::scan_bins(const SearchNode& node, size_t column, double cutoff, int thread) {
  Workbench& bench = benches_[thread];
  Histogram& histogram = *node.histogram;
  Window& window = histogram.windows[column];
  // Bins with one pair suit any centre.
  const double centre = window.many_valued ? histogram.centre : node.centre();
  const BinScan job{surroundings(node, column, histogram.missing(column)),
                    histogram.pairs_of(column),
                    window.occupied_begin,
                    window.occupied_end,
                    window.many_valued,
                    centre,
                    histogram.widths};
  cutoff = std::max(cutoff, presence_score(job.around));
  const bool skims = CostModel::skims(job.end - job.begin, job.many_valued);
  const ScanResult result =
      skims ? bench.skimmer.scan(job, cutoff, bench.scanner) : bench.scanner.scan(job, cutoff);
  window.occupied_begin = result.occupied_begin;
  window.occupied_end = result.occupied_end;
  const std::span<const LiveBin> live = skims ? bench.skimmer.live() : bench.scanner.live();
  note(node, column, job.around, live, result.cutoff, thread);
  return result.cutoff;
}

void Bounder::scan_columns(const SearchNode& node, size_t begin, size_t end, int thread) {
  double cutoff = load_relaxed(records_[node.place].cutoff);
  for (uint32_t column = begin; column < end; ++column) {
    const CodedColumn& coded = codes_.columns[column];
    if (node.histogram->windows[column].bins == 0) continue;
    const bool on_offer = contains(node.features, coded.feature);
    if (on_offer && !coded.categorical) {
      cutoff = scan_bins(node, column, cutoff, thread);
      continue;
    }
    node.histogram->find_occupied(column);
    Split best;
    if (on_offer) offer_levels(node, column, thread, best);
    if (best.score < cutoff) continue;
    cutoff = best.score;
    scratch_[thread].contenders.push_back({node.place, column, cutoff});
  }
  raise_cutoff(node, cutoff);
}

void Bounder::settle(const Contender& contender, int thread) {
  Record& record = records_[contender.place];
  SearchNode& node = *record.node;
  const CodedColumn& coded = codes_.columns[contender.column];
  if (coded.categorical) return offer_levels(node, contender.column, thread, node.best);

  const Surroundings around = surroundings(node, contender.column, contender.missing);
  offers_in(around, coded.feature).presence(node.best);
  settle_live_bins(
      {contender.column, coded, node.histogram->windows[contender.column], around, contender.live},
      record.cutoff, node, record.stretches);
}

void Bounder::find_stretches(std::span<SearchNode* const> nodes) {
  for (const SearchNode* node : nodes) records_[node->place].stretches.clear();
  contenders_.clear();
  for (const Scratch& scratch : scratch_) {
    for (const Contender& contender : scratch.contenders) {
      if (contender.reach >= records_[contender.place].cutoff) contenders_.push_back(contender);
    }
  }
  std::ranges::sort(contenders_, {},
                    [](const Contender& c) { return std::pair(c.place, c.column); });
  by_node_.clear();
  for_each_group<Contender>(
      contenders_, [](const Contender& c) { return c.place; },
      [&](auto own) { by_node_.push_back(own); });
  size_t live_bins = 0;
  for (const Contender& contender : contenders_) live_bins += contender.live.size();
  shard_.run(CostModel::settling_time(contenders_.size(), live_bins), by_node_.size(),
             [&](size_t index, int thread) {
               for (const Contender& contender : by_node_[index]) settle(contender, thread);
             });
  for (size_t thread = 0; thread < scratch_.size(); ++thread) {
    if (scratch_[thread].contenders.empty()) continue;
    scratch_[thread].contenders.clear();
    benches_[thread].pad.clear();
  }
}

}  // namespace exactgbm
