#include "split/bounded/picks.h"

#include "partition/key_kernels.h"

namespace exactgbm {
namespace {

Pick timed_pick(const Shard& shard, const OpenNode& open, std::span<const Stretch> stretches,
                PickWay way, size_t columns) {
  const SearchNode& node = *open.node;
  const double own_share = static_cast<double>(node.own_rows.count) / node.rows;
  const size_t tested =
      way == PickWay::kNearRows ? count_rows(stretches[0].near) : node.own_rows.count;
  return {&open, stretches, way, tested,
          CostModel::picking_time({tested, shard.columns.rows(), columns}, way) +
              CostModel::sifting_time(shard.tree.all_rows, own_share * open.rows_in(stretches),
                                      stretches.size())};
}

}  // namespace

void list_picks(const Shard& shard, const Codes& codes, const OpenNode& open,
                std::span<const Stretch> stretches, bool together, std::vector<Pick>& picks) {
  if (!stretches.empty() && !stretches[0].near.empty()) {
    return for_each_column(stretches, [&](auto own) {
      picks.push_back(timed_pick(shard, open, own, PickWay::kNearRows, 1));
    });
  }
  const auto panel_of = [&](const Stretch& stretch) { return &codes.panel_of(stretch.column); };
  for_each_group(stretches, panel_of, [&](std::span<const Stretch> in_panel) {
    size_t columns = 0;
    double gaps_h = 0;
    for_each_column(in_panel, [&](std::span<const Stretch> own) {
      ++columns;
      for (const auto side : divide_at_widest_gap(own)) {
        for (size_t i = 1; i < side.size(); ++i) gaps_h += gap_between(side[i - 1], side[i]);
      }
    });
    const SearchNode& node = *open.node;
    const PickSize size{node.own_rows.count, shard.columns.rows(), columns,
                        gaps_h / node.rule.total.h};
    // Either all many-valued columns have keys, or none has.
    const bool has_keys = codes.keyed[in_panel[0].feature];
    const PickWay way = CostModel::pick_way(size, together, has_keys, key_kernels().combs_quickly);
    if (way == PickWay::kComb || way == PickWay::kCodes)
      return picks.push_back(timed_pick(shard, open, in_panel, way, columns));
    for_each_column(in_panel,
                    [&](auto own) { picks.push_back(timed_pick(shard, open, own, way, 1)); });
  });
}

}  // namespace exactgbm
