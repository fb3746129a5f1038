#include "data/keys.h"

#include <algorithm>
#include <utility>

namespace exactgbm {

void lay_out_keys(const CodingSource& source, Codes& codes) {
  if (!CostModel::makes_keys(source.rows, codes.columns.size())) return;
  std::vector<CodedColumn*> keyed;
  for (CodedColumn& coded : std::span(codes.columns).subspan(codes.thin_columns)) {
    const bool fits = coded.many_valued || (coded.codes > 0 && coded.codes <= kHighestKey + 1);
    if (fits && !coded.categorical) keyed.push_back(&coded);
  }
  const size_t size = (source.rows / kKeyPadding + 2) * kKeyPadding;
  codes.key_memory = source.storage.buffer<Key>(keyed.size() * size);
  for (size_t index = 0; index < keyed.size(); ++index) {
    keyed[index]->keys = codes.key_memory.span().subspan(index * size, size);
  }
}

void make_keys(const Lane& lane, std::span<const Code> lane_codes, Codes& codes) {
  const std::span columns = std::span(codes.columns).subspan(lane.first, lane.end - lane.first);
  size_t factor = 1, joint = 1;
  for (const CodedColumn& coded : columns) joint *= coded.digits();
  for (CodedColumn& coded : columns) {
    const size_t below = std::exchange(factor, factor * coded.digits());
    if (coded.keys.empty()) continue;
    std::vector<Key> key_at(joint + 1, kMissingKey);
    for (size_t code = 0; code < joint; ++code) {
      const size_t digit = lane.is_bundle() ? code / below % coded.digits() : code;
      if (digit < coded.codes) key_at[code] = coded.key_of(digit);
    }
    std::ranges::fill(coded.keys.subspan(lane_codes.size()), kMissingKey);
    std::ranges::transform(lane_codes, coded.keys.data(), [joint, key = key_at.data()](Code code) {
      return key[std::min<size_t>(code, joint)];
    });
    codes.keyed[coded.feature] = &coded;
  }
}

}  // namespace exactgbm
