// The built-in objectives, by name. Their traits are stated here once, also for the Python layer.
#pragma once

#include <array>

#include "objective/link.h"
#include "objective/loss.h"

namespace exactgbm {

enum class Purpose { kRegression, kBinary, kMulticlass, kSurvival, kRanking };

struct ObjectiveTraits {
  const char* name;
  Purpose purpose;
  Link link;
  const char* metric;  // the default one; a final @ awaits a parameter
  // The parameters that it reads beside those of every objective, and then null.
  std::array<const char*, 8> parameters = {};
  // The parameter that sets the number of outputs. Without one, each label column has an output.
  const char* outputs_from = nullptr;
  bool predicts_class = false;  // the number of the largest output, instead of all outputs
  double max_delta_step = 0;    // the default
};

std::vector<std::string> objective_names();

// All of these refuse an unknown name.
const ObjectiveTraits& traits_of(const std::string& name);
std::unique_ptr<Loss> make_loss(const std::string& name, const LossParams& params, Targets targets);
std::string default_metric(const std::string& name, const LossParams& params);
// The margin whose prediction is `base_score`. For softmax and hinge, base_score is the margin.
double margin_of(const std::string& name, double base_score);

}  // namespace exactgbm
