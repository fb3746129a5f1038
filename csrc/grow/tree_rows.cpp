#include "grow/tree_rows.h"

#include <numeric>

#include "gradients/row_counts.h"
#include "grow/gradient_sampling.h"
#include "runtime/errors.h"

namespace exactgbm {

TreeRows::TreeRows(const Columns& columns, const CostModel& costs, ThreadPool& pool, Peers& peers,
                   std::vector<RowRange> ranges)
    : partition_(columns.rows(), costs.row_blocks(columns.rows(), columns.is_sparse())),
      shard_{columns, tree_, costs, pool, peers},
      ranges_(std::move(ranges)) {
  tree_.blocks = partition_.blocks();
  const uint64_t rows = columns.rows();
  const std::vector<uint64_t> counts = peers.concatenate(std::vector{rows});
  if (ranges_.empty()) {
    ranges_.push_back({std::reduce(counts.begin(), counts.begin() + peers.own_index()), rows});
  }
  uint64_t numbered = 0;
  for (const RowRange& range : ranges_) numbered += range.count;
  if (numbered != rows) refuse("the row ranges cover ", numbered, " rows of ", rows);
}

void TreeRows::use_codes(const Codes* codes, Arena& arena) {
  codes_ = codes;
  has_keys_ = codes && codes->key_memory.size() > 0;
  if (!codes || codes->seating.bays() == 0) return seater_.reset();
  const size_t bytes = codes->seating.most_bay_rows() * sizeof(GradientPair);
  seater_.emplace(GradientSeater{codes->seating, arena, shard_.costs.threads_with_room(bytes)});
}

GradientGrid TreeRows::prepare(std::span<GradientPair> gradients, const TreeParams& params,
                               const TreeDraws& draws) const {
  if (params.samples_by_gradient()) {
    sample_by_gradient(gradients, ranges_, params.subsample, draws.rows, shard_.pool, shard_.peers);
  }
  GradientGrid grid = move_onto_grid(gradients, params.lambda, shard_.pool, shard_.peers,
                                     seater_ ? &*seater_ : nullptr);
  if (params.min_child_rows > 1) count_rows_in_h(gradients, grid, shard_.pool, shard_.peers);
  return grid;
}

// Both return the sums of the rows.
GradientPair TreeRows::list_all_rows(NodeRows& root, const GradientGrid& grid) {
  const size_t rows = shard_.columns.rows();
  shard_.run(rows / (has_keys_ ? kMaskBits : 4), partition_.blocks(), [&](size_t block, int) {
    const RowIndex begin = partition_.block_begin(block), end = partition_.block_begin(block + 1);
    root.segments[block] =
        Segment::of_range({partition_.block_room(block), end - begin}, begin, has_keys_);
  });
  return grid.total;
}

GradientPair TreeRows::list_sampled_rows(NodeRows& root, const TreeRules& rules) {
  resting_room_.reserve(shard_.columns.rows());
  resting_.resize(partition_.blocks());
  while (std::ssize(resting_dividers_) < shard_.pool.threads()) {
    resting_dividers_.emplace_back(shard_.columns, partition_.blocks());
  }
  const double rate = rules.params().samples_by_gradient() ? 1 : rules.params().subsample;
  std::vector<GradientPair> sums(partition_.blocks());
  shard_.pool.run(sums.size(), [&](size_t block, int) {
    const RowIndex begin = partition_.block_begin(block), end = partition_.block_begin(block + 1);
    RowIndex *rows = partition_.block_room(block), *resting = resting_room_.data() + begin;
    const size_t count =
        sample_rows(begin, end, ranges_, rate, rules.row_draws(), tree_, rows, resting);
    root.segments[block] = std::span(rows, count);
    resting_[block] = {resting, end - begin - count};
    // Several sums, so that an addition need not wait for the one before.
    GradientPair own[4] = {};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
      for (size_t j = 0; j < 4; ++j) own[j] += tree_.gradients[rows[i + j]];
    }
    for (; i < count; ++i) own[0] += tree_.gradients[rows[i]];
    sums[block] = own[0] + own[1] + own[2] + own[3];
    if (has_keys_) root.segments[block].mask();
  });
  return std::accumulate(sums.begin(), sums.end(), GradientPair{});
}

