#include "model/shap.h"

#include <map>
#include <optional>
#include <utility>

#include "model/quadrature.h"
#include "model/shap_kernels.h"
#include "runtime/cancellation.h"
#include "runtime/system/processor.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

// Walking a larger tree dwarfs a look for Ctrl-C.
constexpr size_t kEdgesWorthACheck = 256;

// A tree as the kernel walks it; shap_kernels.h has the method.
struct ShapTree {
  const Tree* tree;
  std::vector<ShapEdge> edges;
  std::vector<NodeIndex> parents;  // by edge
  int depth = 0;
  int most_features = 0;  // distinct ones on a path
  double expected_value = 0;
};

double share_of_cover(double own, double sibling) {
  const double total = own / 2 + sibling / 2;  // cannot overflow
  return total > 0 ? own / 2 / total : 0.5;
}

ShapTree list_edges(const Tree& tree, const std::vector<FeatureIndex>& used,
                    std::vector<int>& latest_edges) {
  struct Visit {
    NodeIndex node, parent;
    int depth, features;
    double reach;
  };
  ShapTree listed{&tree, {}, {}};
  std::vector<int> path;  // the edges from the root down to the last one listed
  const auto climb_to = [&](size_t length) {
    for (; path.size() > length; path.pop_back()) {
      latest_edges[listed.edges[path.back()].slot] = listed.edges[path.back()].previous;
    }
  };
  for (std::vector<Visit> pending{{0, 0, 0, 0, 1}}; !pending.empty();) {
    Visit visit = pending.back();
    pending.pop_back();
    const Node &node = tree.nodes[visit.node], &parent = tree.nodes[visit.parent];
    ShapEdge edge{0, visit.depth, 0, visit.node == parent.left, node.is_leaf(), 1, 1, node.value};
    if (visit.depth > 0) {
      climb_to(visit.depth - 1);
      path.push_back(static_cast<int>(listed.edges.size()));
      edge.slot = std::lower_bound(used.begin(), used.end(), parent.feature) - used.begin();
      edge.previous = std::exchange(latest_edges[edge.slot], path.back());
      edge.share = share_of_cover(node.cover, tree.nodes[parent.left + edge.is_left].cover);
      edge.path_share = edge.share * listed.edges[edge.previous].path_share;
      visit.features += edge.previous == 0;
      visit.reach *= edge.share;
    }
    listed.edges.push_back(edge);
    listed.parents.push_back(visit.parent);
    listed.depth = std::max(listed.depth, visit.depth);
    listed.most_features = std::max(listed.most_features, visit.features);
    if (node.is_leaf()) {
      listed.expected_value += visit.reach * node.value;
      continue;
    }
    for (const NodeIndex child : {node.left + 1, node.left}) {
      pending.push_back({child, visit.node, visit.depth + 1, visit.features, visit.reach});
    }
  }
  climb_to(0);
  return listed;
}

// Half as many points as features are exact. But each factor f is a line within [0, 1], so n points
// err by about exp(-4 n^2 / features), which is below the rounding error once n^2 = 10 * features.
int count_points(int features) {
  return std::min((features + 1) / 2, static_cast<int>(std::sqrt(10.0 * features)) + 1);
}

class Explainer {
 public:
  struct alignas(kCacheLine) Scratch {
    std::vector<double> columns, sums;
    std::vector<uint64_t> followers;
    std::vector<EdgeAtPoint> tables;
    std::vector<ShapFrame> frames;
  };

  Explainer(const Ensemble& ensemble, const Table& table, ShapOrder order)
      : ensemble_(ensemble),
        table_(table),
        pairs_(order == ShapOrder::kPairs),
        used_(ensemble.used_features()),
        totals_(used_.size() * (pairs_ ? 1 + used_.size() : 1)),
        by_output_(ensemble.outputs) {
    std::vector<int> latest_edges(used_.size());
    for (const auto& tree : ensemble.trees) {
      stop_if_cancelled();
      by_output_[tree->output].push_back(list_edges(*tree, used_, latest_edges));
      const int points = count_points(by_output_[tree->output].back().most_features);
      if (!rules_.contains(points)) rules_[points] = gauss_legendre(points);
    }
  }

  size_t rows_per_task(int threads) const {
    const size_t rows = std::min(tuning::kMostShapSums / (totals_ + 1), table_.rows / threads);
    return std::clamp<size_t>(rows - rows % kShapGroupRows, kShapGroupRows, kMostShapRows);
  }

