// A *sweep* is one node's way through a sorted column. A *run* is the entries of one value, and a
// thin column's *implicit run* is the rows that have no entry. A *tally* adds up a node's rows in a
// run. A *step* numbers a place in the column.
#include "split/enumerate/enumerate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/cancellation.h"
#include "runtime/system/processor.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// Steps number the entries 1, 3, 5, ..., which leaves room for the implicit zeros between them.
constexpr uint32_t kNoStep = UINT32_MAX;
uint32_t step_of(size_t place) { return 2 * place + 1; }

// A sweep looks for Ctrl-C after so many.
constexpr size_t kUnbrokenEntries = 65536;

EXACTGBM_INLINE void prefetch(SortedEntry entry, const auto* tags, const GradientPair* gradients) {
  __builtin_prefetch(tags + entry.row());
  __builtin_prefetch(gradients + entry.row());
}

}  // namespace

// One thread's way through columns.
class alignas(kCacheLine) EnumerateSearch::Sweeper {
 public:
  explicit Sweeper(const Shard& shard) : shard_(shard) {}

  void begin(std::span<SearchNode* const> nodes, Tag tags) {
    for (const Sweep& sweep : sweeps_) sweep_of_tag_[sweep.tag] = nullptr;
    sweeps_.clear();
    for (const SearchNode* node : nodes) {
      sweeps_.push_back({.rule = node->rule, .best = node->best, .node = node, .tag = node->tag});
    }
    sweep_of_tag_.resize(tags);
    tallies_.resize(tags);
    for (Sweep& sweep : sweeps_) {
      sweep_of_tag_[sweep.tag] = &sweep;
      tallies_[sweep.tag] = {};
    }
  }

  const Split& best(size_t place) const { return sweeps_[place].best; }

  void sweep(FeatureIndex feature, const Column& column, const auto* tags) {
    feature_ = feature;
    column_ = &column;
    touched_.clear();
    column.thin ? start_thin(column, tags) : start_dense(column, tags);
    size_t zeros_at = 0;
    if (column.thin && !std::isnan(column.absent)) {
      const double* values = column.sorted_values;
      zeros_at = std::lower_bound(values, values + column.present, 0.0) - values;
      walk(column, tags, 0, zeros_at);
      for (Sweep* sweep : touched_) step_over_zeros(*sweep, zeros_at);
    }
    walk(column, tags, zeros_at, column.present);
    for (Sweep* sweep : touched_) {
      if (contains(sweep->node->features, feature)) offers(*sweep).presence(sweep->best);
    }
  }

 private:
  // One node's way through the current column.
  struct Sweep {
    GradientPair below{}, missing{}, implicit{};
    uint32_t last_step = kNoStep;
    FeatureIndex started_for = -1;
    Bar needed{};  // infinite where the feature is not on offer
    NodeRule rule;
    Split best;
    const SearchNode* node;
    Tag tag;

    bool promises(GradientPair left) const { return may_reach(rule, left, needed); }
    bool promises_either_way() const {
      const bool with_missing = promises(below + missing);
      return with_missing | promises(below);
    }
  };

  using Tally = std::array<GradientPair, tuning::kTallies>;

  ThresholdOffers offers(const Sweep& sweep) const {
    return {sweep.rule, feature_, shard_.direction(feature_), sweep.missing};
  }

  void start(Sweep& sweep) {
    sweep.below = sweep.missing = {};
    sweep.implicit = sweep.rule.total;
    sweep.last_step = kNoStep;
    sweep.started_for = feature_;
    sweep.needed = contains(sweep.node->features, feature_) ? bar_at(sweep.rule, sweep.best.score)
                                                            : Bar{INFINITY};
    touched_.push_back(&sweep);
  }

  void start_dense(const Column& column, const auto* tags) {
    for (Sweep& sweep : sweeps_) start(sweep);
    if (column.present == column.sorted.size()) return;
    tally_run(column, tags, column.present, column.sorted.size());
    for (Sweep& sweep : sweeps_) sweep.missing = take_tally(sweep);
  }

  // Starts only the nodes that the column reaches.
  void start_thin(const Column& column, const auto* tags) {
    for (size_t place = 0; place < column.sorted.size(); ++place) {
      if ((place + 1) % kUnbrokenEntries == 0) stop_if_cancelled();
      if (place + tuning::kSweptEntriesAhead < column.sorted.size()) {
        prefetch(column.sorted[place + tuning::kSweptEntriesAhead], tags, shard_.tree.gradients);
      }
      Sweep* found = sweep_of_tag_[tags[column.sorted[place].row()]];
      if (!found) continue;
      Sweep& sweep = *found;
      if (sweep.started_for != feature_) start(sweep);
      const GradientPair pair = shard_.tree.gradients[column.sorted[place].row()];
      sweep.implicit = sweep.implicit - pair;
      if (place >= column.present) sweep.missing += pair;
    }
    if (std::isnan(column.absent)) {
      for (Sweep* sweep : touched_) sweep->missing += sweep->implicit;
    }
  }

