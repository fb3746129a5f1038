#include "split/bounded/stretch_rows.h"

#include <algorithm>

#include "runtime/prefetch.h"
#include "tuning/constants.h"

namespace exactgbm {

std::span<const RowIndex> StretchRows::walk(const SearchNode& node, const Stretch& stretch) {
  using tuning::kTagsAhead;
  const CodedColumn& coded = codes_.columns[stretch.column];
  const uint32_t begin = coded.start[stretch.first_code], end = coded.start[stretch.end_code];
  RowIndex* rows = rows_.reserve(end - begin);
  const auto entries = shard_.columns[coded.feature].sorted.subspan(begin, end - begin);
  return shard_.tags.visit([&](const auto* tags) {
    const Tag tag = node.tag;
    size_t count = 0;
    const auto take = [&](SortedEntry entry) {
      rows[count] = entry.row();
      count += tags[entry.row()] == tag;
    };
    const size_t early = entries.size() - std::min(entries.size(), kTagsAhead);
#pragma GCC unroll 4
    for (size_t place = 0; place < early; ++place) {
      prefetch_far(tags + entries[place + kTagsAhead].row());
      take(entries[place]);
    }
#pragma GCC unroll 4
    for (const SortedEntry entry : entries.subspan(early)) take(entry);
    return std::span(rows, count);
  });
}

void StretchRows::pick(const SearchNode& node, std::span<const Stretch> stretches) {
  const CodedColumn& coded = codes_.columns[stretches[0].column];
  const double low = coded.lowest[stretches.front().first_code];
  const double high = coded.highest[stretches.back().end_code - 1];
  RowIndex* rows = picked_.reserve(shard_.partition.count(node.index));
  picked_count_ = 0;
  for (size_t block = 0; block < shard_.partition.blocks(); ++block) {
    const std::span<const RowIndex> own = shard_.partition.rows(node.index, block);
    picked_count_ += partition_kernels().pick(shard_.columns[coded.feature].by_row, low, high,
                                              own.data(), own.size(), rows + picked_count_);
  }
}

std::span<const RowIndex> StretchRows::sort_picked(const Stretch& stretch) {
  const CodedColumn& coded = codes_.columns[stretch.column];
  const Values values = shard_.columns[coded.feature].by_row;
  const double low = coded.lowest[stretch.first_code], high = coded.highest[stretch.end_code - 1];
  RowIndex* rows = rows_.reserve(picked_count_);
  const size_t count =
      partition_kernels().pick(values, low, high, picked_.data(), picked_count_, rows);
  sorter_.sort(values, {rows, count});
  return {rows, count};
}

}  // namespace exactgbm
