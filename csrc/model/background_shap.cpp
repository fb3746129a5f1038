#include "model/background_shap.h"

#include <cmath>

#include "runtime/cancellation.h"

namespace exactgbm {
namespace {

// Compares one row with one background row. Features are known by their *slot* among the used ones.
class PairWalk {
 public:
  explicit PairWalk(std::span<const int> slots, size_t used) : slots_(slots), sources_(used) {}

  // A leaf is reached if `a` features come from the row and `b` from the background. Each of the
  // former then gains its value over a C(a + b, a), and each of the latter loses it over b C(a + b,
  // a).
  void add(const Tree& tree, const double* own, const double* other, double* values) {
    pending_.assign(1, {});
    while (!pending_.empty()) {
      const Branch branch = pending_.back();
      pending_.pop_back();
      retreat_to(branch.slot < 0 ? 0 : branch.a + branch.b - 1);
      if (branch.slot >= 0) {
        path_.push_back(branch.slot);
        sources_[branch.slot] = branch.source;
      }
      if (const Node* leaf = descend(tree, branch, own, other)) {
        const double share = leaf->value * branch.weight;
        for (const int slot : path_)
          values[slot] += sources_[slot] == kOwn ? share / branch.a : -share / branch.b;
      }
    }
    retreat_to(0);
  }

 private:
  enum Source : char { kOpen, kOwn, kOther };
  struct Branch {
    NodeIndex node = 0;
    int slot = -1;  // that was decided on the way here
    Source source = kOpen;
    int a = 0, b = 0;
    double weight = 1;  // 1 / C(a + b, a)
  };

  void retreat_to(size_t length) {
    for (; path_.size() > length; path_.pop_back()) sources_[path_.back()] = kOpen;
  }

  // Returns the leaf, or null if the rows part at an open feature, whose branches are then pending.
  const Node* descend(const Tree& tree, const Branch& branch, const double* own,
                      const double* other) {
    const Node* node = &tree.nodes[branch.node];
    while (!node->is_leaf()) {
      const int slot = slots_[node->feature], a = branch.a, b = branch.b;
      const NodeIndex mine = node->left + !tree.goes_left(*node, own[slot]);
      const NodeIndex theirs = node->left + !tree.goes_left(*node, other[slot]);
      if (mine != theirs && sources_[slot] == kOpen) {
        pending_.push_back({mine, slot, kOwn, a + 1, b, branch.weight * (a + 1) / (a + b + 1)});
        pending_.push_back({theirs, slot, kOther, a, b + 1, branch.weight * (b + 1) / (a + b + 1)});
        return nullptr;
      }
      node = &tree.nodes[sources_[slot] == kOwn ? mine : theirs];
    }
    return node;
  }

  std::span<const int> slots_;
  std::vector<Source> sources_;
  std::vector<int> path_;
  std::vector<Branch> pending_;
};

// Exact for the difference of two logarithms, as a derivative is for a small one.
double logarithmic_mean(double a, double b) {
  if (a <= 0 || b <= 0) return 0;
  return std::fabs(a - b) < 1e-9 * a ? a : (a - b) / (std::log(a) - std::log(b));
}

// Multiplies by the slope of the secant between the two rows. Under softmax, log p is the margin
// less a term that all classes share, which follows from the probabilities' summing to 1.
void rescale(Rescaling rescaling, ExplainedRows rows, size_t row, ExplainedRows background,
             size_t other, size_t outputs, std::span<double> values) {
  const size_t used = values.size() / outputs;
  std::vector<double> slopes(outputs);
  double all_slopes = 0;
  for (size_t k = 0; k < outputs; ++k) {
    const size_t i = k * rows.table.rows + row, j = k * background.table.rows + other;
    const double p = rows.predictions[i], q = background.predictions[j];
    const double change = rows.margins[i] - background.margins[j];
    const double secant = std::fabs(change) > 1e-7 ? (p - q) / change : p * (1 - p);
    all_slopes += slopes[k] = rescaling == Rescaling::kSoftmax ? logarithmic_mean(p, q) : secant;
  }
  for (size_t slot = 0; slot < used; ++slot) {
    double shared = 0;
    for (size_t k = 0; k < outputs && rescaling == Rescaling::kSoftmax && all_slopes > 0; ++k) {
      shared += slopes[k] * values[k * used + slot] / all_slopes;
    }
    for (size_t k = 0; k < outputs; ++k)
      values[k * used + slot] = slopes[k] * (values[k * used + slot] - shared);
  }
}

}  // namespace

void explain_against(const Ensemble& ensemble, ExplainedRows rows, ExplainedRows background,
                     Rescaling rescaling, double* zeros, ThreadPool& pool) {
  ensemble.check_width(rows.table);
  ensemble.check_width(background.table);
  const std::vector<FeatureIndex> features = ensemble.used_features();
  const size_t used = features.size(), outputs = ensemble.outputs, count = background.table.rows;
  std::vector<int> slots(ensemble.features);
  for (size_t slot = 0; slot < used; ++slot) slots[features[slot]] = slot;
  const auto read = [&](const Table& table, size_t row, double* to) {
    for (const FeatureIndex feature : features) *to++ = ensemble.input(table.at(row, feature));
  };
  std::vector<double> others(count * used);
  for (size_t other = 0; other < count; ++other)
    read(background.table, other, others.data() + other * used);
  pool.run(rows.table.rows, [&](size_t row, int) {
    PairWalk walk(slots, used);
    std::vector<double> own(used), values;
    read(rows.table, row, own.data());
    for (size_t other = 0; other < count; ++other) {
      stop_if_cancelled();
      values.assign(outputs * used, 0);
      for (const auto& tree : ensemble.trees) {
        walk.add(*tree, own.data(), others.data() + other * used,
                 values.data() + tree->output * used);
      }
      if (rescaling != Rescaling::kNone)
        rescale(rescaling, rows, row, background, other, outputs, values);
      for (size_t i = 0; i < values.size(); ++i) {
        zeros[(row * outputs + i / used) * ensemble.features + features[i % used]] +=
            values[i] / count;
      }
    }
  });
}

}  // namespace exactgbm
