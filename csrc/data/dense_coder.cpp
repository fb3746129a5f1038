// Codes the dense columns, in steps between which the shards meet:
//   1. find the columns with few distinct values, which get one code a value, and bundle some;
// and then, for a few lanes at a time:
//   2. share a sample of each column with many values, and then its tails;
//   3. code the lanes, and agree on each code's lowest and highest value;
//   4. copy the codes into their panels.
#include "data/dense_coder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "data/few_values.h"
#include "data/keys.h"
#include "data/range_coder.h"
#include "tuning/constants.h"
#include "tuning/cost_model.h"

namespace exactgbm {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// What a column, or a lane that starts with it, needs while it is being coded.
struct Draft {
  const Column* column;
  CodedColumn* coded;
  std::span<Code> codes{};
  std::optional<Quantiles> quantiles{};
  std::vector<double> shared{};  // values on their way between the shards
};

// Replaces each draft's shared values by those of all shards, one shard after another.
void exchange(std::span<Draft> drafts, Peers& peers, const CostModel& costs) {
  if (!costs.exchanges()) return;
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
void share_few_values(Draft& draft, size_t rows) {
  auto distinct = find_few_values(draft.column->by_row, rows);
  draft.shared = {NAN};
  if (!distinct) return;
  draft.shared = std::move(*distinct);
  draft.coded->any_missing = std::erase_if(draft.shared, [](double x) { return std::isnan(x); });
}

bool settle_few_values(Draft& draft) {
  std::vector<double> values = std::exchange(draft.shared, {});
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return false;
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  if (values.size() > tuning::kFewValues) return false;
  draft.coded->codes = values.size();
  draft.coded->highest = RisingValues(values);
  return true;
}

// Also orders the columns by their number of values, alike on all shards.
void find_kinds(std::span<const Column> columns, size_t rows, std::span<CodedColumn> dense,
                const CostModel& costs, ThreadPool& pool, Peers& peers) {
  std::vector<Draft> drafts;
  for (CodedColumn& coded : dense) drafts.push_back({&columns[coded.feature], &coded});
  pool.run(drafts.size(), [&](size_t index, int) { share_few_values(drafts[index], rows); });
  exchange(drafts, peers, costs);
  std::vector<double> missing;
  for (const CodedColumn& coded : dense) missing.push_back(coded.any_missing);
  if (!missing.empty()) peers.sum(missing);
  pool.run(drafts.size(), [&](size_t index, int) {
    dense[index].any_missing = missing[index] > 0;
    dense[index].categorical = drafts[index].column->levels > 0;
    dense[index].many_valued = !settle_few_values(drafts[index]);
  });
  std::ranges::stable_sort(dense, {}, [](const CodedColumn& coded) {
    return coded.many_valued ? UINT32_MAX : coded.codes;
  });
}

void lay_out_lanes(size_t most_joint_pairs, Codes& codes) {
  for (uint32_t first = codes.thin_columns, end; first < codes.columns.size(); first = end) {
    const auto digits_of = [&](size_t column) { return codes.columns[column].digits(); };
    size_t pairs = digits_of(first);
    for (end = first + 1; end < codes.columns.size() && !codes.columns[end].many_valued &&
                          pairs * digits_of(end) <= most_joint_pairs;
         ++end) {
      pairs *= digits_of(end);
    }
    for (size_t column = first; column < end; ++column)
      codes.columns[column].lane = codes.lanes.size();
    Lane& lane = codes.lanes.emplace_back(Lane{first, end});
    if (lane.is_bundle()) lane.joint_pairs = pairs;
  }
}

void lay_out_panels(const CodingSource& source, Codes& codes) {
  // Kernels read whole vectors, which may reach past the last row. Each panel starts a cache line.
  const auto size_of = [&](const Panel& panel) {
    return (source.rows * panel.stride / kPanelWidth + 2) * kPanelWidth;
  };
  size_t size = 0;
  for (size_t first = 0; first < codes.lanes.size(); first += kPanelWidth) {
    const size_t width = std::min(kPanelWidth, codes.lanes.size() - first);
    const size_t padded = std::bit_ceil(width);
    const bool pads = CostModel::pads_panel(source.rows * (padded - width) * sizeof(Code));
    size += size_of(codes.panels.emplace_back(Panel{first, width, pads ? padded : width, {}}));
  }
  codes.panel_memory = source.storage.buffer<Code>(size);
  size = 0;
  for (Panel& panel : codes.panels) {
    panel.codes = codes.panel_memory.span().subspan(size, size_of(panel));
    size += size_of(panel);
  }
}

void code_few_values(std::span<const Column> columns, std::span<const CodedColumn> lane,
                     std::span<Code> codes) {
  std::ranges::fill(codes, 0);
  Code factor = 1;
  for (const CodedColumn& coded : lane) {
    const Code missing = lane.size() > 1 ? coded.codes : kMissingCode;
    add_digits(columns[coded.feature].by_row, coded.highest.all(), missing, factor, codes);
    factor *= coded.digits();
  }
}

// Shares one row's value in each `step`, at a place that varies so that no period is in tune.
void take_sample(Draft& draft, size_t step) {
  constexpr uint32_t kGoldenRatio = 0x9e3779b9;
  uint32_t fraction = 0;
  for (size_t first = 0; first < draft.codes.size(); first += step, fraction += kGoldenRatio) {
    const size_t row = first + (fraction * step >> 32);
    if (row < draft.codes.size()) draft.shared.push_back(draft.column->by_row[row]);
  }
}

void share_tails(Draft& draft, size_t step, Presorter& presorter) {
  const Quantiles& quantiles = draft.quantiles.emplace(draft.shared, step, presorter);
  draft.shared = quantiles.find_tails(draft.column->by_row, draft.codes.size());
}

// Shares each code's lowest and highest value.
void code_by_quantiles(Draft& draft, size_t codes, Presorter& presorter) {
  draft.quantiles->set_tails(draft.shared, presorter);
  draft.shared = RangeCoder(*draft.quantiles, codes).code(draft.column->by_row, draft.codes);
  draft.quantiles.reset();
}

void settle_value_ranges(Draft& draft, size_t codes) {
  const std::vector<double> shared = std::exchange(draft.shared, {});
  std::vector<double> lowest(codes, kInfinity), highest(codes, -kInfinity);
  for (size_t pair = 0; pair < shared.size() / 2; ++pair) {
    const size_t code = pair & (codes - 1);
    lowest[code] = std::min(lowest[code], shared[2 * pair]);
    highest[code] = std::max(highest[code], shared[2 * pair + 1]);
  }
  for (size_t code = 1, back = codes - 1; code < codes; ++code, --back) {
    highest[code] = std::max(highest[code], highest[code - 1]);
    lowest[back - 1] = std::min(lowest[back - 1], lowest[back]);
  }
  draft.coded->codes = codes;
  draft.coded->key_shift = std::countr_zero(codes) - 8;
  draft.coded->lowest = LowestValues(lowest, highest, draft.coded->key_shift);
  draft.coded->highest = RisingValues(highest);
}

void code_drafts(std::span<const Column> columns, Codes& codes, std::span<Draft> drafts,
                 size_t all_rows, const CostModel& costs, ThreadPool& pool, Peers& peers) {
  const size_t count = costs.codes_for(all_rows, codes.lanes.size(), kMostCodeBits);
  const size_t sample_step = CostModel::sample_step(all_rows, count);
  std::vector<Presorter> presorters(pool.threads());
  const auto step = [&](int number, Draft& draft, Presorter& presorter) {
    const Lane& lane = codes.lanes[draft.coded->lane];
    const std::span<CodedColumn> own(draft.coded, lane.end - lane.first);
    if (draft.coded->many_valued) {
      if (number == 0) take_sample(draft, sample_step);
      if (number == 1) share_tails(draft, sample_step, presorter);
      if (number == 2) code_by_quantiles(draft, count, presorter);
      if (number == 3) settle_value_ranges(draft, count);
    } else if (number == 2) {
      code_few_values(columns, own, draft.codes);
    }
    if (number == 3) make_keys(lane, draft.codes, codes);
  };
  // A shard on its own takes a lane through all steps at once, and so holds fewer samples.
  constexpr int kSteps = 4;
  const int in_a_row = costs.exchanges() ? 1 : kSteps;
  for (int first = 0; first < kSteps; first += in_a_row) {
    if (first > 0) exchange(drafts, peers, costs);
    pool.run(drafts.size(), [&](size_t index, int thread) {
      for (int number = first; number < first + in_a_row; ++number)
        step(number, drafts[index], presorters[thread]);
    });
  }
}

// `first` is the first draft's place among the lanes.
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

void code_dense_columns(const CodingSource& source, Codes& codes, ThreadPool& pool, Peers& peers) {
  const std::span<const Column> columns = source.columns;
  const size_t rows = source.rows;
  double counted = static_cast<double>(rows);
  peers.sum({&counted, 1});
  const auto all_rows = static_cast<size_t>(counted);
  const std::span<CodedColumn> dense = std::span(codes.columns).subspan(codes.thin_columns);
  const CostModel costs(pool.threads(), peers.shards(), source.limits);
  find_kinds(columns, rows, dense, costs, pool, peers);
  lay_out_lanes(CostModel::most_joint_pairs(all_rows), codes);
  lay_out_panels(source, codes);
  if (!source.defers_keys) lay_out_keys(source, codes);

  const size_t at_once = costs.columns_at_once(codes.lanes.size(), rows);
  const Buffer<Code> scratch(at_once * rows);
  for (size_t first = 0; first < codes.lanes.size(); first += at_once) {
    std::vector<Draft> drafts;
    for (size_t index = first; index < std::min(codes.lanes.size(), first + at_once); ++index) {
      CodedColumn& coded = codes.columns[codes.lanes[index].first];
      const std::span<Code> room = scratch.span().subspan((index - first) * rows, rows);
      drafts.push_back({&columns[coded.feature], &coded, room});
    }
    code_drafts(columns, codes, drafts, all_rows, costs, pool, peers);
    copy_into_panels(drafts, first, rows, codes, pool);
  }
}

}  // namespace exactgbm
