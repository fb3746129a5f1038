#include "split/bounded/picker.h"

#include "partition/key_kernels.h"
#include "runtime/prefetch.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

size_t count_rows(Picker::Segments segments) {
  size_t count = 0;
  for (const auto segment : segments) count += segment.size();
  return count;
}

}  // namespace

void Picker::pick_by_codes(Segments segments, std::span<const Stretch> stretches) {
  const Panel& panel = codes_.panel_of(stretches[0].column);
  PanelRanges ranges{panel.codes.data(), panel.stride, panel.width, {}, {}};
  for_each_column(stretches, [&](std::span<const Stretch> own) {
    const size_t lane = codes_.place_in_panel(own[0].column);
    const auto sides = divide_at_widest_gap(own);
    for (size_t i = 0; i < 2 && !sides[i].empty(); ++i) {
      ranges.first[i][lane] = sides[i].front().first_code;
      ranges.width[i][lane] = sides[i].back().end_code - sides[i].front().first_code;
    }
  });
  RowIndex* picked = in_panel_.reserve(count_rows(segments));
  uint32_t* hits = hits_.reserve(in_panel_.size());
  size_t count = 0;
  for (const auto rows : segments) {
    count += partition_kernels().pick_by_codes(ranges, rows.data(), rows.size(), picked + count,
                                               hits + count);
  }
  in_panel_count_ = count;
}

std::span<const RowIndex> Picker::pick_lane(size_t column) {
  RowIndex* picked = in_column_.reserve(in_panel_count_);
  return {picked, partition_kernels().pick_lane(codes_.place_in_panel(column), hits_.data(),
                                                in_panel_.data(), in_panel_count_, picked)};
}

std::span<const RowIndex> Picker::pick_by_keys(Segments segments,
                                               std::span<const Stretch> stretches) {
  const CodedColumn& coded = codes_.columns[stretches[0].column];
  const auto keys_of = [&](std::span<const Stretch> some) {
    return Interval{coded.key_of(some.front().first_code), coded.key_of(some.back().end_code - 1)};
  };
  const auto [lower, upper] = divide_at_widest_gap(stretches);
  const Interval first = keys_of(lower), second = keys_of(upper.empty() ? lower : upper);
  RowIndex* picked = in_column_.reserve(count_rows(segments));
  size_t count = 0;
  for (const auto rows : segments) {
    Key* keys = keys_.reserve(rows.size());
    key_kernels().gather(coded.keys.data(), rows.data(), rows.size(), keys);
    const size_t found = key_kernels().find_keys(keys, rows.size(), first, second, picked + count);
    for (RowIndex& place : std::span(picked + count, found)) place = rows[place];
    count += found;
  }
  return {picked, count};
}

std::span<const RowIndex> Picker::pick_by_value(Segments segments,
                                                std::span<const Stretch> stretches) {
  const Values values = shard_.columns[stretches[0].feature].by_row;
  const auto [lower, upper] = divide_at_widest_gap(stretches);
  const ValueRange first{lower.front().values.low, lower.back().values.high};
  const ValueRange second =
      upper.empty() ? first : ValueRange{upper.front().values.low, upper.back().values.high};
  RowIndex* picked = in_column_.reserve(count_rows(segments));
  size_t count = 0;
  for (const auto rows : segments) {
    count +=
        partition_kernels().pick(values, first, second, rows.data(), rows.size(), picked + count);
  }
  return {picked, count};
}

std::span<const RowIndex> Picker::pick_again(std::span<const RowIndex> near,
                                             const Stretch& stretch) {
  RowIndex* picked = in_stretch_.reserve(near.size());
  return {picked, partition_kernels().pick(shard_.columns[stretch.feature].by_row, stretch.values,
                                           stretch.values, near.data(), near.size(), picked)};
}

std::span<ValueSum> Picker::gather(std::span<const RowIndex> rows, FeatureIndex feature) {
  ValueSum* sums = gathered_.reserve(rows.size());
  const GradientPair* gradients = shard_.tree.gradients;
  const bool far = CostModel::fetches_ahead(shard_.columns.rows() * sizeof(GradientPair));
  const size_t ahead = far ? std::min(rows.size(), tuning::kPairsAhead) : 0;
  const size_t fetching = far ? rows.size() - ahead : 0;
  shard_.columns[feature].by_row.visit([=](const auto* values) {
    const auto prefetch = [=](RowIndex row) {
      prefetch_far(values + row);
      prefetch_far(gradients + row);
    };
    for (size_t i = 0; i < ahead; ++i) prefetch(rows[i]);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (i < fetching) prefetch(rows[i + ahead]);
      sums[i] = {values[rows[i]], gradients[rows[i]].g, gradients[rows[i]].h};
    }
  });
  return {sums, rows.size()};
}

}  // namespace exactgbm
