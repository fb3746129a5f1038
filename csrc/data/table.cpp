#include "data/table.h"

#include <algorithm>

namespace exactgbm {

double Table::at(size_t row, FeatureIndex feature) const {
  if (!is_sparse()) return column(feature)[row];
  const FeatureIndex* end = entry_features + row_starts[row + 1];
  const FeatureIndex* entry = std::lower_bound(entry_features + row_starts[row], end, feature);
  return entry != end && *entry == feature ? values[entry - entry_features] : absent;
}

}  // namespace exactgbm
