// Each bay is ordered like the leaves of a k-d tree: its rows are parted at the mean of the column
// in which they differ most, for its weight, and each part again until few rows are left.
#include "data/usher.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "runtime/system/processor.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

using tuning::kMostGuides;

static_assert(tuning::kBayRows <= Seating::kMostBayRows);

// A row's *mark* in a column says where its value stands among the column's, from 0 to 255.
using Marks = std::array<uint8_t, kMostGuides>;

// A column that the order follows.
struct Guide {
  Strided<Code> codes;  // of its lane
  int shift;
  std::vector<uint8_t> marks;  // by shifted code; the last is for a missing value
  float weight;
};

Guide make_guide(const Codes& codes, size_t column, double weight) {
  const CodedColumn& coded = codes.columns[column];
  const Lane& lane = codes.lanes[coded.lane];
  const int shift = coded.key_shift;
  const size_t count = lane.is_bundle() ? lane.joint_pairs : coded.codes >> shift;
  size_t below = 1;
  for (size_t lower = lane.first; lower < column; ++lower) below *= codes.columns[lower].digits();
  const size_t digits = coded.digits() >> shift;
  std::vector<uint8_t> marks(count + 1, UINT8_MAX);
  for (size_t code = 0; code < count; ++code)
    marks[code] = (2 * (code / below % digits) + 1) * 128 / digits;
  return {codes.of(column), shift, std::move(marks), static_cast<float>(weight)};
}

std::vector<Guide> choose_guides(const Codes& codes, std::span<const double> split_rows) {
  const auto rows_of = [&](size_t column) { return split_rows[codes.columns[column].feature]; };
  std::vector<size_t> columns(codes.columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  std::ranges::stable_sort(columns, std::greater(), rows_of);
  columns.resize(std::min(columns.size(), kMostGuides));
  std::vector<Guide> guides;
  const double most = rows_of(columns[0]);
  for (const size_t column : columns) {
    const double share = most > 0 ? rows_of(column) / most : 0;
    guides.push_back(make_guide(codes, column, std::sqrt(share + tuning::kLeastGuideShare)));
  }
  return guides;
}

// Orders one bay after another, for one thread.
class alignas(kCacheLine) Usher {
 public:
  explicit Usher(std::span<const Guide> guides) : guides_(guides) {}

  std::span<const uint16_t> order(size_t first_row, size_t rows) {
    mark(first_row, rows);
    order_.resize(rows);
    spare_.resize(rows);
    std::iota(order_.begin(), order_.end(), 0);
    part(order_, 0);
    return order_;
  }

 private:
  struct Cut {
    size_t guide;
    uint8_t highest_left;
  };

  void mark(size_t first_row, size_t rows) {
    marks_.assign(rows, {});
    for (size_t begin = 0; begin < rows; begin += tuning::kPanelRowsInCache) {
      const size_t end = std::min(rows, begin + tuning::kPanelRowsInCache);
      for (size_t index = 0; index < guides_.size(); ++index) {
        const Guide& guide = guides_[index];
        const auto codes = guide.codes;
        const uint8_t* marks = guide.marks.data();
        const uint32_t shift = guide.shift, missing = guide.marks.size() - 1;
        Marks* to = marks_.data();
        for (size_t row = begin; row < end; ++row)
          to[row][index] = marks[std::min<uint32_t>(codes[first_row + row] >> shift, missing)];
      }
    }
  }

  // Judges by a sample of the rows.
  Cut choose_cut(std::span<const uint16_t> rows) const {
    constexpr size_t kSample = tuning::kGuidingRows;
    std::array<uint16_t, kMostGuides> sums{}, spreads{};
    Marks before = marks_[rows.back()];
    for (size_t drawn = 0; drawn < kSample; ++drawn) {
      const Marks marks = marks_[rows[drawn * rows.size() / kSample]];
      for (size_t i = 0; i < kMostGuides; ++i) {
        sums[i] += marks[i];
        spreads[i] += std::max(marks[i], before[i]) - std::min(marks[i], before[i]);
      }
      before = marks;
    }
    size_t best = 0;
    float widest = 0;
    for (size_t i = 0; i < guides_.size(); ++i) {
      const float spread = spreads[i] * guides_[i].weight;
      best = spread > widest ? i : best;
      widest = std::max(spread, widest);
    }
    return {best, static_cast<uint8_t>(sums[best] / kSample)};
  }

  void part(std::span<uint16_t> rows, int depth) {
    if (rows.size() <= tuning::kMostUnorderedRows || depth == tuning::kDeepestOrder) return;
    const Cut cut = choose_cut(rows);
    const Marks* marks = marks_.data();
    uint16_t* spare = spare_.data();
    size_t left = 0, right = 0;
    for (const uint16_t row : rows) {
      const bool goes_left = marks[row][cut.guide] <= cut.highest_left;
      rows[left] = spare[right] = row;
      left += goes_left;
      right += !goes_left;
    }
    if (right == 0) return;
    std::copy_n(spare, right, rows.begin() + left);
    part(rows.first(left), depth + 1);
    part(rows.subspan(left), depth + 1);
  }

  std::span<const Guide> guides_;
  std::vector<Marks> marks_;
  std::vector<uint16_t> order_, spare_;
};

template <class Item>
EXACTGBM_INLINE void move_to_seats(const Seating& seating, size_t bay, Item* items, size_t width,
                                   std::vector<Item>& spare) {
  items += seating.bay_begin(bay) * width;
  spare.assign(items, items + seating.bay_rows(bay) * width);
  seating.arrange(bay, spare.data(), items, width);
}

}  // namespace

void seat_alike_rows(Codes& codes, size_t rows, std::span<const double> split_rows,
                     const CostModel& costs, ThreadPool& pool) {
  const std::vector<Guide> guides = choose_guides(codes, split_rows);
  Seating& seating = codes.seating = Seating(rows, costs.bays(rows));
  struct Worker {
    Usher usher;
    std::vector<Code> codes{};
    std::vector<Key> keys{};
  };
  std::vector<Worker> workers(pool.threads(), {Usher(guides)});
  const size_t row_bytes = sizeof(Marks) + codes.panels[0].stride * sizeof(Code);
  const size_t threads = costs.threads_with_room(seating.most_bay_rows() * row_bytes);
  pool.run_on(threads, seating.bays(), [&](size_t bay, int thread) {
    Worker& own = workers[thread];
    // Nothing may fail once a bay's rows have begun to move.
    own.codes.reserve(seating.most_bay_rows() * codes.panels[0].stride);
    own.keys.reserve(seating.most_bay_rows());
    seating.set_order(bay, own.usher.order(seating.bay_begin(bay), seating.bay_rows(bay)));
    for (const Panel& panel : codes.panels)
      move_to_seats(seating, bay, panel.codes.data(), panel.stride, own.codes);
    for (const CodedColumn& coded : codes.columns) {
      if (!coded.keys.empty()) move_to_seats(seating, bay, coded.keys.data(), 1, own.keys);
    }
  });
}

}  // namespace exactgbm
