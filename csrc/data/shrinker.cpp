#include "data/shrinker.h"

#include "data/keys.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// `close` gets the codes of one lane after another.
void copy_out_of_panels(const Codes& codes, std::span<const Lane> lanes, size_t rows, Code* close,
                        ThreadPool& pool) {
  pool.run_ranges(rows, tuning::kPanelGrain, [&](size_t begin, size_t end, int) {
    for (size_t index = 0; index < lanes.size(); ++index) {
      const Strided<Code> from = codes.of(lanes[index].first);
      Code* to = close + index * rows;
      for (size_t seat = begin; seat < end; ++seat) to[seat] = from[seat];
    }
  });
}

// The many-valued columns come last, and only they need room.
std::span<uint16_t> room_of(const Codes& codes, size_t column, size_t rows) {
  if (!codes.columns[column].many_valued) return {};
  return codes.remainder_memory.span().subspan((codes.columns.size() - 1 - column) * rows, rows);
}

void add_remainders(const CodingSource& source, const Lane& lane, std::span<const Code> close,
                    Codes& codes, const Shrinking& shrinking) {
  for (size_t column = lane.first; column < lane.end; ++column) {
    CodedColumn& coded = codes.columns[column];
    if (coded.keys.empty() || !shrinking.is_wanted(coded.feature)) continue;
    const Seated<float> values{source.columns[coded.feature].by_row.first.floats(), 1,
                               codes.seating.seats()};
    const size_t count = lane.is_bundle() ? lane.joint_pairs : coded.codes;
    coded.remainders = Remainders::make({values, codes.of(column), close, count},
                                        room_of(codes, column, source.rows));
    if (coded.remainders) shrinking.done(coded.feature, *coded.remainders);
  }
}

}  // namespace

void add_keys_and_remainders(const CodingSource& source, Codes& codes, const Shrinking& shrinking,
                             ThreadPool& pool) {
  lay_out_keys(source, codes);
  if (codes.key_memory.size() == 0) return;
  const size_t rows = source.rows;
  codes.remainder_memory =
      Buffer<uint16_t>(rows * std::ranges::count_if(codes.columns, &CodedColumn::many_valued));
  const size_t at_once = CostModel::lanes_shrunk_at_once(pool.threads());
  const Buffer<Code> close(at_once * rows);
  for (std::span<const Lane> rest = codes.lanes; !rest.empty();) {
    const std::span<const Lane> lanes = rest.first(std::min(at_once, rest.size()));
    rest = rest.subspan(lanes.size());
    copy_out_of_panels(codes, lanes, rows, close.data(), pool);
    pool.run(lanes.size(), [&](size_t index, int) {
      const std::span<const Code> own = close.span().subspan(index * rows, rows);
      make_keys(lanes[index], own, codes);
      add_remainders(source, lanes[index], own, codes, shrinking);
    });
  }
}

}  // namespace exactgbm