void TreeRows::start(GrowingNode& root, TreeRules& rules, const GradientPair* gradients) {
  tree_ = {partition_.blocks(),
           0,
           gradients,
           rules.params().monotone_constraints,
           rules.tree_features(),
           seater_ ? seater_->seating.seats() : Seats{},
           rules.grid().common_h,
           tree_.held};
  some_rest_ = rules.params().subsample < 1 || rules.grid().any_negative_h;
  partition_.begin_tree();
  NodeRows& rows = root.own_rows;
  rows.segments.resize(partition_.blocks());
  const GradientPair own =
      some_rest_ ? list_sampled_rows(rows, rules) : list_all_rows(rows, rules.grid());
  rows.add_up();
  double total[] = {own.g, own.h, static_cast<double>(rows.count)};
  shard_.peers.sum(total);
  tree_.all_rows = static_cast<size_t>(total[2]);
  rules.start_root(root, {total[0], total[1]}, tree_.all_rows);
  const double min_rows = rules.params().min_category_rows;
  if (root.may_split && min_rows > 0 && shard_.columns.any_categorical()) {
    root.guard =
        CategoryGuard(min_rows, rows, gradients, root.rule.total.h, shard_.pool, shard_.peers);
  }
}

void TreeRows::add_to_resting(const Tree& tree, size_t block, const MarginAdder& adder,
                              int thread) {
  std::vector<Segment> by_node(tree.nodes.size());
  by_node[0] = resting_[block];
  for (size_t index = 0; index < tree.nodes.size(); ++index) {
    const Node node = tree.nodes[index];
    const Segment rows = by_node[index];
    if (node.is_leaf()) {
      adder.add(rows, index);
    } else if (rows.size() > 0) {
      RowTest test = row_test(tree, node);
      test.offer_keys(has_keys_ ? codes_->keyed[node.feature] : nullptr, rows.size(), 0,
                      shard_.columns.rows());
      const DividedSegment divided =
          resting_dividers_[thread].divide(rows, test, shard_.values(node.feature));
      by_node[node.left] = divided.left;
      by_node[node.left + 1] = divided.right;
    }
  }
}

// A leaf whose split was undone has its rows further down.
void TreeRows::list_leaf_rows(const GrownTree& grown) {
  leaves_.clear();
  values_.clear();
  for (NodeIndex index = 0; index < std::ssize(grown.tree.nodes); ++index) {
    const Node& node = grown.tree.nodes[index];
    values_.push_back(node.value);
    if (!node.is_leaf()) continue;
    grown.grown_as[index]->for_each_undivided(
        [&](const NodeRows& rows) { leaves_.push_back({&rows, index}); });
  }
}

void TreeRows::add_tree(const GrownTree& grown, std::span<double> margins, Arena& arena) {
  list_leaf_rows(grown);
  const bool tags_rows = MarginAdder::can_tag(grown.tree) && CostModel::tags_rows(margins.size());
  const size_t room = tags_rows ? margins.size() / partition_.blocks() + 1 : 0;
  const size_t threads = std::min<size_t>(shard_.pool.threads(), partition_.blocks());
  const Loan<MarginAdder::Tag> tags(arena, threads * room);
  shard_.pool.run(partition_.blocks(), [&](size_t block, int thread) {
    const RowIndex begin = partition_.block_begin(block), end = partition_.block_begin(block + 1);
    const MarginAdder adder(values_, tree_.seats, margins, begin,
                            {tags.data() + thread * room, tags_rows ? end - begin : 0});
    for (const auto [rows, leaf] : leaves_) adder.add(partition_.in_block(*rows, block), leaf);
    if (some_rest_) add_to_resting(grown.tree, block, adder, thread);
    adder.finish();
  });
}

}  // namespace exactgbm
