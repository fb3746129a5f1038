"""Every parameter's name, aliases, default, range and help.

Validation and docs/parameters.md both come from this table.
"""

import reprlib
from dataclasses import dataclass
from enum import Enum
from typing import Any

from .. import _core
from .._basics.limits import MAX_OUTPUTS, MAX_PARALLEL_TREES, MAX_ROWS, MAX_THREADS
from .domains import (
    Choice,
    Directions,
    Domain,
    Flag,
    Groups,
    Integer,
    Metrics,
    Real,
    Reals,
    Weights,
)
from .objectives import OBJECTIVES, objectives_that_read


class Scope(Enum):
    """What a parameter acts on. Only those of the objective and the trees enter a model file."""

    TASK = "The task"
    TREE = "Trees"
    OBJECTIVE = "Objectives"
    RUN = "The run"
    ACCEPTED = "Accepted for XGBoost's sake"


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Any
    domain: Domain
    help: str
    aliases: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()  # those that read it
    since: int = 1  # the version of the model format that first holds it

    @property
    def objectives(self) -> list[str]:
        """The objectives that read it, if it is not for all."""
        return objectives_that_read(self.name)

    def convert(self, value: Any, spelling: str | None = None) -> Any:
        return checked(spelling or self.name, value, self.domain)


def checked(name: str, value: Any, domain: Domain) -> Any:
    """Return `value` in its plain form, or raise an error that names the parameter."""
    try:
        return domain.convert(value)
    except (TypeError, ValueError, OverflowError) as error:
        failure = TypeError if isinstance(error, TypeError) else ValueError
        message = f"{name} must be {domain.describe()}; got {reprlib.repr(value)}. {error}"
        raise failure(message.rstrip()) from None


_SHARE = Real(0, 1, above=True)
_POSITIVE = Real(0, above=True)

