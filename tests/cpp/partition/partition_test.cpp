#include <algorithm>
#include <numeric>

#include "partition/key_divider.h"
#include "support/rows.h"
#include "tuning/choice.h"

namespace exactgbm {
namespace {

template <class Value>
void check_kernels(size_t count, bool missing_left, ptrdiff_t stride, bool seated) {
  Random random(count);
  std::vector<Value> values(2 * count);
  for (Value& value : values) value = random.uniform() < 0.2 ? NAN : std::round(9 * random.bell());
  std::vector<Value> spaced(stride * values.size());
  std::vector<int16_t> moves;  // which turn the rows round
  for (size_t i = 0; i < values.size(); ++i) moves.push_back(values.size() - 1 - 2 * i);
  const Seats seats{seated ? moves.data() : nullptr};
  for (size_t i = 0; i < values.size(); ++i) spaced[stride * seats.row_in(i)] = values[i];
  const SeatedValues column{{{spaced.data(), sizeof(Value) == 8}, stride}, seats};
  std::vector<RowIndex> rows, spare(count), inside;
  for (size_t i = 0; i < count; ++i) rows.push_back(2 * i + (random.uniform() < 0.5));

  double highest_left = -INFINITY, lowest_right = INFINITY;
  for (RowIndex row : rows) {
    if (values[row] <= 2) highest_left = std::max<double>(highest_left, values[row]);
    if (values[row] > 2) lowest_right = std::min<double>(lowest_right, values[row]);
    if ((values[row] >= -3 && values[row] <= 2) || values[row] == 5) inside.push_back(row);
  }
  const size_t picked =
      partition_kernels().pick(column, {-3, 2}, {5, 5}, rows.data(), count, spare.data());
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
        for (ptrdiff_t stride : {1, 3}) {
          for (bool seated : {false, true}) {
            check_kernels<float>(count, missing_left, stride, seated);
            check_kernels<double>(count, missing_left, stride, seated);
          }
        }
      }
    }
  });
}

TEST(PartitionKernels, PickByCodesWhatAPlainLoopPicks) {
  constexpr size_t kCodedRows = 700;
  for_each_simd([] {
    for (size_t lanes : {1, 8, 9, 16, 17, 32}) {
      Random random(lanes);
      const auto draw = [&](int most) { return static_cast<uint16_t>(most * random.uniform()); };
      std::vector<uint16_t> codes(kCodedRows * std::bit_ceil(lanes) + 32);
      for (uint16_t& code : codes) code = random.uniform() < 0.1 ? kMissingCode : draw(300);
      PanelRanges ranges{codes.data(), std::bit_ceil(lanes), lanes, {}, {}};
      for (size_t i = 0; i < 2 * lanes; ++i) {
        ranges.first[i % 2][i / 2] = draw(300);
        ranges.width[i % 2][i / 2] = draw(12);
      }
      const std::vector<RowIndex> rows = some_rows(kCodedRows, 2, lanes);
      std::vector<RowIndex> near(rows.size()), hits(rows.size()), picked(rows.size());
      const size_t count = partition_kernels().pick_by_codes(ranges, rows.data(), rows.size(),
                                                             near.data(), hits.data());
      for (size_t lane = 0; lane < lanes; ++lane) {
        std::vector<RowIndex> expected;
        std::ranges::copy_if(rows, std::back_inserter(expected), [&](RowIndex row) {
          const int code = codes[row * ranges.stride + lane];
          const auto within = [&](int i) {
            return code >= ranges.first[i][lane] &&
                   code < ranges.first[i][lane] + ranges.width[i][lane];
          };
          return within(0) || within(1);
        });
        const size_t own =
            partition_kernels().pick_lane(lane, hits.data(), near.data(), count, picked.data());
        EXPECT_EQ(std::vector(picked.begin(), picked.begin() + own), expected);
      }
    }
  });
}

