#include "objective/metric.h"

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "objective/aft.h"
#include "objective/auc.h"
#include "objective/catalog.h"
#include "objective/cox.h"
#include "objective/expectile.h"
#include "objective/pointwise_metrics.h"
#include "objective/ranking_metric.h"
#include "runtime/errors.h"

namespace exactgbm {
namespace {

template <class Class, auto... kArguments>
std::unique_ptr<Metric> new_metric(const Metric::Spec& spec, Targets targets) {
  return std::make_unique<Class>(spec, std::move(targets), kArguments...);
}

template <Term kTerm, Domain kDomain = Domain::kAny>
constexpr auto kMean = new_metric<MeanMetric, kTerm, kDomain>;

// What may follow a name: nothing, "@number", or that and "-".
enum class Suffix { kNone, kNumber, kNumberAndMinus };

struct MetricEntry {
  const char* name;
  std::unique_ptr<Metric> (*make)(const Metric::Spec&, Targets);
  Suffix suffix = Suffix::kNone;
};

constexpr MetricEntry kMetrics[] = {
    {"rmse", kMean<Term::kSquared>},
    {"rmsle", kMean<Term::kSquaredLog, Domain::kAboveMinusOne>},
    {"mae", kMean<Term::kAbsolute>},
    {"mape", kMean<Term::kRelative>},
    {"mphe", kMean<Term::kPseudoHuber>},
    {"quantile", kMean<Term::kPinball>},
    {"expectile", new_metric<ExpectileMetric>},
    {"logloss", kMean<Term::kLogLoss, Domain::kUnit>},
    {"error", kMean<Term::kError, Domain::kUnit>, Suffix::kNumber},
    {"poisson-nloglik", kMean<Term::kPoisson, Domain::kNonNegative>},
    {"gamma-deviance", kMean<Term::kGammaDeviance, Domain::kNonNegative>},
    {"gamma-nloglik", kMean<Term::kGamma, Domain::kNonNegative>},
    {"tweedie-nloglik", kMean<Term::kTweedie, Domain::kNonNegative>, Suffix::kNumber},
    {"mlogloss", new_metric<ClassMetric, Term::kLogLoss>},
    {"merror", new_metric<ClassMetric, Term::kError>},
    {"auc", new_metric<AucMetric, Curve::kRoc>},
    {"aucpr", new_metric<AucMetric, Curve::kPrecisionRecall>},
    {"cox-nloglik", new_metric<CoxMetric>},
    {"aft-nloglik", new_metric<AftMetric>},
    {"ndcg", new_metric<RankingMetric, Ranking::kNdcg>, Suffix::kNumberAndMinus},
    {"map", new_metric<RankingMetric, Ranking::kMap>, Suffix::kNumberAndMinus},
    {"pre", new_metric<RankingMetric, Ranking::kPrecision>, Suffix::kNumber},
};

// Apple's library has no from_chars for doubles, and on Windows libc++'s streams fail now and then.
std::optional<double> decimal_number(std::string text) {
  if (text.empty() || text.find_first_not_of(" +-.0123456789eE") != std::string::npos) return {};
  std::ranges::replace(text, '.', *std::localeconv()->decimal_point);
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !std::isfinite(number)) return {};
  return number;
}

// Finds the metric that `spec` names, and fills in what its suffix says.
const MetricEntry& parse(Metric::Spec& spec) {
  std::string base = spec.name;
  spec.minus = base.ends_with('-');
  if (spec.minus) base.pop_back();
  if (const size_t at = base.find('@'); at != std::string::npos) {
    spec.argument = decimal_number(base.substr(at + 1));
    if (!spec.argument) refuse("the metric '", spec.name, "' needs a number after the @");
    base.resize(at);
  }
  for (const MetricEntry& entry : kMetrics) {
    if (base != entry.name) continue;
    if (spec.argument && entry.suffix == Suffix::kNone)
      refuse(base, " takes no @, got ", spec.name);
    if (!spec.minus || entry.suffix == Suffix::kNumberAndMinus) return entry;
  }
  std::string choices;
  for (const std::string& known : metric_names()) choices += (choices.empty() ? "" : ", ") + known;
  refuse("unknown metric '", spec.name, "'; choose from ", choices);
}

}  // namespace

void Metric::require_outputs(const RowBlock& margins, size_t expected) const {
  if (margins.outputs == expected) return;
  refuse(name_, " expected ", expected, " prediction(s) a row for these labels, but the model has ",
         margins.outputs,
         link_ == Link::kSoftmax ? "; for classes use mlogloss, merror or auc" : "");
}

std::vector<std::string> metric_names() {
  std::vector<std::string> names;
  for (const MetricEntry& entry : kMetrics) names.push_back(entry.name);
  return names;
}

std::unique_ptr<Metric> make_metric(const std::string& name,
                                    const std::optional<std::string>& objective,
                                    const LossParams& params, Targets targets) {
  Metric::Spec spec;
  spec.name = name;
  spec.params = params;
  if (objective) {
    const ObjectiveTraits& traits = traits_of(*objective);
    const bool predicts_log_odds =
        traits.purpose == Purpose::kBinary && traits.link == Link::kIdentity;
    spec.any_label = *objective == "rank:pairwise";
    // These two are defined on probabilities.
    spec.link =
        predicts_log_odds && (name == "logloss" || name == "error") ? Link::kSigmoid : traits.link;
  }
  const MetricEntry& entry = parse(spec);
  params.check();
  targets.check_shapes();
  return entry.make(spec, std::move(targets));
}

}  // namespace exactgbm