# fmt: off
TABLE: dict[Scope, tuple[Parameter, ...]] = {
    Scope.TASK: (
        Parameter("objective", "reg:squarederror", Choice(*sorted(OBJECTIVES)),
                  "The loss to minimise, l in (3). With `obj=`, it only sets the transform and the "
                  "default metric. If `num_class` is above 1, the default is `multi:softmax`."),
        Parameter("base_score", None, Reals(Real()),
                  "The prediction before the first tree, one for all outputs or one each. By "
                  "default it is fitted to the labels, or is 0.5 with `obj=`. With a "
                  "`base_margin` in training, the default is a margin of 0."),
        Parameter("num_target", None, Integer(1, MAX_OUTPUTS),
                  "The number of label columns. If given, the labels must have as many."),
    ),
    Scope.TREE: (
        Parameter("eta", 0.3, Real(0),
                  "The learning rate: a leaf stores this times its best weight (10).",
                  ("learning_rate",)),
        Parameter("gamma", 0.0, Real(0),
                  "How far a split must lower the loss to be made, γ in (12). XGBoost's `gamma` is "
                  "twice this."),
        Parameter("min_split_loss", 0.0, Real(0),
                  "γ on XGBoost's scale, that is 2γ. Give this or `gamma`, not both."),
        Parameter("post_prune", False, Flag(),
                  "Grow as if γ were 0, then prune from the bottom up, as XGBoost's exact method "
                  "does. A weak split then survives above a strong one."),
        Parameter("lambda", 1.0, Real(0),
                  "The λ of (3): the L2 penalty on leaf weights.", ("reg_lambda",)),
        Parameter("alpha", 0.0, Real(0), "The L1 penalty on leaf weights.", ("reg_alpha",)),
        Parameter("max_delta_step", 0.0, Real(0),
                  "The largest size of a leaf weight, before `eta`; 0 for no limit. For "
                  "`count:poisson` the default is 0.7."),
        Parameter("min_child_weight", 1.0, Real(0),
                  "The least H, the sum of weighted second derivatives, in each child of a split. "
                  "For squared error without weights, that is the least number of rows."),
        Parameter("min_child_rows", 0, Integer(0, MAX_ROWS),
                  "The least number of sampled rows in each child of a split, whatever their "
                  "weights; see [its limit](method.md#counting-rows).", since=2),
        Parameter("min_category_rows", 300.0, Real(0),
                  "A category that weighs less than this many of a node's average rows goes with "
                  "the missing values there, unless its gradients stand out beyond chance. In a "
                  "node with L categories, 2L rows always suffice. It guards against overfitting; "
                  "0 turns it off."),
        Parameter("max_depth", 6, Integer(0), "The greatest depth of a leaf; 0 for no limit."),
        Parameter("max_leaves", 0, Integer(0), "The most leaves in a tree; 0 for no limit."),
        Parameter("grow_policy", "depthwise", Choice("depthwise", "lossguide"),
                  "Which leaves split first under `max_leaves`: the shallowest, or the one that "
                  "gains most."),
        Parameter("num_parallel_tree", 1, Integer(1, MAX_PARALLEL_TREES),
                  "Trees for each output in a round. They share its gradients and are averaged."),
        Parameter("subsample", 1.0, _SHARE, "The chance that a row takes part in a tree."),
        Parameter("sampling_method", "uniform", Choice("uniform", "gradient_based"),
                  "With `gradient_based`, `subsample` is the mean chance: [rows with larger "
                  "gradients](method.md#sampling-by-gradient) are drawn more often, and count "
                  "for less.", since=2),
        Parameter("colsample_bytree", 1.0, _SHARE, "The share of features that a tree may use."),
        Parameter("colsample_bylevel", 1.0, _SHARE,
                  "The share of the tree's features that may be used at each depth."),
        Parameter("colsample_bynode", 1.0, _SHARE,
                  "The share of the depth's features that each node may use."),
        Parameter("feature_weights", [], Weights(),
                  "A feature's chance in those three samplings is in proportion to its weight. "
                  "The `feature_weights` of the `DMatrix` take precedence.", since=2),
        Parameter("seed", 0, Integer(-(2**63), 2**64 - 1),
                  "The seed for sampling rows, features and ranking pairs.", ("random_state",)),
        Parameter("monotone_constraints", [], Directions(),
                  "1: the margin never falls as the feature rises; -1: it never rises. Features "
                  "left out are free. A categorical feature must be "
                  "[ordered](data.md#ordered-categories)."),
        Parameter("interaction_constraints", [], Groups(),
                  "Different features may lie on one path only if a group holds them all."),
    ),
    Scope.OBJECTIVE: (
        Parameter("num_class", 0, Integer(0, MAX_OUTPUTS),
                  "The number of classes. Labels run from 0 to `num_class` − 1."),
        Parameter("scale_pos_weight", 1.0, Real(0),
                  "Multiplies the weight of rows whose label is 1."),
        Parameter("huber_slope", 1.0, _POSITIVE,
                  "The residual at which the loss turns from square to linear.",
                  metrics=("mphe",)),
        Parameter("quantile_alpha", None, Reals(Real(0, 1)),
                  "The quantiles to predict, one output each.",
                  metrics=("quantile",)),
        Parameter("expectile_alpha", None, Reals(Real(0, 1)),
                  "The expectiles to predict, in ascending order, one output each.",
                  metrics=("expectile",), since=2),
        Parameter("tweedie_variance_power", 1.5, Real(1, 2, below=True),
                  "Near 1 the loss is Poisson's, and near 2 the gamma distribution's.",
                  metrics=("tweedie-nloglik",)),
        Parameter("aft_loss_distribution", "normal", Choice("normal", "logistic", "extreme"),
                  "The distribution of the noise in the logarithm of time.",
                  metrics=("aft-nloglik",)),
        Parameter("aft_loss_distribution_scale", 1.0, _POSITIVE, "The scale of that noise.",
                  metrics=("aft-nloglik",)),
        Parameter("lambdarank_num_pair_per_sample", 32, Integer(1),
                  "Each of a query's top k rows is paired with every later one; this is k. "
                  "Under `mean` it is the number of partners of a row, and the default is 1."),
        Parameter("lambdarank_pair_method", "topk", Choice("topk", "mean"),
                  "Pair the top rows with all others, or each row with random ones.", since=2),
        Parameter("lambdarank_normalization", True, Flag(),
                  "Damp queries with many misplaced pairs or, under `mean`, divide by the number "
                  "of partners.", since=2),
        Parameter("lambdarank_score_normalization", True, Flag(),
                  "Divide a pair's weight by the gap between its margins.", since=2),
        Parameter("lambdarank_unbiased", False, Flag(),
                  "The labels are clicks, and the rows are in the order in which they were shown. "
                  "Estimate the bias of each position, and remove it.", since=2),
        Parameter("lambdarank_bias_norm", 1.0, Real(0),
                  "The higher this is, the closer those estimates stay to 1.", since=2),
        Parameter("ndcg_exp_gain", True, Flag(),
                  "The gain of a label y is 2^y − 1. Otherwise it is y, which may then be any "
                  "number from 0.", metrics=("ndcg",), since=2),
    ),
    Scope.RUN: (
        Parameter("eval_metric", None, Metrics(*_core.metric_names()),
                  "What to measure on `evals`; by default the objective's own metric. Early "
                  "stopping watches the last."),
        Parameter("disable_default_eval_metric", False, Flag(),
                  "Measure nothing but `eval_metric` and `custom_metric`."),
        Parameter("nthread", 0, Integer(-1, MAX_THREADS),
                  "Threads for training and prediction; 0 or -1 for the default.", ("n_jobs",)),
        Parameter("split_search", "bounded", Choice("bounded", "enumerate"),
                  "`enumerate` computes (12) at every threshold. `bounded` skips those that "
                  "cannot win, and builds the same trees."),
        Parameter("unseen_categories", "warn", Choice("warn", "error", "ignore"),
                  "What prediction and `evals` do about [categories that training never saw]"
                  "(data.md#unseen-categories). Unless it is an error, they count as missing."),
        Parameter("process_type", "default", Choice("default", "update"),
                  "With `update`, `train` [refreshes the trees](objectives.md#refreshing-a-model) "
                  "of `xgb_model` instead of adding any."),
        Parameter("updater", None, Choice("refresh", "prune", "refresh,prune"),
                  "The steps of an update, by default `refresh`. `prune` removes the splits that "
                  "no longer pay."),
        Parameter("refresh_leaf", True, Flag(),
                  "Whether a refresh changes the leaves, or only the covers and gains."),
    ),
    Scope.ACCEPTED: (
        Parameter("tree_method", "auto", Choice("auto", "exact", "approx", "hist"),
                  "Splits are always exact."),
        Parameter("max_bin", None, Integer(2), "Every threshold is a candidate."),
        Parameter("enable_categorical", True, Flag(), "Categories are always supported."),
        Parameter("validate_parameters", True, Flag(), "Parameters are always validated."),
        Parameter("verbosity", 1, Integer(0, 3),
                  "0 silences the warning about parameters without effect."),
        Parameter("device", "cpu", Choice("cpu"),
                  "A GPU, such as `cuda`, gets a warning, and the CPU does the work."),
        Parameter("booster", "gbtree", Choice("gbtree"), "There is no dart or linear booster."),
        Parameter("multi_strategy", "one_output_per_tree", Choice("one_output_per_tree"),
                  "There are no vector leaves."),
    ),
}
# fmt: on

BY_SPELLING: dict[str, Parameter] = {
    spelling: parameter
    for parameters in TABLE.values()
    for parameter in parameters
    for spelling in (parameter.name, *parameter.aliases)
}
