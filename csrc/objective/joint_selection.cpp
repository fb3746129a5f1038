// Each step takes two exchanges. The shards suggest some of their remaining values, of which a few
// become *pivots*, and then add up the weight at or below each pivot. Only the values between two
// neighbouring pivots remain.
#include "objective/joint_selection.h"

#include <algorithm>
#include <optional>
#include <type_traits>

namespace exactgbm {
namespace {

double value_of(double item) { return item; }
double value_of(const Residual& item) { return item.value; }

// Whole numbers need no ExactSum, and travel in far fewer bytes.
struct Count {
  double sum = 0;

  void add(double term) { sum += term; }
};

void add_weight(Count& count, std::span<const double> items) { count.add(items.size()); }
void add_weight(ExactSum& sum, std::span<const Residual> items) {
  for (const Residual& item : items) sum.add(item.weight);
}

std::vector<double> totals(const std::vector<Count>& counts, Peers& peers) {
  std::vector<double> sums;
  for (const Count count : counts) sums.push_back(count.sum);
  peers.sum(sums);
  return sums;
}

struct Suggestion {
  uint64_t selection;
  double value;

  auto operator<=>(const Suggestion&) const = default;
};

template <class Item>
struct Narrowing {
  using Sum = std::conditional_t<std::is_same_v<Item, double>, Count, ExactSum>;

  std::span<const Item> remaining;
  Sum surplus{};  // this shard's weight below those, less the wanted weight on the first shard
  std::optional<double> enough{};  // the least value that is known to have the wanted weight
  double highest_short = 0;        // the highest that is known not to
  std::vector<double> pivots{};
  size_t first_sum = 0;

  size_t count_through(double pivot) const {
    const auto value = [](const Item& item) { return value_of(item); };
    return std::ranges::upper_bound(remaining, pivot, {}, value) - remaining.begin();
  }

  void weigh_pivots(Sum* sums) const {
    Sum sum = surplus;
    size_t done = 0;
    for (const double pivot : pivots) {
      const size_t end = count_through(pivot);
      add_weight(sum, remaining.subspan(done, end - done));
      *sums++ = sum;
      done = end;
    }
  }

  void narrow(const Sum* own_sums, const double* all_sums) {
    size_t short_pivots = 0;
    while (short_pivots < pivots.size() && all_sums[short_pivots] < 0) ++short_pivots;
    if (short_pivots < pivots.size()) {
      enough = pivots[short_pivots];
      const auto is_lower = [&](const Item& item) { return value_of(item) < *enough; };
      remaining = {remaining.begin(), std::ranges::partition_point(remaining, is_lower)};
    }
    if (short_pivots == 0) return;
    highest_short = pivots[short_pivots - 1];
    surplus = own_sums[short_pivots - 1];
    remaining = remaining.subspan(count_through(highest_short));
  }
};

// Returns how many there are in all.
template <class Item>
size_t choose_pivots(std::vector<Narrowing<Item>>& narrowings, Peers& peers) {
  const auto middle_of = [](size_t part, size_t parts, size_t size) {
    return (2 * part + 1) * size / (2 * parts);
  };
  std::vector<Suggestion> suggestions;
  for (size_t index = 0; index < narrowings.size(); ++index) {
    const std::span<const Item> own = narrowings[index].remaining;
    const size_t parts = std::min(own.size(), tuning::kSelectionPivots / 2);
    for (size_t part = 0; part < parts; ++part) {
      const double value = value_of(own[middle_of(part, parts, own.size())]);
      if (value != value) refuse("a residual is NaN, because the margins have overflowed");
      suggestions.push_back({index, value});
    }
  }
  suggestions = peers.concatenate(std::move(suggestions));
  std::ranges::sort(suggestions, std::less{});
  size_t count = 0;
  for (uint64_t index = 0; index < narrowings.size(); ++index) {
    const auto own = std::ranges::equal_range(suggestions, index, {}, &Suggestion::selection);
    const size_t parts = std::min(own.size(), tuning::kSelectionPivots);
    narrowings[index].pivots.clear();
    for (size_t part = 0; part < parts; ++part) {
      narrowings[index].pivots.push_back(own[middle_of(part, parts, own.size())].value);
    }
    narrowings[index].first_sum = std::exchange(count, count + parts);
  }
  return count;
}

}  // namespace

template <class Item>
std::vector<double> select_jointly(std::span<const Selection<Item>> selections, Workers workers) {
  std::vector<Narrowing<Item>> narrowings;
  for (const auto& [own, weight] : selections) {
    narrowings.push_back({own});
    if (workers.peers.own_index() == 0) narrowings.back().surplus.add(-weight);
  }
  while (const size_t pivots = choose_pivots(narrowings, workers.peers)) {
    std::vector<typename Narrowing<Item>::Sum> own(pivots);
    workers.pool.run(narrowings.size(), [&](size_t index, int) {
      narrowings[index].weigh_pivots(own.data() + narrowings[index].first_sum);
    });
    const std::vector<double> all = totals(own, workers.peers);
    for (Narrowing<Item>& its : narrowings) {
      its.narrow(own.data() + its.first_sum, all.data() + its.first_sum);
    }
  }
  std::vector<double> values;
  for (const Narrowing<Item>& its : narrowings) {
    values.push_back(its.enough.value_or(its.highest_short));
  }
  return values;
}

template std::vector<double> select_jointly(std::span<const Selection<double>>, Workers);
template std::vector<double> select_jointly(std::span<const Selection<Residual>>, Workers);

}  // namespace exactgbm
