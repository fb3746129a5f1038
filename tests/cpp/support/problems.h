// Seeded training problems, the same on every platform, and ways to grow trees on them.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "grow/trainer.h"
#include "objective/given_gradients.h"

namespace exactgbm {

class Random {
 public:
  explicit Random(uint64_t seed) : draws_(seed) {}
  double uniform() { return static_cast<double>(draws_.at(next_++) >> 11) * 0x1p-53; }
  double bell() { return 2 * (uniform_sum(3) - 1.5); }

 private:
  double uniform_sum(int terms) {
    double sum = 0;
    while (terms-- > 0) sum += uniform();
    return sum;
  }

  Draws draws_;
  uint64_t next_ = 0;
};

struct SparseStorage {
  std::vector<int64_t> row_starts{0};
  std::vector<FeatureIndex> features;
  std::vector<double> values;
};

struct Problem {
  size_t rows = 0;
  std::vector<double> cells;  // column after column
  std::vector<Category> levels;
  std::vector<double> g, h;
  bool sparse = false, by_row = false;  // how `grow` stores it

  double at(size_t row, size_t feature) const { return cells[feature * rows + row]; }

  Table table() const {
    return {.rows = rows,
            .features = static_cast<FeatureIndex>(levels.size()),
            .values = {cells.data(), true},
            .row_stride = 1,
            .feature_stride = static_cast<ptrdiff_t>(rows)};
  }

  // The same table row after row, in the values of `storage`.
  Table table_by_row(SparseStorage& storage) const {
    for (size_t row = 0; row < rows; ++row) {
      for (size_t f = 0; f < levels.size(); ++f) storage.values.push_back(at(row, f));
    }
    Table result = table();
    result.values.data = storage.values.data();
    result.row_stride = result.features;
    result.feature_stride = 1;
    return result;
  }

  // The same table in compressed rows, whose arrays are kept in `storage`.
  Table sparse_table(SparseStorage& storage) const {
    for (size_t row = 0; row < rows; ++row) {
      for (size_t f = 0; f < levels.size(); ++f) {
        if (at(row, f) == 0) continue;
        storage.features.push_back(f);
        storage.values.push_back(at(row, f));
      }
      storage.row_starts.push_back(storage.values.size());
    }
    return {.rows = rows,
            .features = static_cast<FeatureIndex>(levels.size()),
            .values = {storage.values.data(), true},
            .row_starts = storage.row_starts.data(),
            .entry_features = storage.features.data()};
  }

  Problem slice(size_t begin, size_t end) const {
    Problem part{end - begin,
                 {},
                 levels,
                 {g.begin() + begin, g.begin() + end},
                 {h.begin() + begin, h.begin() + end},
                 sparse};
    for (size_t f = 0; f < levels.size(); ++f) {
      for (size_t row = begin; row < end; ++row) part.cells.push_back(at(row, f));
    }
    return part;
  }
};

// Six numeric columns: smooth, tied, partly missing, with a heavy value, nearly a duplicate, and
// sorted. Then, if asked for, a categorical one of few levels and one of many.
inline Problem mixed_problem(size_t rows, uint64_t seed, bool categories = false) {
  Random random(seed);
  Problem problem{rows, {}, std::vector<Category>(6), {}, {}};
  if (categories) problem.levels.insert(problem.levels.end(), {7, 600});
  problem.cells.resize(rows * problem.levels.size());
  for (size_t row = 0; row < rows; ++row) {
    const double a = random.bell(), b = random.bell(), c = random.bell(), chance = random.uniform();
    const double level = std::floor(600 * random.uniform());
    const double values[] = {a,
                             std::floor(8 * b),
                             chance < 0.3 ? NAN : c,
                             b < 0.5 ? 0 : b,
                             a + 1e-3 * c,
                             static_cast<double>(row),
                             std::fmod(level, 7),
                             chance < 0.1 ? NAN : level};
    for (size_t f = 0; f < problem.levels.size(); ++f) problem.cells[f * rows + row] = values[f];
    problem.g.push_back(random.bell() + (a > 0.3) + 0.5 * b * c + (chance < 0.3) +
                        (values[6] == 2));
    problem.h.push_back(0.5 + random.uniform());
  }
  return problem;
}

// Zeroes most cells of every other column, which makes thin ones of few and of many values.
inline Problem partly_thin_problem() {
  Problem problem = mixed_problem(3000, 3);
  Random random(4);
  for (size_t cell = 0; cell < problem.cells.size(); ++cell) {
    const size_t feature = cell / problem.rows;
    if (feature % 2 && random.uniform() < 0.8) problem.cells[cell] = 0;
    if (feature == 3) problem.cells[cell] = std::ceil(problem.cells[cell]);
  }
  problem.sparse = true;
  return problem;
}

struct Growth {
  std::vector<Tree> trees;
  SearchStats stats;
};

// Each round has the problem's gradients, and its own draws.
inline Growth grow(const Problem& problem, const TreeParams& params, Peers& peers, int threads = 1,
                   int rounds = 1) {
  ThreadPool pool(threads);
  SparseStorage storage;
  Columns columns(problem.sparse   ? problem.sparse_table(storage)
                  : problem.by_row ? problem.table_by_row(storage)
                                   : problem.table(),
                  problem.levels, pool, {}, &peers);
  Trainer trainer(columns, pool, peers);
  GivenGradients gradients(problem.g, problem.h);
  std::vector<double> margins(problem.rows);
  Growth growth;
  for (int round = 0; round < rounds; ++round) {
    growth.trees.push_back(trainer.boost(params, round, margins, 1, gradients)[0]);
  }
  growth.stats = trainer.stats();
  return growth;
}

inline Growth grow(const Problem& problem, const TreeParams& params, int threads = 1,
                   int rounds = 1) {
  Peers alone;
  return grow(problem, params, alone, threads, rounds);
}

// Every number of the trees, as bits.
inline std::vector<uint64_t> bits_of(const std::vector<Tree>& trees) {
  std::vector<uint64_t> bits;
  for (const Tree& tree : trees) {
    for (const Node& node : tree.nodes) {
      for (double number : {node.threshold, node.value, node.gain, node.cover}) {
        bits.push_back(std::bit_cast<uint64_t>(number));
      }
      bits.insert(bits.end(), {uint64_t(node.left), uint64_t(node.feature), node.missing_left,
                               node.categories_end});
    }
    bits.insert(bits.end(), tree.categories.begin(), tree.categories.end());
  }
  return bits;
}

// Runs `check` under each instruction set of this processor, the best one last.
template <class Check>
void for_each_simd(const Check& check) {
  for (const std::string& name : supported_simd()) {
    SCOPED_TRACE(name);
    force_simd(name);
    check();
  }
}

}  // namespace exactgbm
