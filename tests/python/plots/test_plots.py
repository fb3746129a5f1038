"""What the pictures and the notebook summary show."""

import io
import itertools
import warnings
from xml.etree import ElementTree

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager

import exactgbm as egb
from exactgbm._plots.canvas import _MORE_FONTS, fitted
from samples import PLAIN, frame, frame_booster, matrix, regression

AWKWARD = ["$a^$ & $b$", "<b>\"x\" 'y'</b>", "_\\frac{"]


def drawn_texts(ax):
    """Every text as it is rendered: a formula would come out letter by letter, or fail."""
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    return [its.text or "" for its in ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")]


def named_model(names, depth=3):
    x = np.random.default_rng(0).integers(0, 2, (100, len(names)))
    data = egb.DMatrix(x, x.sum(axis=1), feature_names=names)
    return egb.train({"max_depth": depth}, data, 1), data


def test_importance_has_the_highest_score_on_top():
    booster = frame_booster()
    scores = booster.get_score(importance_type="gain")
    ax = egb.plot_importance(booster, importance_type="gain", max_num_features=2)
    names = sorted(scores, key=scores.get)[-2:]
    assert [its.get_text() for its in ax.get_yticklabels()] == names
    assert [bar.get_width() for bar in ax.patches] == [scores[name] for name in names]
    assert ax.get_ylabel() == "Top 2 of 3 features"


def test_a_tree_shows_each_kind_of_split():
    texts = drawn_texts(egb.plot_tree(frame_booster_in_latin()))
    assert {"note is missing", "town in {Kyoto, a,b}", "no, missing"} <= set(texts)
    assert any(text.startswith("size < ") for text in texts)


def frame_booster_in_latin():
    x, y = frame()
    return egb.train(PLAIN | {"max_depth": 3}, egb.DMatrix(x.replace("東京", "Kyoto"), y), 1)


@pytest.mark.parametrize(
    ("x", "question"),
    [
        ([20180131, 20180132], "x < 20180131.5"),
        ([1e-49, 2e-49], "x < 1.5e-49"),
        (pd.to_datetime(["2024-01-01", "2024-01-02"]), "x\n< 2024-01-01 12:00:00 UTC"),
    ],
)
def test_a_stump_leads_yes_and_no_to_their_leaves(x, question):
    data = egb.DMatrix(pd.DataFrame({"x": x}), [3, 7])
    ax = egb.plot_tree(egb.train(PLAIN | {"base_score": 0}, data, 1))
    heights = {its.get_text(): its.get_position()[1] for its in ax.texts}
    assert (
        heights["3"] == heights["yes, missing"] < heights[question] < heights["7"] == heights["no"]
    )


@pytest.mark.parametrize(("rankdir", "size"), [("LR", None), ("TB", None), ("LR", (6, 4))])
def test_a_trees_boxes_lie_apart_and_inside_the_axes(rankdir, size):
    booster, _ = named_model(["a", "long_" * 30, "W" * 40, "d"], depth=4)
    given = size and plt.subplots(figsize=size)[1]
    ax = egb.plot_tree(booster, given, rankdir=rankdir, with_stats=True)
    assert given in (None, ax)
    ax.figure.draw_without_rendering()
    boxes = [its.get_bbox_patch().get_window_extent() for its in ax.texts if its.get_text()]
    assert len(boxes) == 2 * len(booster.trees_to_dataframe()) - 1
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_large_tree_is_cut_or_refused():
    data = egb.DMatrix(np.arange(1024)[:, None], np.arange(1024))
    booster = egb.train(PLAIN | {"max_depth": 0}, data, 1)
    assert drawn_texts(egb.plot_tree(booster, max_depth=1)).count("… 512 leaves") == 2
    with pytest.raises(ValueError, match="lower max_depth"):
        egb.plot_tree(booster, max_depth=None)


def test_learning_curves_come_from_train_and_cv():
    history, params = {}, {"eval_metric": ["mae", "rmse"]}
    evals = [(matrix(), "a"), (matrix(seed=1), "b")]
    egb.train(params, matrix(), 4, evals, evals_result=history, verbose_eval=False)
    for metric, shown in [(None, "rmse"), ("mae", "mae")]:
        ax = egb.plot_metric(history, metric=metric)
        assert [list(its.get_ydata()) for its in ax.lines] == [history[n][shown] for n in "ab"]
    folds = egb.cv(params, matrix(), 4)
    ax = egb.plot_metric(folds)
    assert list(ax.lines[1].get_ydata()) == list(folds["test-rmse-mean"])
    top = ax.collections[1].get_paths()[0].vertices[:, 1].max()
    assert top == max(folds["test-rmse-mean"] + folds["test-rmse-std"])


def test_a_continued_estimators_best_round_lies_at_its_lowest_score():
    first = egb.XGBRegressor(n_estimators=2).fit(*regression())
    model = egb.XGBRegressor(early_stopping_rounds=3)
    model.fit(*regression(), eval_set=[regression(seed=1)], xgb_model=first, verbose=False)
    curve, mark = egb.plot_metric(model).lines
    assert curve.get_xdata()[curve.get_ydata().argmin()] == mark.get_xdata()[0] >= 2


def test_the_gain_curve_peaks_at_the_split():
    data = egb.DMatrix(np.arange(50)[:, None], np.arange(50) > 30)
    booster = egb.train({}, data, 1)
    root = booster.trees_to_dataframe().iloc[0]
    curve, peak = egb.plot_gain_curve(booster, data, 0, 0, 0).lines
    np.testing.assert_array_equal(curve.get_xydata().T, booster.gain_curve(data, 0, 0, 0))
    assert peak.get_xydata().tolist() == [[30.5, pytest.approx(root["Gain"])]]


def all_pictures(names):
    booster, data = named_model(names)
    yield egb.plot_importance(booster), names
    yield egb.plot_tree(booster), names
    yield egb.plot_metric({name: {names[0]: [2, 1]} for name in names}), names
    yield egb.plot_gain_curve(booster, data, 0, 0, names[0]), names[:1]


def test_names_stay_text():
    for ax, names in all_pictures(AWKWARD):
        texts = drawn_texts(ax)
        assert all(any(name in text for text in texts) for name in names)


def test_japanese_names_have_glyphs():
    if not {font.name for font in font_manager.fontManager.ttflist} & set(_MORE_FONTS):
        pytest.skip("no Japanese font is installed")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        for ax, _ in all_pictures(["最寄り駅", "築年数"]):
            ax.figure.draw_without_rendering()


def test_a_long_name_keeps_both_ends():
    assert fitted("start_of_" + "x" * 500 + "_end", 12) == "start_of_\nxxxx…xxx_end"
    assert fitted("あいうえおかきくけこさしすせそ", 12) == "あいうえおか\nきく…すせそ"
    assert fitted("two\nlines\x00\ud800", 20) == "two lines  "


def test_what_cannot_be_drawn_is_refused():
    booster = frame_booster()
    with pytest.raises(ValueError, match="tree_idx must be an integer from 0 to 1"):
        egb.plot_tree(booster, tree_idx=2)
    with pytest.raises(ValueError, match="no tree has a split"):
        egb.plot_importance(egb.train({}, matrix(), 0))
    with pytest.raises(TypeError, match="evals_result"):
        egb.plot_metric(booster)
    with pytest.raises(ValueError, match="'rmse'"):
        egb.plot_metric({"valid": {"rmse": [1]}}, metric="mse")
    with pytest.raises(TypeError, match="Booster or a fitted estimator"):
        egb.plot_tree("model.json")
    assert not plt.get_fignums()


def test_the_notebook_summary_holds_names_as_text():
    booster, _ = named_model([*AWKWARD, "駅"], depth=4)
    booster.set_attr(best_iteration=0, best_score=0.25)
    table = ElementTree.fromstring(booster._repr_html_())
    cells = dict(["".join(cell.itertext()).strip() for cell in row] for row in table.iter("tr"))
    assert (cells["Best round"], cells["Parameters"]) == ("0, score 0.25", "max_depth=4")
    gains = booster.get_score(importance_type="total_gain")
    assert len(gains) == 4
    assert all(cells[name] == f"{gain / sum(gains.values()):.1%}" for name, gain in gains.items())
    assert repr(booster) == "<Booster: reg:squarederror, 1 round (best: 0), 4 features>"
    assert egb.Booster()._repr_html_() is None