  // Offers the threshold above the node's last value.
  __attribute__((noinline)) void offer(Sweep& sweep) {
    if (sweep.needed.height == INFINITY) return;
    const double cut = sweep.last_step % 2 ? column_->value_at(sweep.last_step / 2) : 0;
    offers(sweep).threshold(cut, sweep.below, sweep.best);
    sweep.needed = bar_at(sweep.rule, sweep.best.score);
  }

  void step_over_zeros(Sweep& sweep, size_t place) {
    if (sweep.implicit.h == 0) return;
    if (sweep.last_step != kNoStep) offer(sweep);
    sweep.below += sweep.implicit;
    sweep.last_step = step_of(place) - 1;
  }

  void walk(const Column& column, const auto* tags, size_t begin, size_t end) {
    const bool any_missing = column.present < column.sorted.size() || std::isnan(column.absent);
    if (CostModel::tallies_runs(column.present, column.distinct, touched_.size())) {
      walk_runs(column, tags, begin, end);
    } else if (any_missing) {
      walk(column, tags, begin, end, [](const Sweep& sweep, bool at_threshold) {
        return at_threshold & sweep.promises_either_way();
      });
    } else {
      walk(column, tags, begin, end, [](const Sweep& sweep, bool at_threshold) {
        return at_threshold & sweep.promises(sweep.below);
      });
    }
  }

  // Adds the run of ties that starts at `place` to the tallies, and returns where it ends.
  size_t tally_run(const Column column, const auto* tags, size_t place, size_t end) {
    const GradientPair* gradients = shard_.tree.gradients;
    Tally* tallies = tallies_.data();
    while (true) {
      if ((place + tuning::kTallies) % kUnbrokenEntries < tuning::kTallies) stop_if_cancelled();
#pragma GCC unroll 4
      for (size_t turn = 0; turn < tuning::kTallies; ++turn) {
        if (place + tuning::kSweptEntriesAhead < end)
          prefetch(column.sorted[place + tuning::kSweptEntriesAhead], tags, gradients);
        const RowIndex row = column.sorted[place].row();
        tallies[tags[row]][turn] += gradients[row];
        if (++place == end || column.sorted[place].starts_run()) return place;
      }
    }
  }

  GradientPair take_tally(const Sweep& sweep) {
    GradientPair sum{};
    for (GradientPair& part : tallies_[sweep.tag]) sum += std::exchange(part, {});
    return sum;
  }

  void walk_runs(const Column& column, const auto* tags, size_t place, size_t end) {
    while (place < end) {
      const uint32_t step = step_of(place);
      place = tally_run(column, tags, place, end);
      for (Sweep* sweep : touched_) {
        const GradientPair run = take_tally(*sweep);
        const bool at_threshold = (run.h > 0) & (sweep->last_step != kNoStep);
        if (at_threshold & sweep->promises_either_way()) [[unlikely]]
          offer(*sweep);
        sweep->below += run;
        sweep->last_step = run.h > 0 ? step : sweep->last_step;
      }
    }
  }

  // One rare branch on `worth_offering` is cheaper than an unpredictable one on the ties.
  template <class Filter>
  void walk(const Column column, const auto* tags, size_t begin, size_t end,
            Filter worth_offering) {
    const GradientPair* gradients = shard_.tree.gradients;
    Sweep* const* sweep_of_tag = sweep_of_tag_.data();
    uint32_t run_step = 0;
    const auto take = [&](size_t place) __attribute__((always_inline)) {
      const SortedEntry entry = column.sorted[place];
      const uint32_t step = step_of(place);
      run_step = std::max(run_step, step & -uint32_t{entry.starts_run()});
      Sweep* sweep = sweep_of_tag[tags[entry.row()]];
      if (!sweep) return;
      if (worth_offering(*sweep, sweep->last_step < run_step)) [[unlikely]]
        offer(*sweep);
      sweep->below += gradients[entry.row()];
      sweep->last_step = step;
    };
    size_t place = begin;
    while (place + tuning::kSweptEntriesAhead < end) {
      if (place > begin) stop_if_cancelled();
      const size_t stop = std::min(end - tuning::kSweptEntriesAhead, place + kUnbrokenEntries);
      for (; place < stop; ++place) {
        prefetch(column.sorted[place + tuning::kSweptEntriesAhead], tags, gradients);
        take(place);
      }
    }
    for (; place < end; ++place) take(place);
  }

