#include "model/code_book.h"

#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "runtime/cancellation.h"
#include "tuning/constants.h"

namespace exactgbm {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

float round_up(double cut) {
  const auto nearest = static_cast<float>(cut);
  return nearest < cut ? std::nextafter(nearest, static_cast<float>(kInfinity)) : nearest;
}

template <class Value, class Cell>
void copy_column(const Cell* cells, ptrdiff_t stride, int rows, Value* values) {
  for (int row = 0; row < rows; ++row) values[row] = static_cast<Value>(cells[row * stride]);
}

}  // namespace

std::optional<CodeBook> CodeBook::of(TreeSpan trees, bool round_to_float32) {
  std::unordered_map<FeatureIndex, std::vector<double>> cuts_of;
  std::unordered_map<FeatureIndex, std::unordered_set<Category>> levels_of;
  for (const auto& tree : trees) {
    stop_if_cancelled();
    for (const Node& node : tree->nodes) {
      if (node.is_leaf()) continue;
      std::vector<double>& cuts = cuts_of[node.feature];
      if (!node.categorical) {
        cuts.push_back(node.threshold);
        continue;
      }
      std::unordered_set<Category>& levels = levels_of[node.feature];
      for (const Category level : tree->listed(node)) {
        if (!levels.insert(level).second) continue;
        cuts.insert(cuts.end(), {static_cast<double>(level), std::nextafter(level, kInfinity)});
      }
      if (2 * levels.size() > kMostCuts) return std::nullopt;
    }
    if (cuts_of.size() > tuning::kMostSlots) return std::nullopt;
  }
  CodeBook book;
  book.round_to_float32_ = round_to_float32;
  for (const auto& entry : cuts_of) book.features_.push_back(entry.first);
  std::sort(book.features_.begin(), book.features_.end());
  book.index_features();
  for (const FeatureIndex feature : book.features_) {
    stop_if_cancelled();
    std::vector<double>& cuts = cuts_of[feature];
    std::sort(cuts.begin(), cuts.end());
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
    if (cuts.size() > kMostCuts) return std::nullopt;
    book.append_cuts(std::move(cuts));
  }
  book.float_cuts_.resize(book.cuts_.size());
  std::transform(book.cuts_.begin(), book.cuts_.end(), book.float_cuts_.begin(), round_up);
  return book;
}

void CodeBook::index_features() {
  if (features_.empty()) return;
  const auto last = static_cast<size_t>(features_.back());
  while (last >> bucket_shift_ > tuning::kBucketsPerSlot * features_.size()) ++bucket_shift_;
  for (size_t slot = 0; slot < features_.size(); ++slot) {
    first_slots_.resize((features_[slot] >> bucket_shift_) + 1, static_cast<uint16_t>(slot));
  }
}

void CodeBook::append_cuts(std::vector<double> cuts) {
  CutIndex index{{}, 1, static_cast<CellCode>(cuts.size() + 1)};
  for (size_t size = cuts.size(); size >= kCutsPerLine; size /= kCutsPerLine) ++index.tiers;
  for (int tier = index.tiers; tier-- > 0;) {
    const size_t full_lines = cuts.size() / kCutsPerLine;
    cuts.resize((full_lines + 1) * kCutsPerLine, std::numeric_limits<double>::quiet_NaN());
    index.tier_starts[tier] = static_cast<uint32_t>(cuts_.size());
    cuts_.insert(cuts_.end(), cuts.begin(), cuts.end());
    for (size_t line = 0; line < full_lines; ++line)
      cuts[line] = cuts[(line + 1) * kCutsPerLine - 1];
    cuts.resize(full_lines);
  }
  indexes_.push_back(index);
}

int CodeBook::slot_of(FeatureIndex feature) const {
  if (features_.empty() || feature > features_.back()) return -1;
  int slot = first_slots_[feature >> bucket_shift_];
  while (features_[slot] < feature) ++slot;
  return features_[slot] == feature ? slot : -1;
}

CellCode CodeBook::code_below(int slot, double cut) const {
  const CutIndex& index = indexes_[slot];
  const double* cuts = &cuts_[index.tier_starts[index.tiers - 1]];
  return static_cast<CellCode>(std::lower_bound(cuts, cuts + index.missing_right - 1, cut) - cuts);
}

void CodeBook::encode_dense(const PredictKernels& kernels, const Table& table, size_t first,
                            int rows, CellCode* block) const {
  for (size_t slot = 0; slot < features_.size(); ++slot) {
    const ColumnValues column = table.column(features_[slot]);
    const Values cells = column.first.from(static_cast<ptrdiff_t>(first) * column.stride);
    CellCode* columns = block + 2 * slot * kBlockRows;
    if (cells.is_double && !round_to_float32_) {
      double values[kBlockRows];
      copy_column(cells.doubles(), column.stride, rows, values);
      kernels.encode_doubles(indexes_[slot], cuts_.data(), values, rows, columns);
    } else {
      float values[kBlockRows];
      cells.visit([&](const auto* typed) { copy_column(typed, column.stride, rows, values); });
      kernels.encode_floats(indexes_[slot], float_cuts_.data(), values, rows, columns);
    }
  }
}

void CodeBook::encode_one(const PredictKernels& kernels, int slot, double value,
                          CellCode* columns) const {
  if (round_to_float32_) value = static_cast<float>(value);
  kernels.encode_doubles(indexes_[slot], cuts_.data(), &value, 1, columns);
}

void CodeBook::fill_absent(const PredictKernels& kernels, const Table& table,
                           CellCode* block) const {
  for (int slot = 0; slot < std::ssize(features_); ++slot) {
    CellCode* columns = block + 2 * slot * kBlockRows;
    encode_one(kernels, slot, table.absent, columns);
    for (CellCode* column : {columns, columns + kBlockRows}) {
      std::fill_n(column, kBlockRows, CellCode{column[0]});
    }
  }
}

void CodeBook::store_entries(const PredictKernels& kernels, const Table& table, size_t first,
                             int rows, CellCode* block,
                             std::vector<std::pair<CellCode*, CellCode>>& overwritten) const {
  for (int row = 0; row < rows; ++row) {
    const int64_t end = table.row_starts[first + row + 1];
    for (int64_t entry = table.row_starts[first + row]; entry < end; ++entry) {
      const int slot = slot_of(table.entry_features[entry]);
      if (slot < 0) continue;
      CellCode* code = block + 2 * slot * kBlockRows + row;
      overwritten.emplace_back(code, code[0]);
      overwritten.emplace_back(code + kBlockRows, code[kBlockRows]);
      encode_one(kernels, slot, table.values[entry], code);
    }
  }
}

}  // namespace exactgbm
