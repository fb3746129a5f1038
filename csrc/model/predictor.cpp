#include "model/predictor.h"

#include <mutex>

#include "model/plain_predict.h"
#include "tuning/cost_model.h"

namespace exactgbm {

void Predictor::add_margins(const Table& table, double* margins, ThreadPool& pool,
                            PredictMethod method) const {
  const Ensemble& ensemble = walker_.ensemble();
  ensemble.check_width(table);
  if (method == PredictMethod::kFastest) method = fastest_for(table);
  if (method == PredictMethod::kCodes) {
    std::shared_ptr<const Parts> parts;
    pool.run(1, [&](size_t, int) { parts = coded_parts(); });  // in a task, it can be cancelled
    for (const Part& part : parts->list) {
      part.coded ? part.coded->add_margins(table, margins, pool)
                 : add_margins_plainly(part.uncoded, table, margins, pool);
    }
  } else if (method == PredictMethod::kWalk && !table.is_sparse()) {
    walker_.add_rows(table, margins, pool);
  } else {
    add_margins_plainly(ensemble, table, margins, pool);
  }
}

PredictMethod Predictor::fastest_for(const Table& table) const {
  // Codes for thousands of levels take longer to make than they save, and a book may not hold them.
  if (!table.is_sparse() && walker_.has_many_levels()) return PredictMethod::kWalk;
  const bool by_codes = CostModel::predicts_by_codes(
      table.rows, table.is_sparse(), walker_.used_features().size(), walker_.summed_depth());
  return by_codes ? PredictMethod::kCodes : PredictMethod::kWalk;
}

std::shared_ptr<const Predictor::Parts> Predictor::coded_parts() const {
  const PredictKernels* kernels = &predict_kernels();
  if (const std::lock_guard lock(mutex_); parts_ && parts_->kernels == kernels) return parts_;
  const auto parts = std::make_shared<Parts>();
  parts->kernels = kernels;
  append_parts(walker_.ensemble().trees, *parts);
  const std::lock_guard lock(mutex_);
  return parts_ = parts;
}

// Halves the trees until they fit a code book.
void Predictor::append_parts(TreeSpan trees, Parts& parts) const {
  const Ensemble& all = walker_.ensemble();
  if (auto coded = CodedTrees::of(trees, all.round_to_float32, *parts.kernels)) {
    parts.list.push_back({std::move(coded), {}});
  } else if (trees.size() == 1) {
    parts.list.push_back({nullptr, {{trees[0]}, all.features, all.outputs, all.round_to_float32}});
  } else {
    append_parts(trees.first(trees.size() / 2), parts);
    append_parts(trees.subspan(trees.size() / 2), parts);
  }
}

}  // namespace exactgbm
