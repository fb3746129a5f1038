#pragma once

#include <algorithm>
#include <cstddef>

namespace exactgbm {

// For a task of a ThreadPool that may run long: throws once its loop has been cancelled, or another
// task has failed. It costs about as much as reading the clock, and does nothing outside a task.
void stop_if_cancelled();

// Calls visit(index) for every index below `count`, in order, and stops like `stop_if_cancelled`
// after every `kStride` of them.
template <size_t kStride = 65536, class Visit>
inline void for_each_until_cancelled(size_t count, const Visit& visit) {
  for (size_t begin = 0; begin < count; begin += kStride) {
    if (begin > 0) stop_if_cancelled();
    const size_t end = std::min(count, begin + kStride);
    for (size_t index = begin; index < end; ++index) visit(index);
  }
}

}  // namespace exactgbm
