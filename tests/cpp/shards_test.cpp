#include <barrier>
#include <thread>

#include "problems.h"

namespace exactgbm {
namespace {

struct Meeting {
  Meeting(size_t shards, bool always_sift)
      : barrier(shards), messages(shards), sifts(always_sift) {}

  std::barrier<> barrier;
  std::vector<std::string_view> messages;
  bool sifts;
  size_t gathered_bytes = 0;  // that the first shard has read
};

// A shard on a thread of this process.
class ThreadPeers : public Peers {
 public:
  ThreadPeers(Meeting& meeting, int rank) : meeting_(meeting), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return meeting_.messages.size(); }
  size_t exchange_cost_in_bytes() const override { return meeting_.sifts ? 0 : SIZE_MAX; }

  void gather(std::string_view message, const Reader& read) override {
    meet(message, [&](std::string_view other) {
      if (rank_ == 0) meeting_.gathered_bytes += other.size();
      read(other);
    });
  }

  void sum(std::span<double> values) override {
    std::vector<double> all;
    meet({reinterpret_cast<const char*>(values.data()), values.size_bytes()},
         [&](std::string_view other) {
           const auto* first = reinterpret_cast<const double*>(other.data());
           all.insert(all.end(), first, first + values.size());
         });
    std::ranges::fill(values, 0);
    for (size_t i = 0; i < all.size(); ++i) values[i % values.size()] += all[i];
  }

 private:
  void meet(std::string_view message, const Reader& read) {
    meeting_.messages[rank_] = message;
    meeting_.barrier.arrive_and_wait();
    std::ranges::for_each(meeting_.messages, read);
    meeting_.barrier.arrive_and_wait();
  }

  Meeting& meeting_;
  int rank_;
};

// Returns how many bytes were gathered.
size_t grow_on_shards(const Problem& problem, const TreeParams& params, std::vector<size_t> starts,
                      bool sift, const std::vector<uint64_t>& expected) {
  Meeting meeting(starts.size(), sift);
  starts.push_back(problem.rows);
  std::vector<std::thread> shards;
  for (size_t rank = 0; rank + 1 < starts.size(); ++rank) {
    shards.emplace_back([&, rank] {
      ThreadPeers peers(meeting, rank);
      const Problem own = problem.slice(starts[rank], starts[rank + 1]);
      EXPECT_TRUE(bits_of(grow(own, params, peers, 1 + rank, 3).trees) == expected)
          << "shard " << rank << (sift ? ", sifting" : "");
    });
  }
  for (std::thread& shard : shards) shard.join();
  return meeting.gathered_bytes;
}

// Returns the share of the gathered bytes that sifting leaves.
double expect_shards_agree(const Problem& problem, const TreeParams& params,
                           const std::vector<size_t>& starts) {
  const std::vector<uint64_t> expected = bits_of(grow(problem, params, 1, 3).trees);
  const double unsifted = grow_on_shards(problem, params, starts, false, expected);
  return grow_on_shards(problem, params, starts, true, expected) / unsifted;
}

// Noise leaves long stretches open, and any of their thresholds may win.
Problem noisy_problem(size_t rows, uint64_t seed) {
  Problem problem = mixed_problem(rows, seed);
  Random random(seed + 1000);
  for (double& g : problem.g) g = random.bell() + 0.1;
  return problem;
}

TEST(Shards, ThreeGrowTheTreesOfOne) {
  const Problem problem = mixed_problem(24000, 7, true);
  expect_shards_agree(problem, {}, {0, 8000, 14000});
  expect_shards_agree(problem,
                      {.min_category_rows = 20,
                       .max_leaves = 12,
                       .subsample = 0.6,
                       .colsample_bynode = 0.5,
                       .monotone_constraints = {-1, 0, 1, 0, 0, 0, 0, 0}},
                      {0, 100, 9000});
}

TEST(Shards, GatherLessWhenTheySift) {
  EXPECT_LT(expect_shards_agree(noisy_problem(30000, 11), {.max_depth = 3}, {0, 14000}), 0.7);
}

TEST(Shards, SiftUnderEveryKindOfRule) {
  const TreeParams rules[] = {{.lambda = 0, .max_depth = 3},
                              {.alpha = 3, .max_depth = 3},
                              {.min_child_weight = 900, .max_depth = 3},
                              {.max_depth = 3, .monotone_constraints = {1, 0, -1, 1, -1, 1}}};
  uint64_t seed = 12;
  for_each_simd([&] {
    for (const TreeParams& params : rules) {
      expect_shards_agree(noisy_problem(12000, seed++), params, {0, 3000, 3001});
    }
  });
}

TEST(Shards, SiftRangesThatAreHardToDivide) {
  const std::function<double(double)> distortions[] = {
      [](double x) { return std::abs(x) > 1.9 ? x * INFINITY : x; },
      [](double x) { return std::copysign(1.7e308, x) / (1 + std::abs(x)); },
      [](double x) { return x * 1e-319; }, [](double x) { return std::exp(200 * x); },
      [](double x) { return 1 + std::floor(300 * x) * 0x1p-52; }};
  uint64_t seed = 30;
  for (const auto& distort : distortions) {
    Problem problem = noisy_problem(12000, seed++);
    std::ranges::transform(problem.cells, problem.cells.begin(), distort);
    expect_shards_agree(problem, {.max_depth = 4}, {0, 5000});
  }
}

TEST(Shards, MayBeEmptyOrTiny) {
  expect_shards_agree(mixed_problem(3000, 8, true), {.lambda = 0, .max_depth = 9}, {0, 0, 2999});
  expect_shards_agree(mixed_problem(300, 9), {}, {0, 100, 200});
  expect_shards_agree(mixed_problem(2, 10), {.min_child_weight = 0}, {0, 1, 1});
}

}  // namespace
}  // namespace exactgbm