TEST(KeyKernels, PickAndCombWhatAPlainLoopPicks) {
  Random random(1);
  std::vector<Key> by_row(20000 + kKeyPadding);
  for (Key& key : by_row) key = static_cast<Key>(256 * random.uniform());
  KeySet set;
  for (Interval keys : {Interval{0, 0}, {30, 33}, {127, 140}, {250, kHighestKey}}) set.add(keys);
  for_each_simd([&] {
    for (double spacing : {1, 3, 50}) {
      const std::vector<RowIndex> rows = some_rows(20000, spacing, 2);
      std::vector<RowIndex> expected, picked(rows.size());
      std::vector<uint8_t> keys(rows.size());
      for (RowIndex row : rows) {
        const Key key = by_row[row];
        const bool in_set = key == 0 || (key >= 30 && key <= 33) || (key >= 127 && key <= 140) ||
                            (key >= 250 && key <= kHighestKey);
        if (in_set) expected.push_back(row);
      }
      const KeyKernels& kernels = key_kernels();
      kernels.gather(by_row.data(), rows.data(), rows.size(), keys.data());
      size_t count = kernels.pick(keys.data(), set, rows.data(), rows.size(), picked.data());
      EXPECT_EQ(std::vector(picked.begin(), picked.begin() + count), expected);
      std::vector<RowMask> masks(rows.size());
      masks.resize(mask_kernels().make(rows.data(), rows.size(), masks.data()));
      count = mask_kernels().comb(by_row.data(), set, masks.data(), masks.size(), picked.data());
      std::sort(picked.begin(), picked.begin() + count);
      EXPECT_EQ(std::vector(picked.begin(), picked.begin() + count), expected);
    }
  });
}

TEST(KeyDivider, AgreesWithDividingByValues) {
  Problem problem = mixed_problem(6000, 2);
  for (size_t row = 0; row < 40; ++row) problem.cells[97 * row] = row % 2 ? INFINITY : -INFINITY;
  ThreadPool pool(1);
  Peers alone;
  Columns columns(problem.table(), problem.levels, pool);
  const ForcedChoice keys(Choice::kMakeKeys, true), always(Choice::kDivideByKeys, true);
  const Codes& codes = *columns.codes(pool, alone);
  KeyDivider divider;
  Buffer<RowIndex> scratch;
  size_t masked = 0;
  for_each_simd([&] {
    for (uint64_t seed = 0; seed < 720; ++seed) {
      const ForcedChoice form(Choice::kMaskRows, seed >= 360);
      const FeatureIndex feature = seed % 6;
      std::vector<RowIndex> rows =
          some_rows(problem.rows, std::array{1, 2, 7, 13, 40, 900}[seed / 6 % 6], seed);
      std::vector<RowIndex> expected = rows, spare(rows.size());
      const double cut = seed % 360 == 0
                             ? -INFINITY
                             : problem.at(seed % 360 * 13, feature) + (seed % 7 == 0) * 1e-3;
      const SeatedValues values{columns[feature].by_row};
      const bool missing_left = seed % 5 < 2;
      const Division plain = partition_kernels().divide(values, cut, missing_left, expected.data(),
                                                        rows.size(), spare.data());
      Segment segment(rows);
      segment.mask();
      masked += segment.is_masked();
      const auto [keyed, left, right] =
          *divider.divide({*codes.keyed[feature], values, cut, missing_left}, segment, scratch);
      ASSERT_EQ(rows_of({left, right}), expected) << seed;
      ASSERT_EQ(left.size(), plain.left_rows);
      ASSERT_EQ(keyed.left_rows, plain.left_rows);
      ASSERT_EQ(keyed.highest_left, plain.highest_left) << seed;
      ASSERT_EQ(keyed.lowest_right, plain.lowest_right) << seed;
    }
  });
  EXPECT_GT(masked, 200u);
}

// A shard of floats gets its limits from the other shards' doubles.
TEST(PartitionKernels, DoNotRoundALimitAcrossAValue) {
  for_each_simd([] {
    const std::vector<float> values(40, 1);
    const SeatedValues column{{{values.data(), false}}};
    std::vector<RowIndex> rows(values.size()), spare(values.size());
    std::iota(rows.begin(), rows.end(), 0);
    const auto picked = [&](double low, double high) {
      return partition_kernels().pick(column, {low, high}, {low, high}, rows.data(), rows.size(),
                                      spare.data());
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
