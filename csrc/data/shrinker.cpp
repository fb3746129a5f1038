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

std::shared_ptr<const Remainders> remainders_of(const CodingSource& source,
                                                const std::shared_ptr<Codes>& codes, size_t column,
                                                std::span<const Code> close) {
  const CodedColumn& coded = codes->columns[column];
  const Lane& lane = codes->lanes[coded.lane];
  const float* floats = source.columns[coded.feature].by_row.first.floats();
  return Remainders::make({{floats, 1, codes->seating.seats()},
                           codes->of(column),
                           codes,
                           close,
                           lane.is_bundle() ? lane.joint_pairs : coded.codes,
                           coded.many_valued});
}

}  // namespace

void add_keys_and_shrink(const CodingSource& source, const std::shared_ptr<Codes>& codes,
                         TableCopy& copy, const std::function<void(FeatureIndex)>& let_go,
                         ThreadPool& pool) {
  lay_out_keys(source, *codes);
  if (codes->key_memory.size() == 0) return;
  const auto shrink_lane = [&](const Lane& lane, std::span<const Code> close) {
    make_keys(lane, close, *codes);
    for (size_t column = lane.first; column < lane.end; ++column) {
      const FeatureIndex feature = codes->columns[column].feature;
      if (!codes->keyed[feature] || !copy.may_shrink(feature)) continue;
      const auto remainders = remainders_of(source, codes, column, close);
      if (remainders && copy.shrink(feature, remainders)) let_go(feature);
    }
  };
  const size_t rows = source.rows, at_once = CostModel::lanes_shrunk_at_once(pool.threads());
  const Buffer<Code> close(at_once * rows);
  for (std::span<const Lane> rest = codes->lanes; !rest.empty();) {
    const std::span<const Lane> lanes = rest.first(std::min(at_once, rest.size()));
    rest = rest.subspan(lanes.size());
    copy_out_of_panels(*codes, lanes, rows, close.data(), pool);
    pool.run(lanes.size(), [&](size_t index, int) {
      shrink_lane(lanes[index], close.span().subspan(index * rows, rows));
    });
  }
}

}  // namespace exactgbm
