#include <gtest/gtest.h>

#include "objective/residuals.h"
#include "runtime/merged_list.h"
#include "support/shards.h"

namespace exactgbm {
namespace {

// Uneven shards, one of them empty. work(peers, begin, end) runs on each.
template <class Work>
void on_shards(size_t rows, const Work& work) {
  const size_t starts[] = {0, rows / 10, rows / 10, rows / 2, rows};
  Meeting meeting(4, {});
  std::vector<std::thread> threads;
  for (int index = 0; index < 4; ++index) {
    threads.emplace_back([&, index] {
      ThreadPeers peers(meeting, index);
      work(peers, starts[index], starts[index + 1]);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

std::vector<double> tied_values(size_t count) {
  Random random(count);
  std::vector<double> values(count);
  for (double& value : values) value = std::round(count / 9.0 * random.bell()) + 0.0;
  return values;
}

TEST(MergedList, ComesInOrderAndInSmallPieces) {
  for (const bool presorted : {false, true}) {
    std::vector<double> values = tied_values(999), sorted = values;
    std::ranges::sort(sorted);
    if (presorted) values = sorted;
    on_shards(values.size(), [&](Peers& peers, size_t begin, size_t end) {
      std::vector<double> own(values.begin() + begin, values.begin() + end), all;
      std::ranges::sort(own);
      const auto keep = [&](std::span<const double> piece) {
        EXPECT_LE(piece.size(), 44u);
        all.insert(all.end(), piece.begin(), piece.end());
      };
      visit_merged<double>(own, peers, std::less{}, keep, 40 * sizeof(double));
      EXPECT_EQ(all, sorted);
    });
  }
}

TEST(JointResiduals, AgreeWithThoseOfOneShard) {
  for (const size_t rows : {1, 2, 30, 5000}) {
    const std::vector<double> labels = tied_values(rows), margins(rows);
    std::vector<double> weights(rows);
    std::vector<RowIndex> all(rows);
    for (size_t row = 0; row < rows; ++row) all[row] = row, weights[row] = 0.1 * (1 + row % 7);
    for (const double* given : {static_cast<double*>(nullptr), weights.data()}) {
      on_shards(rows, [&](Peers& peers, size_t begin, size_t end) {
        ThreadPool pool(1);
        Residuals whole({}, {labels.data(), true}, given, all, margins);
        const Residuals own({}, {labels.data(), true}, given,
                            std::span(all).subspan(begin, end - begin), margins);
        const JointResiduals joint({own}, given, {pool, peers});
        EXPECT_EQ(joint.effective_count(0), whole.effective_count());
        std::vector<JointResiduals::Question> questions;
        std::vector<double> expected;
        for (const double alpha : {0.0, 0.001, 0.25, 0.5, 0.77, 1.0}) {
          questions.push_back({0, alpha});
          expected.push_back(whole.quantile(alpha));
        }
        EXPECT_EQ(joint.quantiles(questions), expected);
      });
    }
  }
}

}  // namespace
}  // namespace exactgbm
