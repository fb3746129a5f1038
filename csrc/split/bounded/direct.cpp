#include "split/bounded/direct.h"

#include <algorithm>

#include "split/bounded/sifter.h"
#include "split/categories.h"

namespace exactgbm {

// A node's rows, with their values in one column.
struct DirectSearch::Rows {
  size_t count = 0;
  RowIndex seats[ScoredCuts::kMost];
  ValueSum sums[ScoredCuts::kMost];
};

DirectSearch::DirectSearch(const Shard& shard, const Codes& codes)
    : shard_(shard),
      codes_(codes),
      many_valued_share_(std::ranges::count_if(codes.columns, &CodedColumn::many_valued) /
                         std::max<double>(codes.columns.size(), 1)) {}

// A row's thin entries are known only by their places in a histogram.
bool DirectSearch::takes(const SearchNode& node) const {
  return codes_.thin_columns == 0 && node.rows <= ScoredCuts::kMost &&
         shard_.costs.searches_directly(node.rows, many_valued_share_);
}

void DirectSearch::read_values(size_t column, Rows& rows) const {
  visit_any_form(shard_.values(codes_.columns[column].feature), [&](const auto& values) {
    for (size_t i = 0; i < rows.count; ++i) rows.sums[i].value = values[rows.seats[i]];
  });
}

// A row's codes share a cache line, which its values do not. `factor` is that of the column's
// digit.
void DirectSearch::decode_values(size_t column, uint32_t factor, Rows& rows) const {
  const CodedColumn& coded = codes_.columns[column];
  const Strided<Code> lane = codes_.of(column);
  const bool is_bundled = codes_.lanes[coded.lane].is_bundle();
  for (size_t i = 0; i < rows.count; ++i) {
    const uint32_t joint = lane[rows.seats[i]];
    const uint32_t code = is_bundled ? joint / factor % coded.digits() : joint;
    rows.sums[i].value = code < coded.codes ? coded.highest[code] : NAN;
  }
}

void DirectSearch::offer_column(SearchNode& node, size_t column, const Rows& rows) const {
  const CodedColumn& coded = codes_.columns[column];
  ValueSum room[ScoredCuts::kMost];
  size_t count = 0;
  GradientPair missing{};
  for (const ValueSum& row : std::span(rows.sums, rows.count)) {
    std::isnan(row.value) ? void(missing += row.pair()) : void(room[count++] = row);
  }
  const std::span present(room, count);
  if (coded.categorical) {
    std::ranges::sort(present, {}, &ValueSum::value);
    return offer_categories(node, coded.feature, present.first(merge_equal_values(present)),
                            node.best);
  }
  const Surroundings around{&node.rule, shard_.direction(coded.feature), {}, missing};
  offers_in(around, coded.feature).presence(node.best);
  const auto differs = [&](const ValueSum& row) { return row.value != room[0].value; };
  if (std::ranges::any_of(present, differs))
    offer_few(around, coded.feature, present, node.best.score, node.best);
}

void DirectSearch::find_split(SearchNode& node) const {
  Rows rows;
  node.own_rows.for_each([&](RowIndex seat) {
    const GradientPair pair = shard_.tree.gradients[seat];
    rows.seats[rows.count] = seat;
    rows.sums[rows.count++] = {0, pair.g, pair.h};
  });
  for (const Lane& lane : codes_.lanes) {
    uint32_t factor = 1;
    for (size_t column = lane.first; column < lane.end; ++column) {
      const CodedColumn& coded = codes_.columns[column];
      if (contains(node.features, coded.feature)) {
        coded.many_valued ? read_values(column, rows) : decode_values(column, factor, rows);
        offer_column(node, column, rows);
      }
      factor *= coded.digits();
    }
  }
}

void DirectSearch::find_splits(std::span<SearchNode* const> nodes) const {
  if (nodes.empty()) return;
  shard_.run(CostModel::direct_time(nodes.size(), codes_.columns.size()), nodes.size(),
             [&](size_t index, int) { find_split(*nodes[index]); });
}

}  // namespace exactgbm
