#pragma once

#include "split/bounded/bounder.h"
#include "split/histogram/fill_job.h"

namespace exactgbm {

// Skims (skimmer.h) the many-valued columns over all shards, so that few of their bins travel.
//
// In these columns a histogram holds this shard's sums only, which is all that subtraction needs.
// The shards add up the groups and bound them. Then they add up the bins of the groups that reach
// the node's cutoff, and those of the outermost two, which tell what the node occupies.
class JointSkimmer {
 public:
  JointSkimmer(const Shard& shard, const Codes& codes, std::span<Workbench> benches);

  // It takes the columns from this one on. The Filler sums the others over the shards.
  size_t first_column() const { return first_column_; }

  // For each batch of fills: begin, add the groups of every complete column, and scan.
  void begin(std::span<const FillJob> jobs);
  void add_groups(const SearchNode& node, size_t begin, size_t end);
  void scan(Bounder& bounder);

 private:
  struct Skim {
    size_t first_group_pair;  // the groups are laid out like a window's bins
    GradientPair missing{};
    uint32_t occupied_begin = 0, occupied_end = 0;  // groups
    size_t first_live = 0, end_live = 0;            // among its node's
    size_t first_bin_pair = 0;  // the outermost groups come first, and then the live ones
  };

  struct alignas(kCacheLine) Record {
    const SearchNode* node;
    double cutoff;
    std::vector<Skim> skims;  // by column
    std::vector<LiveBin> live_groups;
  };

  void add_record(const SearchNode& node, std::span<const Window> windows, size_t& pairs);
  BinScan scan_of(const SearchNode& node, size_t column) const;
  void scan_groups(Record& record, Workbench& bench) const;
  void list_bins(Record& record);
  void find_occupied(const SearchNode& node, size_t column, const Skim& skim) const;
  void scan_bins(const Record& record, Bounder& bounder, int thread) const;

  const Shard& shard_;
  const Codes& codes_;
  const std::span<Workbench> benches_;  // by thread
  const size_t first_column_;
  std::vector<Record> records_;  // by place
  std::vector<Record*> batch_;
  std::vector<GradientPair> groups_, bins_;  // the two messages
};

}  // namespace exactgbm
