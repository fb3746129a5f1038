#include "runtime/arena.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <mutex>
#include <utility>

namespace exactgbm {
namespace {

using Block = std::span<std::byte>;

size_t in_whole_lines(size_t bytes) { return (bytes + kCacheLine - 1) / kCacheLine * kCacheLine; }

}  // namespace

Arena::Slab& Arena::add_slab(size_t bytes) {
  Buffer<std::byte> memory(bytes, Pages::kSmall);
  const Block all = memory.span();
  slabs_.push_back({std::move(memory), {all}});
  bytes_ += bytes;
  return slabs_.back();
}

void Arena::clear() {
  lock_.unlock();
  if (slabs_.size() > 1) {
    // One slab wastes less than the ends of several.
    slabs_.clear();
    add_slab(std::exchange(bytes_, 0));
  }
  for (Slab& slab : slabs_) {
    slab.gaps = {slab.memory.span()};
    slab.blocks = 0;
  }
}

Block Arena::take(size_t bytes) {
  bytes = in_whole_lines(bytes);
  const std::lock_guard held(lock_);
  for (size_t index = 0;; ++index) {
    if (index == slabs_.size()) add_slab(std::max(2 * bytes, in_whole_lines(bytes_ / 4)));
    Slab& slab = slabs_[index];
    slab.gaps.reserve(std::bit_ceil(slab.blocks + 3));
    const auto gap =
        std::ranges::find_if(slab.gaps, [&](Block some) { return some.size() >= bytes; });
    if (gap == slab.gaps.end()) continue;
    const Block block = gap->first(bytes);
    *gap = gap->subspan(bytes);
    if (gap->empty()) slab.gaps.erase(gap);
    ++slab.blocks;
    return block;
  }
}

void Arena::give_back(Block block) noexcept {
  block = {block.data(), in_whole_lines(block.size())};
  const std::lock_guard held(lock_);
  Slab& slab = *std::ranges::find_if(slabs_, [&](const Slab& some) {
    const Block all = some.memory.span();
    return std::less_equal<>()(all.data(), block.data()) &&
           std::less<>()(block.data(), all.data() + all.size());
  });
  --slab.blocks;
  std::vector<Block>& gaps = slab.gaps;
  const auto join_next = [&](auto first) {
    const auto next = first + 1;
    if (next == gaps.end() || first->data() + first->size() != next->data()) return;
    *first = {first->data(), first->size() + next->size()};
    gaps.erase(next);
  };
  const auto gap =
      gaps.insert(std::ranges::lower_bound(gaps, block.data(), {}, &Block::data), block);
  join_next(gap);
  if (gap != gaps.begin()) join_next(gap - 1);
}

}  // namespace exactgbm
