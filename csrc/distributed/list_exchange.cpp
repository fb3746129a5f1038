#include "distributed/list_exchange.h"

#include <algorithm>

namespace exactgbm {

void ListExchange::exchange(Peers& peers) {
  std::vector<ValueSum>& message = by_thread_[0].outbox;
  for (Scratch& other : std::span(by_thread_).subspan(1)) {
    message.insert(message.end(), other.outbox.begin(), other.outbox.end());
    other.outbox.clear();
  }
  peers.concatenate(message, inbox_);
  message.clear();
  parts_.clear();
  for (size_t begin = 0, end = 0; end < inbox_.size(); ++end) {
    if (inbox_[end].h > 0) continue;
    parts_.push_back({static_cast<size_t>(inbox_[end].value), {&inbox_[begin], end - begin}});
    begin = end + 1;
  }
  std::ranges::sort(parts_, {}, &Part::list);
}

// `to` and `spare` each have room for all the parts.
std::span<const ValueSum> ListExchange::merge(std::span<const Part> parts, ValueSum* to,
                                              ValueSum* spare) {
  if (parts.size() == 1) return parts[0].sums;
  const auto first = merge(parts.first(parts.size() / 2), spare, to);
  const auto second =
      merge(parts.subspan(parts.size() / 2), spare + first.size(), to + first.size());
  ValueSum* end = std::ranges::merge(first, second, to, {}, &ValueSum::value, &ValueSum::value).out;
  return {to, merge_equal_values({to, end})};
}

std::span<const ValueSum> ListExchange::merged(size_t list, int thread) {
  const std::span<const Part> parts = std::ranges::equal_range(parts_, list, {}, &Part::list);
  if (parts.empty()) return {};
  size_t count = 0;
  for (const Part& part : parts) count += part.sums.size();
  Scratch& scratch = by_thread_[thread];
  scratch.merged.resize(std::max(scratch.merged.size(), count));
  scratch.spare.resize(scratch.merged.size());
  return merge(parts, scratch.merged.data(), scratch.spare.data());
}

}  // namespace exactgbm
