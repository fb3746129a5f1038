// Shards on the threads of one process.
#pragma once

#include <barrier>
#include <mutex>
#include <thread>

#include "support/problems.h"

namespace exactgbm {

struct Meeting {
  Meeting(size_t shards, std::vector<std::string> instruction_sets)
      : barrier(shards), messages(shards), simd(std::move(instruction_sets)) {}

  std::barrier<> barrier;
  std::vector<std::string_view> messages;
  size_t gathered_bytes = 0, summed_bytes = 0;  // that the first shard has read
  // The instruction set belongs to the process, so shards that differ in it take turns.
  std::vector<std::string> simd;
  std::mutex turn;
};

class ThreadPeers : public Peers {
 public:
  ThreadPeers(Meeting& meeting, int index) : meeting_(meeting), index_(index) { take_turn(); }

  int own_index() const override { return index_; }
  int shards() const override { return meeting_.messages.size(); }

  void gather(std::string_view message, const Reader& read) override {
    meet(message, [&](std::string_view other) {
      if (index_ == 0) meeting_.gathered_bytes += other.size();
      read(other);
    });
  }

  void sum(std::span<double> values) override {
    if (index_ == 0) meeting_.summed_bytes += values.size_bytes() * shards();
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
  void take_turn() {
    if (meeting_.simd.empty()) return;
    turn_ = std::unique_lock(meeting_.turn);
    force_simd(meeting_.simd[index_ % meeting_.simd.size()]);
  }

  void meet(std::string_view message, const Reader& read) {
    turn_ = {};
    meeting_.messages[index_] = message;
    meeting_.barrier.arrive_and_wait();
    std::ranges::for_each(meeting_.messages, read);
    meeting_.barrier.arrive_and_wait();
    take_turn();
  }

  Meeting& meeting_;
  int index_;
  std::unique_lock<std::mutex> turn_;
};

struct JointGrowth {
  std::vector<Growth> by_shard;
  size_t gathered_bytes, summed_bytes;
};

// Grows three rounds on shards that begin at the rows `starts`, each with one more thread than the
// one before. They are dealt the instruction sets of `simd`, if there are any.
inline JointGrowth grow_on_shards(const Problem& problem, const TreeParams& params,
                                  std::vector<size_t> starts, std::vector<std::string> simd = {}) {
  const std::string simd_before = simd_name(active_simd());
  Meeting meeting(starts.size(), std::move(simd));
  std::vector<Growth> by_shard(starts.size());
  starts.push_back(problem.rows);
  std::vector<std::thread> threads;
  for (size_t index = 0; index < by_shard.size(); ++index) {
    threads.emplace_back([&, index] {
      ThreadPeers peers(meeting, index);
      const Problem own = problem.slice(starts[index], starts[index + 1]);
      by_shard[index] = grow(own, params, peers, 1 + index, 3);
    });
  }
  for (std::thread& thread : threads) thread.join();
  force_simd(simd_before);
  return {by_shard, meeting.gathered_bytes, meeting.summed_bytes};
}

}  // namespace exactgbm
