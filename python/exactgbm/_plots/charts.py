"""Importance, learning curves and gain curves."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._api.booster import model_of
from .._api.dmatrix import DMatrix
from .._api.functions import CustomObjective
from .._api.holder import booster_of, first_round_of
from .._basics.files import FilePath
from .._data.scalars import Kind
from .._inspect.dumps import feature_name
from .._inspect.gain_curve import numeric_feature
from .._inspect.summary import counted
from .._params.domains import Choice, Integer
from .._params.parsing import ParamsLike
from .._params.table import checked
from .canvas import fitted, literal, new_axes, threshold_text

_IMPORTANCE_CAPTIONS = {
    "weight": "Splits",
    "gain": "Mean gain of a split",
    "cover": "Mean cover of a split",
    "total_gain": "Total gain",
    "total_cover": "Total cover",
}
_CV_COLUMN = re.compile(r"(train|test)-(.+)-mean")
_MARK = {"color": "0.4", "linestyle": "--", "linewidth": 1}


def plot_importance(
    booster: Any,
    ax: Any = None,
    *,
    importance_type: str = "weight",
    max_num_features: int | None = 40,
    title: str | None = "Feature importance",
    xlabel: str | None = None,
    ylabel: str | None = None,
    height: float = 0.6,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    fmap: FilePath = "",
    grid: bool = True,
    show_values: bool = True,
    values_format: str | None = None,
    **bar_options: Any,
) -> Any:
    """Draw a bar for each of the most important features, and return the `Axes`.

    Args:
        booster: A booster, a fitted estimator, or a dict of scores by name.
        ax: Where to draw; by default a new figure with room for the bars.
        importance_type: As for `Booster.get_score`.
        max_num_features: How many bars at most; None for all. The axis says if some are left out.
        values_format: For the number beside each bar, such as "{v:.2f}".
        bar_options: For `Axes.barh`. The other arguments are XGBoost's.
    """
    if isinstance(booster, Mapping):
        scores, measure = dict(booster), "Importance"
    else:
        scores = booster_of(booster).get_score(fmap, importance_type)
        measure = _IMPORTANCE_CAPTIONS[importance_type]
    if not scores:
        raise ValueError("there is no importance to plot: no tree has a split")
    if max_num_features is not None:
        max_num_features = checked("max_num_features", max_num_features, Integer(1))
    names = sorted(scores, key=lambda name: -scores[name])[:max_num_features][::-1]
    values, captions = [scores[name] for name in names], [fitted(name, 36) for name in names]

    if ax is None:
        pitch = 0.42 if any("\n" in caption for caption in captions) else 0.26
        ax = new_axes("plot_importance", (8, min(1.4 + pitch * len(names), 100)))
    bars = ax.barh(range(len(names)), values, height=height, **bar_options)
    ax.set_yticks(range(len(names)), captions, **literal())
    if show_values:
        texts = [values_format.format(v=v) if values_format else _short(v) for v in values]
        ax.bar_label(bars, texts, padding=3, **literal())
    ax.margins(x=0.15)
    ax.set_xlim(xlim)
    ax.set_ylim(ylim or (-0.7, len(names) - 0.3))
    if ylabel is None and len(names) < len(scores):
        ylabel = f"Top {len(names):,} of {len(scores):,} features"
    ax.set_title(title or "", **literal())
    ax.set_xlabel(measure if xlabel is None else xlabel, **literal())
    ax.set_ylabel(ylabel or "", **literal())
    if grid:
        _add_grid(ax, "x")
    return ax


def _short(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.3g}"


def _add_grid(ax: Any, axis: str = "both") -> None:
    ax.set_axisbelow(True)
    ax.grid(True, axis=axis, alpha=0.3)


def _add_legend(ax: Any, lines: list[Any], names: list[str]) -> None:
    # matplotlib would hide a name that starts with an underscore, so the names come afterwards.
    legend = ax.legend(lines, ["?"] * len(lines))
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=fitted(name, 40), **literal())


class _Curve(NamedTuple):
    scores: NDArray[np.float64]
    spread: NDArray[np.float64] | None = None


def plot_metric(history: Any, ax: Any = None, *, metric: str | None = None) -> Any:
    """Draw a learning curve for each evaluation set, and return the `Axes`.

    Args:
        history: The `evals_result` of `train`; the result of `cv`, drawn with a band of one
            standard deviation; or a fitted estimator, whose best round is marked.
        ax: Where to draw; by default a new figure.
        metric: Its name; by default the last one, which early stopping watches.
    """
    curves = _curves(history.evals_result() if hasattr(history, "evals_result") else history)
    metric = list(curves)[-1] if metric is None else checked("metric", metric, Choice(*curves))
    ax = new_axes("plot_metric") if ax is None else ax
    lines, names = [], list(curves[metric])
    first = first_round_of(history)
    for scores, spread in curves[metric].values():
        rounds = first + np.arange(len(scores))
        lines += ax.plot(rounds, scores, marker="." if len(scores) < 20 else None)
        if spread is not None:
            band = {"color": lines[-1].get_color(), "alpha": 0.2, "linewidth": 0}
            ax.fill_between(rounds, scores - spread, scores + spread, **band)
    if hasattr(history, "best_iteration"):
        lines.append(ax.axvline(history.best_iteration, **_MARK))
        names.append(f"best round: {history.best_iteration}")
    ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("Round")
    ax.set_ylabel(fitted(metric, 50), **literal())
    _add_legend(ax, lines, names)
    _add_grid(ax)
    return ax


def _curves(history: Any) -> dict[str, dict[str, _Curve]]:
    """Return the curves by metric, then by evaluation set."""
    if not hasattr(history, "items"):
        raise TypeError(
            "plot_metric takes the dict that train fills as evals_result=, the result of cv, or a "
            f"fitted estimator, not a {type(history).__name__}"
        )
    curves: dict[str, dict[str, _Curve]] = {}
    for name, entry in history.items():
        if isinstance(entry, Mapping):
            for metric, scores in entry.items():
                curves.setdefault(metric, {})[name] = _Curve(np.asarray(scores, np.float64))
        elif column := _CV_COLUMN.fullmatch(str(name)):
            data, metric = column.groups()
            spread = np.asarray(history[f"{data}-{metric}-std"], np.float64)
            curves.setdefault(metric, {})[data] = _Curve(np.asarray(entry, np.float64), spread)
    if not curves:
        raise ValueError("there are no scores to plot: train with evals=")
    return curves


def plot_gain_curve(
    booster: Any,
    dtrain: DMatrix,
    tree: int,
    node: int,
    feature: str | int,
    ax: Any = None,
    *,
    obj: CustomObjective | None = None,
    params: ParamsLike | None = None,
) -> Any:
    """Draw `Booster.gain_curve`, mark its highest point, and return the `Axes`.

    `booster` may also be a fitted estimator. Gaps are thresholds that a constraint rules out.
    """
    booster = booster_of(booster)
    thresholds, gains = booster.gain_curve(dtrain, tree, node, feature, obj=obj, params=params)
    schema = model_of(booster).schema
    position = numeric_feature(schema, feature)
    kind = schema.type_of(position).kind

    ax = new_axes("plot_gain_curve") if ax is None else ax
    finite = np.isfinite(thresholds)
    places = thresholds = thresholds[finite]
    gains = gains[finite]
    if kind is Kind.DATETIME:
        places = (places * 1e6).astype("datetime64[us]")
    lines = ax.plot(places, gains, marker="." if len(places) < 100 else None)
    legend = [counted(len(places), "threshold")]
    if not np.isnan(gains).all():
        best = len(places) - 1 - np.nanargmax(gains[::-1])  # the highest of a tie
        lines += ax.plot(places[best], gains[best], "o", color="C3")
        legend.append(f"best: {threshold_text(thresholds[best], kind)}")
    if kind is Kind.DATETIME:
        from matplotlib.dates import ConciseDateFormatter

        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set_title(f"Tree {tree}, node {node}")
    unit = " (seconds)" if kind is Kind.DURATION else ""
    ax.set_xlabel(fitted(feature_name(schema.names, position), 60) + unit, **literal())
    ax.set_ylabel("Gain")
    _add_legend(ax, lines, legend)
    _add_grid(ax)
    return ax
