#include "model/coded_trees.h"

#include "runtime/cancellation.h"
#include "tuning/constants.h"
#include "tuning/cost_model.h"

namespace exactgbm {
namespace {

bool subsets_fit(TreeSpan trees, const CodeBook& book) {
  size_t bits = 0, items = 0;
  for (const auto& tree : trees) {
    items += tree->nodes.size() + tree->categories.size();
    for (const Node& node : tree->nodes) {
      if (node.is_leaf() || !node.categorical) continue;
      bits += book.missing_right(book.slot_of(node.feature)) + 32;
    }
  }
  return bits < size_t{1} << 31 && CostModel::codes_subsets(bits, items);
}

// The top ends above the first categorical split.
int count_top_depth(const Tree& tree, int most) {
  std::vector<NodeIndex> nodes{0}, next;
  for (int depth = 0; depth < most; ++depth) {
    for (const NodeIndex index : nodes) {
      const Node& node = tree.nodes[index];
      if (node.is_leaf()) continue;
      if (node.categorical) return depth;
      next.insert(next.end(), {node.left, node.left + 1});
    }
    if (next.empty()) return depth;
    nodes.swap(next);
    next.clear();
  }
  return most;
}

}  // namespace

std::unique_ptr<const CodedTrees> CodedTrees::of(TreeSpan trees, bool round_to_float32,
                                                 const PredictKernels& kernels) {
  std::optional<CodeBook> book = CodeBook::of(trees, round_to_float32);
  if (!book || !subsets_fit(trees, *book)) return nullptr;
  std::unique_ptr<CodedTrees> coded(new CodedTrees(std::move(*book), kernels));
  coded->layouts_.reserve(trees.size());
  size_t pass_bytes = tuning::kPassBytes;
  for (const auto& tree : trees) {
    if (pass_bytes >= tuning::kPassBytes) {
      coded->pass_starts_.push_back(coded->trees_.size());
      pass_bytes = 0;
    }
    stop_if_cancelled();
    coded->append(*tree);
    pass_bytes += coded->layouts_.back().lower.size() * (sizeof(LowerNode) + sizeof(double));
  }
  coded->pass_starts_.push_back(trees.size());
  for (CodedTree& tree : coded->trees_) tree.subset_words = coded->subset_words_.data();
  return coded;
}

void CodedTrees::append(const Tree& tree) {
  const int top_depth = count_top_depth(tree, kernels_.most_top_depth);
  const size_t top_splits = (size_t{1} << top_depth) - 1;
  Layout& layout = layouts_.emplace_back();
  bool categorical = false;
  std::vector<NodeIndex> order{0};  // breadth first; within the top a leaf is both its children
  for (size_t position = 0; position < order.size(); ++position) {
    const Node& node = tree.nodes[order[position]];
    LowerNode split = encode_split(node);
    if (position < top_splits) {
      layout.top.push_back({uint32_t{split.column} * kBlockRows, split.threshold * 0x10001u});
      if (node.is_leaf()) order.insert(order.end(), {order[position], order[position]});
    } else {
      split.left = static_cast<uint32_t>((node.is_leaf() ? position : order.size()) - top_splits);
      layout.lower.push_back(split);
      layout.values.push_back(node.value);
      layout.subsets.push_back(append_subset(tree, node));
      categorical |= layout.subsets.back().mask != 0;
    }
    if (!node.is_leaf()) order.insert(order.end(), {node.left, node.left + 1});
  }
  if (!categorical) layout.subsets = std::vector<LowerSubset>();
  trees_.push_back({layout.top.data(), layout.lower.data(), layout.values.data(),
                    categorical ? layout.subsets.data() : nullptr, nullptr, top_depth,
                    tree.depth() - top_depth, tree.output});
}

LowerNode CodedTrees::encode_split(const Node& node) const {
  if (node.is_leaf()) return {0, kNeverRight, 0};
  const int slot = book_.slot_of(node.feature);
  return {static_cast<uint16_t>(2 * slot + !node.missing_left),
          node.categorical ? kNeverRight : book_.code_below(slot, node.threshold), 0};
}

LowerSubset CodedTrees::append_subset(const Tree& tree, const Node& node) {
  if (node.is_leaf() || !node.categorical) return {0, 0};
  const int slot = book_.slot_of(node.feature);
  const size_t first_word = subset_words_.size();
  subset_words_.resize(first_word + book_.missing_right(slot) / 32 + 1);
  const auto set = [&](int code) { subset_words_[first_word + code / 32] |= 1u << code % 32; };
  for (const Category level : tree.listed(node)) set(book_.code_below(slot, level) + 1);
  set(book_.missing_right(slot));
  return {static_cast<uint32_t>(32 * first_word), ~0u};
}

void CodedTrees::add_range(const Table& table, size_t begin, size_t end, double* margins,
                           Scratch& scratch) const {
  const auto for_each_block = [&](const auto& visit) {
    CellCode* block = scratch.blocks.data();
    for (size_t first = begin; first < end; first += kBlockRows, block += book_.block_size()) {
      visit(first, static_cast<int>(std::min<size_t>(kBlockRows, end - first)), block);
    }
  };
  for_each_block([&](size_t first, int rows, CellCode* block) {
    if (!table.is_sparse()) return book_.encode_dense(kernels_, table, first, rows, block);
    book_.store_entries(kernels_, table, first, rows, block, scratch.overwritten);
  });
  for (size_t pass = 0; pass + 1 < pass_starts_.size(); ++pass) {
    if (pass > 0) stop_if_cancelled();
    for_each_block([&](size_t first, int rows, const CellCode* block) {
      kernels_.add_trees(&trees_[pass_starts_[pass]], pass_starts_[pass + 1] - pass_starts_[pass],
                         block, rows, margins + first, table.rows);
    });
  }
  for (const auto& [code, absent] : scratch.overwritten) *code = absent;
  scratch.overwritten.clear();
}

void CodedTrees::add_margins(const Table& table, double* margins, ThreadPool& pool) const {
  const size_t blocks = CostModel::blocks_per_prediction_task(
      table.rows / kBlockRows, book_.block_size() * sizeof(CellCode), pool.threads());
  std::vector<Scratch> scratches(pool.threads());
  pool.run_ranges(table.rows, blocks * kBlockRows, [&](size_t begin, size_t end, int thread) {
    Scratch scratch = std::move(scratches[thread]);  // so that threads share no cache line
    if (scratch.blocks.empty()) {
      scratch.blocks.resize(blocks * book_.block_size());
      for (size_t block = 0; table.is_sparse() && block < blocks; ++block) {
        book_.fill_absent(kernels_, table, scratch.blocks.data() + block * book_.block_size());
      }
    }
    add_range(table, begin, end, margins, scratch);
    scratches[thread] = std::move(scratch);
  });
}

}  // namespace exactgbm
