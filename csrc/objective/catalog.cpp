#include "objective/catalog.h"

#include <cmath>
#include <iomanip>
#include <sstream>

#include "objective/aft.h"
#include "objective/cox.h"
#include "objective/expectile.h"
#include "objective/lambdamart.h"
#include "objective/quantile.h"
#include "objective/softmax.h"
#include "runtime/errors.h"

namespace exactgbm {
namespace {

template <class Class, auto... kArguments>
std::unique_ptr<Loss> make(const std::string& name, Targets targets, const LossParams& params) {
  return std::make_unique<Class>(name, std::move(targets), params, kArguments...);
}

template <Formula kFormula, Domain kDomain = Domain::kAny>
constexpr auto kPointwise = make<PointwiseLoss, kFormula, kDomain>;
constexpr auto kLogistic = kPointwise<Formula::kLogistic, Domain::kUnit>;

struct Entry {
  ObjectiveTraits traits;
  std::unique_ptr<Loss> (*make)(const std::string&, Targets, const LossParams&);
};

constexpr const char* kPositiveWeight = "scale_pos_weight";
constexpr decltype(ObjectiveTraits::parameters) kRanking = {"lambdarank_num_pair_per_sample",
                                                            "lambdarank_pair_method",
                                                            "lambdarank_normalization",
                                                            "lambdarank_score_normalization",
                                                            "lambdarank_unbiased",
                                                            "lambdarank_bias_norm",
                                                            "ndcg_exp_gain"};

constexpr Entry kCatalog[] = {
    {{"reg:squarederror", Purpose::kRegression, Link::kIdentity, "rmse", {kPositiveWeight}},
     kPointwise<Formula::kSquared>},
    {{"reg:squaredlogerror", Purpose::kRegression, Link::kIdentity, "rmsle"},
     kPointwise<Formula::kSquaredLog, Domain::kAboveMinusOne>},
    {{"reg:logistic", Purpose::kBinary, Link::kSigmoid, "rmse", {kPositiveWeight}}, kLogistic},
    {{"reg:pseudohubererror", Purpose::kRegression, Link::kIdentity, "mphe", {"huber_slope"}},
     kPointwise<Formula::kPseudoHuber>},
    {{"reg:absoluteerror", Purpose::kRegression, Link::kIdentity, "mae"},
     make<QuantileLoss, Formula::kAbsolute>},
    {{.name = "reg:quantileerror",
      .purpose = Purpose::kRegression,
      .link = Link::kIdentity,
      .metric = "quantile",
      .parameters = {"quantile_alpha"},
      .outputs_from = "quantile_alpha"},
     make<QuantileLoss, Formula::kPinball>},
    {{.name = "reg:expectileerror",
      .purpose = Purpose::kRegression,
      .link = Link::kAscending,
      .metric = "expectile",
      .parameters = {"expectile_alpha"},
      .outputs_from = "expectile_alpha"},
     make<ExpectileLoss>},
    {{"reg:gamma", Purpose::kRegression, Link::kExp, "gamma-deviance", {kPositiveWeight}},
     kPointwise<Formula::kGamma, Domain::kPositive>},
    {{"reg:tweedie",
      Purpose::kRegression,
      Link::kExp,
      "tweedie-nloglik@",
      {"tweedie_variance_power"}},
     kPointwise<Formula::kTweedie, Domain::kNonNegative>},
    {{.name = "count:poisson",
      .purpose = Purpose::kRegression,
      .link = Link::kExp,
      .metric = "poisson-nloglik",
      .max_delta_step = 0.7},
     kPointwise<Formula::kPoisson, Domain::kNonNegative>},
    {{"binary:logistic", Purpose::kBinary, Link::kSigmoid, "logloss", {kPositiveWeight}},
     kLogistic},
    {{"binary:logitraw", Purpose::kBinary, Link::kIdentity, "logloss", {kPositiveWeight}},
     kLogistic},
    {{"binary:hinge", Purpose::kBinary, Link::kStep, "error"},
     kPointwise<Formula::kHinge, Domain::kBinary>},
    {{.name = "multi:softprob",
      .purpose = Purpose::kMulticlass,
      .link = Link::kSoftmax,
      .metric = "mlogloss",
      .parameters = {"num_class"},
      .outputs_from = "num_class"},
     make<SoftmaxLoss>},
    {{.name = "multi:softmax",
      .purpose = Purpose::kMulticlass,
      .link = Link::kSoftmax,
      .metric = "mlogloss",
      .parameters = {"num_class"},
      .outputs_from = "num_class",
      .predicts_class = true},
     make<SoftmaxLoss>},
    {{"survival:cox", Purpose::kSurvival, Link::kExp, "cox-nloglik"}, make<CoxLoss>},
    {{"survival:aft",
      Purpose::kSurvival,
      Link::kExp,
      "aft-nloglik",
      {"aft_loss_distribution", "aft_loss_distribution_scale"}},
     make<AftLoss>},
    {{"rank:pairwise", Purpose::kRanking, Link::kIdentity, "ndcg@", kRanking},
     make<LambdaMartLoss, Ranking::kPairwise>},
    {{"rank:ndcg", Purpose::kRanking, Link::kIdentity, "ndcg@", kRanking},
     make<LambdaMartLoss, Ranking::kNdcg>},
    {{"rank:map", Purpose::kRanking, Link::kIdentity, "map@", kRanking},
     make<LambdaMartLoss, Ranking::kMap>},
};

const Entry& find(const std::string& name) {
  for (const Entry& entry : kCatalog) {
    if (name == entry.traits.name) return entry;
  }
  std::string choices;
  for (const std::string& known : objective_names())
    choices += (choices.empty() ? "" : ", ") + known;
  refuse("unknown objective '", name, "'; choose from ", choices);
}

}  // namespace

std::vector<std::string> objective_names() {
  std::vector<std::string> names;
  for (const Entry& entry : kCatalog) names.push_back(entry.traits.name);
  return names;
}

const ObjectiveTraits& traits_of(const std::string& name) { return find(name).traits; }

Link link_of(const std::string& objective) { return traits_of(objective).link; }

std::unique_ptr<Loss> make_loss(const std::string& name, const LossParams& params,
                                Targets targets) {
  const Entry& entry = find(name);
  params.check();
  targets.check_shapes();
  return entry.make(name, std::move(targets), params);
}

std::string default_metric(const std::string& name, const LossParams& params) {
  const ObjectiveTraits& traits = traits_of(name);
  std::ostringstream metric;
  metric << traits.metric << std::setprecision(15);
  if (traits.purpose == Purpose::kRanking) {
    if (params.samples_pairs()) return metric.str().substr(0, metric.str().size() - 1);
    metric << params.lambdarank_num_pair_per_sample;
  } else if (metric.str().ends_with('@')) {
    metric << params.tweedie_variance_power;
  }
  return metric.str();
}

double margin_of(const std::string& name, double base_score) {
  const Link link = link_of(name);
  if (!std::isfinite(base_score)) refuse("base_score must be finite, got ", base_score);
  if (link == Link::kSigmoid) {
    if (base_score <= 0 || base_score >= 1) {
      refuse("base_score must lie strictly between 0 and 1 for ", name, ", got ", base_score);
    }
    return math::log(base_score / (1 - base_score));
  }
  if (link == Link::kExp) {
    if (base_score <= 0) refuse("base_score must be above 0 for ", name, ", got ", base_score);
    return math::log(base_score);
  }
  return base_score;
}

}  // namespace exactgbm
