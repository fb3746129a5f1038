#pragma once

#include <algorithm>
#include <optional>

#include "runtime/peers.h"
#include "tuning/cost_model.h"

namespace exactgbm {

// Calls visit(piece) on every shard with the items of all shards in ascending order, a piece at a
// time, so that no shard holds them all. `own` is sorted.
//
// Each shard offers its next few items. Those up to the lowest of the last ones offered are safe to
// merge, and the others are offered again.
template <class Item, class Less, class Visit>
void visit_merged(std::span<const Item> own, Peers& peers, const Less& less, const Visit& visit,
                  size_t piece_bytes = tuning::kMergedBytes) {
  if (!CostModel(1, peers.shards()).exchanges()) return visit(own);
  const size_t most = piece_bytes / sizeof(Item) / peers.shards() + 1;
  std::vector<Item> items;
  std::vector<size_t> ends;
  std::optional<Item> limit;
  do {
    const std::span<const Item> offer = own.first(std::min(most, own.size()));
    items.clear();
    ends.assign(1, 0);
    limit.reset();
    peers.gather({reinterpret_cast<const char*>(offer.data()), offer.size_bytes()},
                 [&](std::string_view message) {
                   const size_t first = items.size(), count = message.size() / sizeof(Item);
                   items.resize(first + count);
                   message.copy(reinterpret_cast<char*>(items.data() + first), message.size());
                   ends.push_back(items.size());
                   if (count == most && (!limit || less(items.back(), *limit)))
                     limit = items.back();
                 });
    const size_t shards = ends.size() - 1;
    const auto start = [&](size_t shard) { return items.begin() + ends[std::min(shard, shards)]; };
    for (size_t width = 1; width < shards; width *= 2) {
      for (size_t first = 0; first + width < shards; first += 2 * width) {
        std::inplace_merge(start(first), start(first + width), start(first + 2 * width), less);
      }
    }
    const auto safe_count = [&](std::span<const Item> some) -> size_t {
      if (!limit) return some.size();
      return std::upper_bound(some.begin(), some.end(), *limit, less) - some.begin();
    };
    visit(std::span<const Item>(items).first(safe_count(items)));
    own = own.subspan(safe_count(offer));
  } while (limit);
}

}  // namespace exactgbm
