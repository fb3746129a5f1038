#include <numeric>

#include "partition/row_partition.h"
#include "support/rows.h"
#include "tuning/choice.h"

namespace exactgbm {
namespace {

TEST(Segment, HasTheSameRowsInEitherForm) {
  const ForcedChoice masking(Choice::kMaskRows, true);
  Buffer<RowIndex> spare;
  for_each_simd([&] {
    for (double spacing : {1.0, 1.1, 4.0, 15.0, 60.0}) {
      const std::vector<RowIndex> expected = some_rows(9000, spacing, 3);
      std::vector<RowIndex> room = expected;
      Segment segment(room);
      segment.mask();
      // Masks must fit in the room of the list.
      EXPECT_EQ(segment.is_masked(), spacing < 60);
      EXPECT_EQ(rows_of({segment}), expected);
      segment.unmask(spare);
      EXPECT_EQ(room, expected);
    }
  });
}

TEST(Segment, HoldsARangeThatStartsAndEndsAnywhere) {
  const ForcedChoice masking(Choice::kMaskRows, true);
  for_each_simd([] {
    for (RowIndex first : {0, 1, 62, 63, 64, 1000}) {
      for (size_t count : {0, 1, 2, 3, 5, 6, 63, 64, 65, 128, 3000}) {
        std::vector<RowIndex> room(count), expected(count);
        std::iota(expected.begin(), expected.end(), first);
        const Segment segment = Segment::of_range(room, first, /*may_mask=*/true);
        EXPECT_EQ(rows_of({segment}), expected);
        EXPECT_TRUE(segment.is_masked() || count < 6);
      }
    }
  });
}

TEST(RowsPart, PartsHoldEveryRowOnceAndAreNearlyEqual) {
  const ForcedChoice masking(Choice::kMaskRows, true);
  const std::vector<RowIndex> expected = some_rows(7000, 2.5, 4);
  for_each_simd([&] {
    std::vector<RowIndex> room = expected;
    const std::span<RowIndex> all(room);
    NodeRows node{{all.first(700), all.subspan(700, 0), all.subspan(700, 301), all.subspan(1001)}};
    node.segments[0].mask();
    node.segments[3].mask();
    node.add_up();
    ASSERT_EQ(node.masked.rows, expected.size() - 301);
    for (size_t parts : {1, 2, 7, 200, 4000}) {
      std::vector<Segment> pieces;
      for (size_t part = 0; part < parts; ++part) {
        size_t count = 0;
        RowsPart::of(node, part, parts).for_each_segment([&](Segment piece) {
          EXPECT_EQ(rows_of({piece}).size(), piece.size());
          count += pieces.emplace_back(piece).size();
        });
        EXPECT_NEAR(count, 1.0 * expected.size() / parts, kMaskBits);
      }
      EXPECT_EQ(rows_of(pieces), expected) << parts;
    }
  });
}

}  // namespace
}  // namespace exactgbm
