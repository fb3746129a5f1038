#include "split/value_sums.h"

#include <algorithm>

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

void ListExchange::exchange(Peers& peers) {
  std::vector<ValueSum>& message = by_thread_[0].outbox;
  for (Scratch& other : std::span(by_thread_).subspan(1)) {
    message.insert(message.end(), other.outbox.begin(), other.outbox.end());
    other.outbox.clear();
  }
  peers.concatenate(message, inbox_);
  message.clear();
  runs_.clear();
  for (size_t begin = 0, end = 0; end < inbox_.size(); ++end) {
    if (inbox_[end].h > 0) continue;
    runs_.push_back({static_cast<size_t>(inbox_[end].value), {&inbox_[begin], end - begin}});
    begin = end + 1;
  }
  std::ranges::sort(runs_, {}, &Run::list);
}

// `to` and `spare` each have room for all the runs.
std::span<const ValueSum> ListExchange::merge(std::span<const Run> runs, ValueSum* to,
                                              ValueSum* spare) {
  if (runs.size() == 1) return runs[0].sums;
  const auto first = merge(runs.first(runs.size() / 2), spare, to);
  const auto second = merge(runs.subspan(runs.size() / 2), spare + first.size(), to + first.size());
  ValueSum* end = std::ranges::merge(first, second, to, {}, &ValueSum::value, &ValueSum::value).out;
  return {to, merge_equal_values({to, end})};
}

std::span<const ValueSum> ListExchange::merged(size_t list, int thread) {
  const std::span<const Run> runs = std::ranges::equal_range(runs_, list, {}, &Run::list);
  if (runs.empty()) return {};
  size_t count = 0;
  for (const Run& run : runs) count += run.sums.size();
  Scratch& scratch = by_thread_[thread];
  scratch.merged.resize(std::max(scratch.merged.size(), count));
  scratch.spare.resize(scratch.merged.size());
  return merge(runs, scratch.merged.data(), scratch.spare.data());
}

}  // namespace exactgbm
