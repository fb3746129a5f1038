#include "runtime/arena.h"

#include <algorithm>

#include "runtime/scratchpad.h"
#include "support/problems.h"

namespace exactgbm {
namespace {

TEST(Arena, JoinsGapsThatMeet) {
  Arena arena;
  arena.give_back(arena.take(8 * kCacheLine));
  const auto first = arena.take(1), second = arena.take(1), third = arena.take(1);
  const auto fourth = arena.take(1);
  EXPECT_EQ(first.size(), kCacheLine);
  for (const auto block : {first, third, second.first(1)}) arena.give_back(block);
  EXPECT_EQ(arena.take(3 * kCacheLine).data(), first.data());
  EXPECT_EQ(arena.take(1).data(), fourth.data() + kCacheLine);
  arena.clear();
  EXPECT_EQ(arena.take(1).data(), first.data());
}

TEST(Scratchpad, KeepsItsListsInPlaceAndGivesAllBack) {
  Arena arena;
  const auto all = arena.take(1 << 20);
  arena.give_back(all);
  Scratchpad pad(arena, 256);
  for (int round = 0; round < 2; ++round) {
    std::vector<std::span<int>> lists;
    for (int size : {1000, 0, 3, 60, 5, 700, 64, 1})
      lists.push_back(pad.copy<int>(std::vector<int>(size, size)));
    for (const auto list : lists)
      EXPECT_EQ(std::ranges::count(list, list.size()), std::ssize(list));
    pad.clear();
    const Loan<std::byte> again(arena, all.size());
    EXPECT_EQ(again.data(), all.data());
  }
}

TEST(Scratchpad, GivesNothingBackThatTheArenaHasTaken) {
  Arena arena;
  Scratchpad pad(arena, 256);
  pad.take<double>(1000);
  arena.clear();
  pad.forget();
  const auto lent = arena.take(8000);
  pad.clear();
  EXPECT_NE(arena.take(8000).data(), lent.data());
}

TEST(Arena, LendsNoByteTwiceAtOnce) {
  Arena arena;
  ThreadPool pool(4);
  for (int round = 0; round < 3; ++round) {
    arena.clear();
    pool.run(8, [&](size_t task, int) {
      Random random(task + 8 * round);
      std::span<std::byte> held[8];
      for (int step = 0; step < 200; ++step) {
        const size_t slot = 8 * random.uniform();
        const auto mark = static_cast<std::byte>(8 * task + slot);
        EXPECT_EQ(std::ranges::count(held[slot], mark), std::ssize(held[slot]));
        if (!held[slot].empty()) arena.give_back(held[slot]);
        held[slot] = arena.take(1 + static_cast<size_t>(2000 * random.uniform()));
        std::ranges::fill(held[slot], mark);
      }
    });
  }
}

}  // namespace
}  // namespace exactgbm
