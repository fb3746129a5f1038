#include "gradients/value_sums.h"

namespace exactgbm {

size_t merge_equal_values(std::span<ValueSum> sums) {
  size_t kept = 0;
  for (const ValueSum& sum : sums) {
    if (kept > 0 && sums[kept - 1].value == sum.value) {
      sums[kept - 1].g += sum.g;
      sums[kept - 1].h += sum.h;
    } else {
      sums[kept++] = sum;
    }
  }
  return kept;
}

}  // namespace exactgbm
