#include "partition/row_sorter.h"

#include <algorithm>
#include <cmath>

#include "tuning/constants.h"
#include "tuning/cost_model.h"

namespace exactgbm {

// Deals the items into as many buckets as there are items, which nearly sorts a narrow range.
void RowSorter::deal(std::span<Item> items, Item* dealt) {
  double low = INFINITY, high = -INFINITY;
  for (const Item& item : items) {
    low = std::min(item.value, low);
    high = std::max(item.value, high);
  }
  const double scale = items.size() / (high - low);
  const bool spreads = scale > 0 && std::isfinite(scale);
  starts_.assign(items.size() + 3, 0);
  for (Item& item : items) {
    item.bucket = spreads ? static_cast<uint32_t>((item.value - low) * scale) : 0;
    ++starts_[item.bucket + 2];
  }
  uint32_t fullest = 0, total = 0;
  for (uint32_t& start : starts_) {
    fullest = std::max(fullest, start);
    start = total += start;
  }
  for (const Item& item : items) dealt[starts_[item.bucket + 1]++] = item;
  for (size_t bucket = 0; fullest > tuning::kFewItems && bucket <= items.size(); ++bucket) {
    const std::span crowd(dealt + starts_[bucket], dealt + starts_[bucket + 1]);
    if (crowd.size() > tuning::kFewItems && !std::ranges::is_sorted(crowd, {}, &Item::value)) {
      std::ranges::sort(crowd, {}, &Item::value);
    }
  }
}

void RowSorter::sort(Values values, std::span<RowIndex> rows) {
  Item* items = items_.reserve(2 * rows.size());
  for (size_t i = 0; i < rows.size(); ++i) items[i] = {values[rows[i]], rows[i], 0};
  if (CostModel::deals_rows(rows.size())) {
    deal({items, rows.size()}, items + rows.size());
    items += rows.size();
  }
  for (size_t i = 1; i < rows.size(); ++i) {
    const Item item = items[i];
    size_t place = i;
    for (; place > 0 && items[place - 1].value > item.value; --place)
      items[place] = items[place - 1];
    items[place] = item;
  }
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = items[i].row;
}

}  // namespace exactgbm
