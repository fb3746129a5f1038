#include "split/bounded/picks.h"

#include "split/histogram/histogram.h"

namespace exactgbm {
namespace {

PickSize pick_size(const Shard& shard, const NodeRows& rows, size_t columns) {
  return {rows.count, shard.columns.rows(), columns, rows.masked.rows, rows.masked.masks};
}

// The share of a node's rows that have the key of a stretch, but lie outside it. It is large where
// the node occupies few keys.
double stray_share(const Codes& codes, const SearchNode& node, std::span<const Stretch> stretches) {
  const Window& window = node.histogram->windows[stretches[0].column];
  const double occupied = (window.occupied_end - window.occupied_begin) << window.shift;
  return std::min(1.0,
                  (stretches.size() << codes.columns[stretches[0].column].key_shift) / occupied);
}

Pick timed_pick(const Shard& shard, const OpenNode& open, std::span<const Stretch> stretches,
                PickWay way, size_t columns) {
  const SearchNode& node = *open.node;
  const double own_share = static_cast<double>(node.own_rows.count) / node.rows;
  PickSize size = pick_size(shard, node.own_rows, columns);
  if (way == PickWay::kNearRows) size.node_rows = count_rows(stretches[0].near);
  return {&open, stretches, way, size.node_rows,
          CostModel::picking_time(size, way) +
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
    double gaps_h = 0, strays = 0;
    for_each_column(in_panel, [&](std::span<const Stretch> own) {
      ++columns;
      strays += stray_share(codes, *open.node, own);
      for (const auto side : divide_at_widest_gap(own)) {
        for (size_t i = 1; i < side.size(); ++i) gaps_h += gap_between(side[i - 1], side[i]);
      }
    });
    const SearchNode& node = *open.node;
    PickSize size = pick_size(shard, node.own_rows, columns);
    size.strays = strays;
    size.gaps = gaps_h / node.rule.total.h;
    const PickWay way = CostModel::pick_way(size, together);
    if (way == PickWay::kCodes)
      return picks.push_back(timed_pick(shard, open, in_panel, way, columns));
    for_each_column(in_panel,
                    [&](auto own) { picks.push_back(timed_pick(shard, open, own, way, 1)); });
  });
}

}  // namespace exactgbm
