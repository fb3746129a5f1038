// Codes a few columns at a time, in steps between which the shards meet:
//   1. find the columns with few distinct values, which get one code a value;
//   2. sort the others, and agree on edges from a sample of each;
//   3. code them, and agree on each code's lowest and highest value;
//   4. copy the codes into their panels.
#include "data/dense_coder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "data/distinct_values.h"
#include "runtime/cancellation.h"
#include "runtime/prefetch.h"
#include "tuning/constants.h"
#include "tuning/cost_model.h"

namespace exactgbm {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// What one column needs while it is being coded.
struct Draft {
  const Column* column;
  CodedColumn* coded;
  std::span<Code> codes;
  std::vector<double> numbered;  // this shard's few values, by number
  std::vector<double> shared;    // values on their way between the shards
};

// Replaces each draft's shared values by those of all shards, one shard after another.
void exchange(std::span<Draft> drafts, Peers& peers) {
  std::vector<double> message;
  for (Draft& draft : drafts) {
    message.push_back(static_cast<double>(draft.shared.size()));
    message.insert(message.end(), draft.shared.begin(), draft.shared.end());
    draft.shared.clear();
  }
  message = peers.concatenate(std::move(message));
  for (auto next = message.begin(); next != message.end();) {
    for (Draft& draft : drafts) {
      const auto count = static_cast<ptrdiff_t>(*next++);
      draft.shared.insert(draft.shared.end(), next, next + count);
      next += count;
    }
  }
}

// Shares the distinct values, or a NaN to say that there are too many.
void find_few_values(Draft& draft) {
  auto distinct = draft.column->by_row.visit(
      [&](const auto* values) { return number_few_values(values, draft.codes); });
  draft.shared = {NAN};
  if (!distinct) return;
  draft.numbered = draft.shared = std::move(*distinct);
  std::erase_if(draft.shared, [](double value) { return std::isnan(value); });
}

bool code_few_values(Draft& draft) {
  std::vector<double> values = std::exchange(draft.shared, {});
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return false;
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  if (values.size() > tuning::kFewValues) return false;
  std::vector<Code> code_of;
  for (double value : draft.numbered) {
    const auto code = static_cast<Code>(std::ranges::lower_bound(values, value) - values.begin());
    code_of.push_back(std::isnan(value) ? kMissingCode : code);
  }
  for (Code& code : draft.codes) code = code_of[code];
  draft.coded->codes = values.size();
  draft.coded->highest = std::move(values);
  return true;
}

// The share of the values below each edge: sin^2(pi k / 2B) for B codes. Gains vary fastest in the
// tails, so narrower bins there even out the slack of the bound. Bhaskara's rational form of the
// cosine is close enough, and gives all shards the same bits.
double edge_share(size_t edge, size_t codes) {
  const double x = static_cast<double>(edge) / static_cast<double>(codes);
  const double near_end = std::min(x, 1 - x), square = near_end * near_end;
  const double share = 2.5 * square / (1 + square);
  return x < 0.5 ? share : 1 - share;
}

size_t edge_place(size_t edge, size_t codes, size_t count) {
  return static_cast<size_t>(edge_share(edge, codes) * count);
}

template <class ValueAt>
std::vector<double> edges_of(size_t count, size_t codes, const ValueAt& value_at) {
  std::vector<double> edges;
  for (size_t edge = 1; edge < codes && count > 0; ++edge) {
    edges.push_back(value_at(edge_place(edge, codes, count)));
  }
  return edges;
}

// The first place from `place` on whose value is not `below` something. Each look at a value may
// miss every cache, so the search starts at `guess` if that is not too far.
size_t end_of_values(const Column& column, size_t place, size_t guess, const auto& below) {
  const auto is_below = [&](size_t at) {
    return at < column.present && below(column.value_at(at));
  };
  if (guess >= place && is_below(guess)) place = guess + 1;
  size_t step = 1;
  for (; is_below(place + step - 1); step *= 2) place += step;
  while (step /= 2) {
    if (is_below(place + step - 1)) place += step;
  }
  return place;
}

// Where each code starts in the sorted column. A value that equals several edges takes the code in
// their middle, so that a heavy value has empty codes on both sides and gets a bin to itself.
std::vector<uint32_t> code_starts(const Column& column, std::span<const double> edges,
                                  size_t codes) {
  std::vector<uint32_t> start(codes + 1, column.present);
  size_t place = 0, next_code = 0;
  const auto take = [&](size_t code, size_t end) {
    while (next_code <= code) start[next_code++] = place;
    place = end;
  };
  for (size_t first = 0, last; first < edges.size(); first = last) {
    const double edge = edges[first];
    for (last = first + 1; last < edges.size() && edges[last] == edge;) ++last;
    const auto end_of = [&](size_t near_edge, const auto& below) {
      return end_of_values(column, place, edge_place(near_edge, codes, column.present), below);
    };
    if (last - first > 1) take(first, end_of(first, [&](double value) { return value < edge; }));
    take((first + last) / 2, end_of(last, [&](double value) { return value <= edge; }));
  }
  take(edges.size(), column.present);
  return start;
}

// Shares each code's lowest and highest value.
void code_by_order(Draft& draft, std::span<const double> edges, size_t codes) {
  const Column& column = *draft.column;
  const std::span<const SortedEntry> sorted = column.sorted;
  const std::vector<uint32_t>& start = draft.coded->start = code_starts(column, edges, codes);
  for (size_t code = 0; code < codes; ++code) {
    if (start[code] >> 16 != start[code + 1] >> 16) stop_if_cancelled();
    for (size_t place = start[code]; place < start[code + 1]; ++place) {
      if (place + tuning::kCodedEntriesAhead < sorted.size())
        prefetch_far(&draft.codes[sorted[place + tuning::kCodedEntriesAhead].row()]);
      draft.codes[sorted[place].row()] = code;
    }
  }
  for (SortedEntry entry : sorted.subspan(column.present)) draft.codes[entry.row()] = kMissingCode;

  draft.shared.clear();
  for (size_t code = 0; code < codes; ++code) {
    const bool empty = start[code] == start[code + 1];
    draft.shared.push_back(empty ? kInfinity : column.value_at(start[code]));
    draft.shared.push_back(empty ? -kInfinity : column.value_at(start[code + 1] - 1));
  }
}

void settle_value_ranges(Draft& draft, size_t codes) {
  CodedColumn& coded = *draft.coded;
  coded.codes = codes;
  coded.lowest.assign(codes, kInfinity);
  coded.highest.assign(codes, -kInfinity);
  for (size_t pair = 0; pair < draft.shared.size() / 2; ++pair) {
    const size_t code = pair & (codes - 1);
    coded.lowest[code] = std::min(coded.lowest[code], draft.shared[2 * pair]);
    coded.highest[code] = std::max(coded.highest[code], draft.shared[2 * pair + 1]);
  }
  for (size_t code = 1, back = codes - 1; code < codes; ++code, --back) {
    coded.highest[code] = std::max(coded.highest[code], coded.highest[code - 1]);
    coded.lowest[back - 1] = std::min(coded.lowest[back - 1], coded.lowest[back]);
  }
}

void code_drafts(std::span<Draft> drafts, size_t all_rows, const CostModel& costs,
                 const std::function<void(FeatureIndex, int)>& sort, ThreadPool& pool,
                 Peers& peers) {
  const size_t codes = CostModel::codes_for(all_rows, kMostCodeBits);
  const size_t sample_step = CostModel::sample_step(all_rows, codes);
  const bool samples = costs.samples_edges();
  const auto step = [&](const auto& task) {
    pool.run(drafts.size(), [&](size_t index, int thread) { task(drafts[index], thread); });
  };
  step([](Draft& draft, int) { find_few_values(draft); });
  exchange(drafts, peers);
  step([&](Draft& draft, int thread) {
    draft.coded->categorical = draft.column->levels > 0;
    draft.coded->many_valued = !code_few_values(draft);
    if (!draft.coded->many_valued) return;
    sort(draft.coded->feature, thread);
    if (!samples) return;
    for (size_t place = sample_step / 2; place < draft.column->present; place += sample_step) {
      draft.shared.push_back(draft.column->value_at(place));
    }
  });
  exchange(drafts, peers);
  step([&](Draft& draft, int) {
    if (!draft.coded->many_valued) return;
    std::vector<double>& sample = draft.shared;
    std::ranges::sort(sample);
    const auto value_at = [&](size_t place) {
      return samples ? sample[place] : draft.column->value_at(place);
    };
    const size_t count = samples ? sample.size() : draft.column->present;
    code_by_order(draft, edges_of(count, codes, value_at), codes);
  });
  exchange(drafts, peers);
  step([&](Draft& draft, int) {
    if (draft.coded->many_valued) settle_value_ranges(draft, codes);
  });
}

// `first` is the first draft's place among the dense columns.
void copy_into_panels(std::span<const Draft> drafts, size_t first, size_t rows, Codes& codes,
                      ThreadPool& pool) {
  pool.run_ranges(rows, tuning::kPanelGrain, [&](size_t begin, size_t end, int) {
    for (; begin < end; begin += tuning::kPanelRowsInCache) {
      const size_t stop = std::min(end, begin + tuning::kPanelRowsInCache);
      for (size_t index = 0; index < drafts.size(); ++index) {
        const Panel& panel = codes.panels[(first + index) / kPanelWidth];
        Code* to = panel.codes.data() + (first + index) % kPanelWidth;
        const Code* from = drafts[index].codes.data();
        const size_t stride = panel.stride;
        for (size_t row = begin; row < stop; ++row) to[row * stride] = from[row];
      }
    }
  });
}

}  // namespace

void code_dense_columns(std::span<const Column> columns, size_t rows,
                        const std::function<void(FeatureIndex, int)>& sort, Codes& codes,
                        ThreadPool& pool, Peers& peers) {
  double all_rows = static_cast<double>(rows);
  peers.sum({&all_rows, 1});
  const std::span<CodedColumn> dense = std::span(codes.columns).subspan(codes.thin_columns);
  const CostModel costs(pool.threads(), peers.shards());
  const size_t at_once = costs.columns_at_once(dense.size());
  const Buffer<Code> scratch(at_once * rows);
  for (size_t first = 0; first < dense.size(); first += at_once) {
    std::vector<Draft> drafts;
    for (size_t index = first; index < std::min(dense.size(), first + at_once); ++index) {
      const std::span<Code> room = scratch.span().subspan((index - first) * rows, rows);
      drafts.push_back({&columns[dense[index].feature], &dense[index], room, {}, {}});
    }
    code_drafts(drafts, static_cast<size_t>(all_rows), costs, sort, pool, peers);
    copy_into_panels(drafts, first, rows, codes, pool);
  }
}

}  // namespace exactgbm
