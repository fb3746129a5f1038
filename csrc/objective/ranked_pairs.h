// The two ways to pair a query's rows. Both call visit(upper, lower) with places in its ranking.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "objective/queries.h"
#include "runtime/draws.h"

namespace exactgbm {

// Each of the top rows with every lower row of another label.
template <class Visit>
void for_each_top_pair(std::span<const RankedRow> ranked, size_t top, Pacer& pacer,
                       const Visit& visit) {
  for (size_t upper = 0; upper < std::min(top, ranked.size()); ++upper) {
    pacer.step(ranked.size() - upper);
    for (size_t lower = upper + 1; lower < ranked.size(); ++lower) {
      if (ranked[upper].label != ranked[lower].label) visit(upper, lower);
    }
  }
}

// Each row with `partners` random rows of other labels. The draws hash the query's own margins, so
// they differ from round to round, and not with the shard that holds it.
template <class Visit>
void for_each_sampled_pair(std::span<const RankedRow> ranked, size_t partners, Draws draws,
                           Pacer& pacer, const Visit& visit) {
  for (const RankedRow& its : ranked) {
    draws = draws.derive(std::bit_cast<uint64_t>(its.margin + 0.0))
                .derive(std::bit_cast<uint64_t>(its.label + 0.0));
  }
  std::vector<size_t> by_label(ranked.size());
  std::iota(by_label.begin(), by_label.end(), 0);
  std::ranges::stable_sort(by_label, {}, [&](size_t place) { return ranked[place].label; });
  uint64_t drawn = 0;
  for (size_t begin = 0, end = 0; begin < ranked.size(); begin = end) {
    while (end < ranked.size() && ranked[by_label[end]].label == ranked[by_label[begin]].label)
      ++end;
    const size_t others = ranked.size() - (end - begin);
    for (size_t own = begin; own < end && others > 0; ++own) {
      for (size_t partner = 0; partner < partners; ++partner) {
        pacer.step();
        size_t other = draws.at(drawn++) % others;
        other += other < begin ? 0 : end - begin;
        visit(std::min(by_label[own], by_label[other]), std::max(by_label[own], by_label[other]));
      }
    }
  }
}

}  // namespace exactgbm
