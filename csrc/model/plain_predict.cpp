#include "model/plain_predict.h"

#include "runtime/cancellation.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// Calls visit(row, tree's position, leaf). Each row meets the trees in order.
template <class Visit>
void visit_leaves(const Ensemble& ensemble, const Table& table, ThreadPool& pool,
                  const Visit& visit) {
  ensemble.check_width(table);
  pool.run_ranges(table.rows, tuning::kPlainWalkGrain, [&](size_t begin, size_t end, int) {
    for_each_until_cancelled<64>(ensemble.trees.size(), [&](size_t position) {
      for (size_t row = begin; row < end; ++row) {
        visit(row, position, ensemble.leaf_of(*ensemble.trees[position], table, row));
      }
    });
  });
}

}  // namespace

void add_margins_plainly(const Ensemble& ensemble, const Table& table, double* margins,
                         ThreadPool& pool) {
  visit_leaves(ensemble, table, pool, [&](size_t row, size_t position, NodeIndex leaf) {
    const Tree& tree = *ensemble.trees[position];
    margins[tree.output * table.rows + row] += tree.nodes[leaf].value;
  });
}

void find_leaves(const Ensemble& ensemble, const Table& table, NodeIndex* leaves,
                 ThreadPool& pool) {
  visit_leaves(ensemble, table, pool, [&](size_t row, size_t position, NodeIndex leaf) {
    leaves[row * ensemble.trees.size() + position] = leaf;
  });
}

}  // namespace exactgbm
