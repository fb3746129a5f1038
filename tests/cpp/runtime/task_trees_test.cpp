#include "runtime/task_trees.h"

#include <gtest/gtest.h>

#include "runtime/simulation.h"

namespace exactgbm {
namespace {

// A forest in an array: the first `kRoots` have no parent, and each task has two children.
struct Forest {
  static constexpr size_t kRoots = 2;

  explicit Forest(size_t tasks) : visits(tasks) {}

  void run(ThreadPool& pool, const std::function<void(size_t)>& also) {
    const TaskTrees::Task roots[kRoots] = {&visits[0], &visits[1]};
    TaskTrees(pool).run(roots, [&](TaskTrees::Task task, int, auto& more) {
      const size_t index = static_cast<int*>(task) - visits.data();
      visits[index] += index < kRoots ? 1 : visits[(index - kRoots) / 2];
      also(index);
      for (size_t child : {kRoots + 2 * index, kRoots + 2 * index + 1}) {
        if (child < visits.size()) more.push_back(&visits[child]);
      }
    });
  }

  std::vector<int> visits;
};

TEST(TaskTrees, RunEachTaskOnceAndAfterItsParent) {
  for (int threads : {1, 2, 7}) {
    for (bool simulated : {false, true}) {
      ThreadPool pool(threads);
      Forest forest(3000);
      simulate_threads(simulated);
      forest.run(pool, [](size_t) {});
      simulate_threads(false);
      EXPECT_EQ(forest.visits, std::vector<int>(3000, 1));
    }
  }
}

TEST(TaskTrees, LetIdleThreadsStealTasks) {
  ThreadPool pool(4);
  std::atomic<int> arrived = 0;
  Forest(6).run(pool, [&](size_t index) {
    if (index < Forest::kRoots) return;
    // The four children can only meet if two of them are stolen.
    for (++arrived; arrived < 4;) std::this_thread::yield();
  });
  EXPECT_EQ(arrived, 4);
}

TEST(TaskTrees, StopAllThreadsWhenATaskThrows) {
  ThreadPool pool(3);
  const auto fail = [](size_t index) {
    if (index == 40) throw std::runtime_error("failed");
  };
  EXPECT_THROW(Forest(3000).run(pool, fail), std::runtime_error);
}

TEST(TaskTrees, AreSimulatedAsNoShorterThanAChainOfTasks) {
  using std::chrono::milliseconds;
  ThreadPool pool(64);
  simulate_threads(true);
  const auto real_start = std::chrono::steady_clock::now(), start = simulated_now();
  Forest(14).run(pool, [](size_t) { std::this_thread::sleep_for(milliseconds(2)); });
  const auto simulated = simulated_now() - start,
             real = std::chrono::steady_clock::now() - real_start;
  simulate_threads(false);
  EXPECT_GE(simulated, milliseconds(3 * 2));
  EXPECT_LT(simulated, real);
}

}  // namespace
}  // namespace exactgbm
