#include <algorithm>
#include <numeric>

#include "partition/partition_kernels.h"
#include "support/problems.h"

namespace exactgbm {
namespace {

template <class Value>
void check_kernels(size_t count, bool missing_left) {
  Random random(count);
  std::vector<Value> values(2 * count);
  for (Value& value : values) value = random.uniform() < 0.2 ? NAN : std::round(9 * random.bell());
  const Values column{values.data(), sizeof(Value) == 8};
  std::vector<RowIndex> rows, spare(count), inside;
  for (size_t i = 0; i < count; ++i) rows.push_back(2 * i + (random.uniform() < 0.5));

  double highest_left = -INFINITY, lowest_right = INFINITY;
  for (RowIndex row : rows) {
    if (values[row] <= 2) highest_left = std::max<double>(highest_left, values[row]);
    if (values[row] > 2) lowest_right = std::min<double>(lowest_right, values[row]);
    if (values[row] >= -3 && values[row] <= 2) inside.push_back(row);
  }
  const size_t picked = partition_kernels().pick(column, -3, 2, rows.data(), count, spare.data());
  EXPECT_EQ(std::vector(spare.begin(), spare.begin() + picked), inside);

  std::vector<RowIndex> expected = rows;
  const auto right = std::stable_partition(expected.begin(), expected.end(), [&](RowIndex row) {
    return std::isnan(values[row]) ? missing_left : values[row] <= 2;
  });
  const Division division =
      partition_kernels().divide(column, 2, missing_left, rows.data(), count, spare.data());
  EXPECT_EQ(rows, expected);
  EXPECT_EQ(division.left_rows, static_cast<size_t>(right - expected.begin()));
  EXPECT_EQ(division.highest_left, highest_left);
  EXPECT_EQ(division.lowest_right, lowest_right);
}

TEST(PartitionKernels, AgreeWithTheStandardAlgorithms) {
  for_each_simd([] {
    for (size_t count : {0, 1, 15, 16, 33, 1001}) {
      for (bool missing_left : {false, true}) {
        check_kernels<float>(count, missing_left);
        check_kernels<double>(count, missing_left);
      }
    }
  });
}

TEST(NodeTags, KeepTheirValuesWhenTheyOutgrowAByte) {
  constexpr RowIndex kTagged = 600;
  NodeTags tags(kTagged);
  std::vector<RowIndex> all(kTagged);
  std::iota(all.begin(), all.end(), 0);
  for (int tree = 0; tree < 2; ++tree) {
    tags.begin_tree();
    tags.set(all, kRootTag);
    for (RowIndex row = 1; row < kTagged; ++row) tags.set({&row, 1}, tags.next_tag());
    for (RowIndex row = 0; row < kTagged; ++row) ASSERT_EQ(tags[row], kRootTag + row);
    EXPECT_EQ(tags.count(), kRootTag + kTagged);
  }
}

// A shard of floats gets its limits from the other shards' doubles.
TEST(PartitionKernels, DoNotRoundALimitAcrossAValue) {
  for_each_simd([] {
    const std::vector<float> values(40, 1);
    const Values column{values.data(), false};
    std::vector<RowIndex> rows(values.size()), spare(values.size());
    std::iota(rows.begin(), rows.end(), 0);
    const auto picked = [&](double low, double high) {
      return partition_kernels().pick(column, low, high, rows.data(), rows.size(), spare.data());
    };
    EXPECT_EQ(picked(1, 1), rows.size());
    EXPECT_EQ(picked(1 + 1e-12, 2), 0u);
    EXPECT_EQ(picked(0, 1 - 1e-12), 0u);
    const Division division =
        partition_kernels().divide(column, 1 - 1e-12, true, rows.data(), rows.size(), spare.data());
    EXPECT_EQ(division.left_rows, 0u);
  });
}

}  // namespace
}  // namespace exactgbm