  void explain_rows(size_t first, int rows, int output, double* zeros, Scratch& scratch) const {
    scratch.columns.clear();
    for (const FeatureIndex feature : used_) {
      for (int row = 0; row < rows; ++row) {
        scratch.columns.push_back(ensemble_.input(table_.at(first + row, feature)));
      }
    }
    const size_t groups = (rows + kShapGroupRows - 1) / kShapGroupRows;
    scratch.sums.assign(groups * totals_ * kShapGroupRows, 0);
    double expected_value = 0;
    for_each_until_cancelled<16>(by_output_[output].size(), [&](size_t position) {
      const ShapTree& tree = by_output_[output][position];
      expected_value += tree.expected_value;
      find_followers(tree, rows, scratch);
      integrate(tree, rows, scratch);
    });
    const size_t side = static_cast<size_t>(ensemble_.features) + 1;
    const size_t width = pairs_ ? side * side : side;
    for (int row = 0; row < rows; ++row) {
      double* result = zeros + ((first + row) * ensemble_.outputs + output) * width;
      write_row(scratch.sums, row, side, result);
      result[width - 1] = expected_value;
    }
  }

 private:
  void find_followers(const ShapTree& listed, int rows, Scratch& scratch) const {
    scratch.followers.assign(listed.edges.size(), ~uint64_t{0});
    std::vector<uint64_t> left_at_depth(listed.depth + 1);
    for (size_t index = 1; index < listed.edges.size(); ++index) {
      const ShapEdge& edge = listed.edges[index];
      uint64_t& left = left_at_depth[edge.depth];
      if (edge.is_left) {
        const double* column = &scratch.columns[static_cast<size_t>(edge.slot) * rows];
        left =
            rows_going_left(*listed.tree, listed.tree->nodes[listed.parents[index]], column, rows);
      }
      scratch.followers[index] = scratch.followers[edge.previous] & (edge.is_left ? left : ~left);
    }
  }

  static uint64_t rows_going_left(const Tree& tree, const Node& node, const double* column,
                                  int rows) {
    const auto collect = [&](const auto& goes_left) {
      uint64_t bits = 0;
      for (int row = rows; row-- > 0;) bits = 2 * bits + goes_left(column[row]);
      return bits;
    };
    if (node.categorical) return collect([&](double x) { return tree.goes_left(node, x); });
    if (node.missing_left) return collect([&](double x) { return !(x >= node.threshold); });
    return collect([&](double x) { return x < node.threshold; });
  }

  void integrate(const ShapTree& tree, int rows, Scratch& scratch) const {
    const int points = count_points(tree.most_features);
    const Quadrature& rule = rules_.at(points);
    scratch.tables.resize(std::max(scratch.tables.size(), tree.edges.size() * kMostShapPoints));
    scratch.frames.resize(std::max<size_t>(scratch.frames.size(), tree.depth + 1));
    for (int first = 0; first < points; first += kMostShapPoints) {
      if (tree.edges.size() > kEdgesWorthACheck) stop_if_cancelled();
      shap_kernels().walk({.edges = tree.edges.data(),
                           .followers = scratch.followers.data(),
                           .edge_count = tree.edges.size(),
                           .points = &rule.points[first],
                           .weights = &rule.weights[first],
                           .point_count = std::min(kMostShapPoints, points - first),
                           .rows = rows,
                           .tables = scratch.tables.data(),
                           .frames = scratch.frames.data(),
                           .sums = scratch.sums.data(),
                           .slots = used_.size(),
                           .totals = totals_,
                           .pairs = pairs_});
    }
  }

  // With pairs, the diagonal holds what a feature's pairs leave of its value.
  void write_row(const std::vector<double>& sums, int row, size_t side, double* result) const {
    const size_t slots = used_.size(), group = row / kShapGroupRows;
    const auto sum = [&](size_t total) {
      return sums[(group * totals_ + total) * kShapGroupRows + row % kShapGroupRows];
    };
    for (size_t i = 0; i < slots; ++i) {
      double* line = pairs_ ? result + used_[i] * side : result;
      double own = sum(i);
      for (size_t k = 0; pairs_ && k < slots; ++k) {
        own -= line[used_[k]] = (sum((1 + i) * slots + k) + sum((1 + k) * slots + i)) / 2;
      }
      line[used_[i]] = own;
    }
  }

  const Ensemble& ensemble_;
  const Table& table_;
  const bool pairs_;
  const std::vector<FeatureIndex> used_;  // by slot
  const size_t totals_;
  std::vector<std::vector<ShapTree>> by_output_;
  std::map<int, Quadrature> rules_;
};

}  // namespace

void explain(const Ensemble& ensemble, const Table& table, ShapOrder order, double* zeros,
             ThreadPool& pool) {
  ensemble.check_width(table);
  if (table.rows == 0) return;
  std::optional<Explainer> explainer;
  pool.run(1, [&](size_t, int) { explainer.emplace(ensemble, table, order); });  // can be cancelled
  const size_t grain = explainer->rows_per_task(pool.threads()), outputs = ensemble.outputs;
  std::vector<Explainer::Scratch> scratches(pool.threads());
  pool.run((table.rows + grain - 1) / grain * outputs, [&](size_t task, int thread) {
    const size_t first = task / outputs * grain;
    explainer->explain_rows(first, static_cast<int>(std::min(grain, table.rows - first)),
                            static_cast<int>(task % outputs), zeros, scratches[thread]);
  });
}

}  // namespace exactgbm