  const Shard& shard_;
  std::vector<Sweep*> sweep_of_tag_;
  std::vector<Tally> tallies_;  // by tag; a searched node's are zero between runs
  FeatureIndex feature_ = -1;
  const Column* column_ = nullptr;
  std::vector<Sweep> sweeps_;
  std::vector<Sweep*> touched_;
};

EnumerateSearch::EnumerateSearch(const Shard& shard, std::span<const FeatureIndex> features)
    : shard_(shard),
      scratch_(shard.pool.threads()),
      sweepers_(shard.pool.threads(), Sweeper(shard)),
      tally_(shard) {
  for (FeatureIndex feature : features) {
    const Column& column = shard.columns[feature];
    (column.levels ? categorical_ : column.thin ? thin_ : dense_).push_back(feature);
    if (column.thin) thin_entries_ += column.sorted.size();
  }
  if (sweeps()) tags_ = NodeTags(shard.columns.rows());
}

EnumerateSearch::~EnumerateSearch() = default;

template <class ColumnOf>
void EnumerateSearch::sweep_each(std::span<SearchNode* const> nodes,
                                 std::span<const FeatureIndex> features,
                                 const ColumnOf& column_of) {
  const size_t grain = shard_.costs.columns_per_sweep_task(features.size());
  shard_.pool.run_ranges(features.size(), grain, [&](size_t begin, size_t end, int thread) {
    for (FeatureIndex feature : features.subspan(begin, end - begin)) {
      const auto offered = [&](const SearchNode* node) {
        return contains(node->features, feature);
      };
      if (std::ranges::none_of(nodes, offered)) continue;
      const Column column = column_of(feature, thread);
      tags_.visit([&](const auto* tags) { sweepers_[thread].sweep(feature, column, tags); });
    }
  });
}

bool EnumerateSearch::gathers(std::span<SearchNode* const> nodes) const {
  if (thin_.empty()) return false;
  const Table& table = shard_.columns.table();
  size_t rows = 0;
  for (const SearchNode* node : nodes) rows += node->rows;
  return shard_.costs.gathers_entries(rows * (table.stored_cells() / table.rows + 1),
                                      thin_entries_);
}

void EnumerateSearch::tag_root(SearchNode& root) {
  root.tag = kRootTag;
  tags_.begin_tree();
  const size_t rows = shard_.columns.rows();
  const bool some_rest = root.own_rows.count < rows;
  tags_.visit([&](auto* tags) { std::fill_n(tags, rows, some_rest ? kNoTag : kRootTag); });
  if (!some_rest) return;
  shard_.run(rows, root.own_rows.segments.size(),
             [&](size_t block, int) { tags_.set(root.own_rows.segments[block], kRootTag); });
}

void EnumerateSearch::tag_children(std::span<const Family> families) {
  size_t rows = 0;
  for (const Family& family : families) {
    family.larger->tag = family.parent->tag;
    family.smaller->tag = tags_.next_tag();
    rows += family.smaller->rows;
  }
  shard_.run(rows, families[0].parent->own_rows.segments.size(), [&](size_t block, int) {
    for (const Family& family : families) {
      tags_.set(family.smaller->own_rows.segments[block], family.smaller->tag);
    }
  });
}

void EnumerateSearch::find_splits(std::span<const Family> families) {
  list_nodes_to_search(families, nodes_);
  tally_.search(nodes_, categorical_);
  if (!sweeps()) return;
  families[0].parent ? tag_children(families) : tag_root(*families[0].smaller);
  if (!nodes_.empty()) sweep_batch(nodes_);
}

void EnumerateSearch::sweep_batch(std::span<SearchNode* const> nodes) {
  for (Sweeper& sweeper : sweepers_) sweeper.begin(nodes, tags_.count());
  const auto whole = [&](FeatureIndex feature, int) { return shard_.columns[feature]; };
  sweep_each(nodes, dense_, whole);
  if (gathers(nodes)) {
    if (!gathered_) gathered_.emplace(shard_, thin_);
    gathered_->gather(nodes);
    sweep_each(nodes, gathered_->features(), [&](FeatureIndex feature, int thread) {
      return gathered_->sorted(feature, scratch_[thread]);
    });
  } else {
    sweep_each(nodes, thin_, whole);
  }
  for (size_t place = 0; place < nodes.size(); ++place) {
    for (const Sweeper& sweeper : sweepers_) nodes[place]->best.offer(sweeper.best(place));
  }
}

}  // namespace exactgbm
