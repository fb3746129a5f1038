#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <random>
#include <set>

#include "runtime/exact_sum.h"
#include "runtime/simulation.h"
#include "runtime/thread_pool.h"

namespace exactgbm {
namespace {

double exact_sum(const std::vector<double>& terms) {
  ExactSum sum;
  for (double term : terms) sum.add(term);
  return sum.value();
}

TEST(ExactSum, KeepsWhatRoundingWouldLose) {
  EXPECT_EQ(exact_sum({1e300, 1.5, -1e300}), 1.5);
  EXPECT_EQ(exact_sum({-0.25, 5e-324, 0.25}), 5e-324);
  EXPECT_EQ(exact_sum({-3, 1}), -2);
  EXPECT_EQ(exact_sum({}), 0);
  EXPECT_TRUE(std::isnan(exact_sum({INFINITY, 1, -INFINITY})));
}

TEST(ExactSum, IgnoresOrderAndScalesWithPowersOfTwo) {
  std::mt19937_64 random(1);
  std::vector<double> terms(1000);
  for (double& term : terms) term = std::ldexp(static_cast<int64_t>(random()), random() % 90);
  const double sum = exact_sum(terms);
  std::shuffle(terms.begin(), terms.end(), random);
  for (double& term : terms) term *= 128;
  EXPECT_EQ(exact_sum(terms), sum * 128);
}

TEST(ThreadPool, RunsEveryTaskOnceAndSurvivesAnException) {
  ThreadPool pool(7);
  for (int round = 0; round < 50; ++round) {
    EXPECT_THROW(pool.run(20, [](size_t index, int) { std::vector<int>(13).at(index) = 1; }),
                 std::out_of_range);
    std::vector<int> visits(round);
    pool.run(visits.size(), [&](size_t index, int) { ++visits[index]; });
    EXPECT_EQ(visits, std::vector<int>(round, 1));
  }
}

TEST(ThreadPool, RunsEveryTaskOnceWhenTheyAreQueued) {
  for (int threads : {2, 7, 70}) {
    ThreadPool pool(threads);
    for (size_t count : {0, 1, 6, 7, 8, 63, 65, 200}) {
      const auto fail = [](size_t, int) { throw std::out_of_range("early"); };
      EXPECT_THROW(pool.run_in_order(threads, 500, fail), std::out_of_range);
      std::vector<int> visits(count);
      pool.run_in_order(threads, count, [&](size_t index, int) { ++visits[index]; });
      EXPECT_EQ(visits, std::vector<int>(count, 1));
    }
  }
}

// How many threads take part in a loop whose tasks wait, up to `patience`, for all seven to begin.
size_t threads_that_meet(ThreadPool& pool, std::chrono::milliseconds patience) {
  std::mutex mutex;
  std::condition_variable arrived;
  std::set<std::thread::id> threads;
  pool.run(7, [&](size_t, int) {
    std::unique_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    arrived.notify_all();
    arrived.wait_for(lock, patience, [&] { return threads.size() == 7; });
  });
  EXPECT_TRUE(threads.contains(std::this_thread::get_id()));
  return threads.size();
}

TEST(ThreadPool, UsesAllItsHelpersOrNone) {
  using namespace std::chrono_literals;
  ThreadPool pool(7);
  for (int turn = 0; turn < 2; ++turn) {
    pool.use_helpers(true);
    EXPECT_EQ(threads_that_meet(pool, 5s), 7u);
    pool.use_helpers(false);
    EXPECT_EQ(threads_that_meet(pool, 10ms), 1u);
  }
}

TEST(ThreadPool, RunsEveryTaskOnceOnNoMoreThreadsThanAsked) {
  ThreadPool pool(70);
  for (size_t most : {1, 2, 5, 6, 64, 65, 70}) {
    for (size_t count : {1, 3, 64, 69, 1000}) {
      std::vector<std::atomic<int>> visits(count);
      pool.run_on(most, count, [&](size_t index, int thread) {
        EXPECT_LT(static_cast<size_t>(thread), std::min(most, count));
        ++visits[index];
        std::this_thread::yield();
      });
      for (const std::atomic<int>& visit : visits) EXPECT_EQ(visit.load(), 1);
    }
  }
}

TEST(Simulation, CountsTheGreatestLoadAndNotTheSum) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  ThreadPool pool(4);
  std::vector<Clock::duration> loads(4);
  const auto lag = [] { return Clock::now() - simulated_now(); };
  const Clock::duration lag_before = lag();
  simulate_threads(true);
  pool.run(8, [&](size_t index, int thread) {
    const auto start = Clock::now();
    std::this_thread::sleep_for(index == 0 ? 40ms : 4ms);
    loads[thread] += Clock::now() - start;
  });
  simulate_threads(false);
  const Clock::duration sum = loads[0] + loads[1] + loads[2] + loads[3];
  EXPECT_GT(std::ranges::min(loads), 0ms);
  EXPECT_GT(lag() - lag_before, (sum - std::ranges::max(loads)) / 2);
  EXPECT_LT(lag() - lag_before, sum);
}

#ifndef NDEBUG
TEST(ThreadPool, AssertsThatNoTaskUsesIt) {
  ThreadPool pool(1);
  EXPECT_DEATH(pool.run(1, [&](size_t, int) { pool.run(1, [](size_t, int) {}); }), "must not use");
}
#endif

}  // namespace
}  // namespace exactgbm
