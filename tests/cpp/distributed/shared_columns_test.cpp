#include <deque>

#include "support/shards.h"

namespace exactgbm {
namespace {

// Each training reaches one of the two shards first, so neither may hold it while it waits.
TEST(SharedColumns, ServeTwoShardedTrainingsAtOnce) {
  const Problem whole = mixed_problem(8000, 3);
  const Problem parts[] = {whole.slice(0, 3000), whole.slice(3000, 8000)};
  const TreeParams params[] = {{.max_depth = 4}, {.lambda = 5, .max_depth = 3}};
  ThreadPool serial(1);
  std::deque<Columns> columns;
  std::deque<Meeting> meetings;
  for (const Problem& part : parts) {
    columns.emplace_back(part.table(), part.levels, serial);
    meetings.emplace_back(2, std::vector<std::string>());
  }
  std::vector<Tree> trees[2][2];
  const auto train = [&](int training, int shard) {
    if (training != shard) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    ThreadPool pool(1);
    ThreadPeers peers(meetings[training], shard);
    Trainer trainer(columns[shard], pool, peers);
    GivenGradients gradients(parts[shard].g, parts[shard].h);
    std::vector<double> margins(parts[shard].rows);
    for (int round = 0; round < 3; ++round) {
      trees[training][shard].push_back(
          trainer.boost(params[training], round, margins, 1, gradients)[0]);
    }
  };
  std::vector<std::thread> threads;
  for (int index = 0; index < 4; ++index) threads.emplace_back(train, index / 2, index % 2);
  for (std::thread& thread : threads) thread.join();
  for (int training = 0; training < 2; ++training) {
    const std::vector<uint64_t> expected = bits_of(grow(whole, params[training], 1, 3).trees);
    for (const std::vector<Tree>& found : trees[training]) EXPECT_TRUE(bits_of(found) == expected);
  }
}

}  // namespace
}  // namespace exactgbm
