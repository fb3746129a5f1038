"""`explain` against the shap library's plots."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shap
from scipy import sparse

import exactgbm as egb
from samples import frame, frame_booster, regression


def classifier():
    x, y = frame()
    labels = np.asarray(pd.qcut(y, 3, labels=["low", "mid", "high"]))
    return egb.ExactGBMClassifier(n_estimators=3).fit(x, labels)


def tick_labels():
    plt.gcf().draw_without_rendering()
    axes = plt.gcf().axes
    return {its.get_text() for ax in axes for its in ax.get_xticklabels() + ax.get_yticklabels()}


@pytest.mark.parametrize("rows", [1, 3, 50])  # shap guesses the axes from their lengths
def test_classes_are_the_last_axis_and_go_by_their_labels(rows):
    model, x = classifier(), frame()[0][:rows]
    explanation = egb.explain(model, x[["note", "size", "town"]])
    margins = model.predict(x, output_margin=True)
    np.testing.assert_allclose(explanation.values.sum(axis=1) + explanation.base_values, margins)
    assert list(explanation.output_names) == ["high", "low", "mid"]
    contributions = model.get_booster().predict(x, pred_contribs=True)
    np.testing.assert_array_equal(explanation[:, "town", "low"].values, contributions[:, 1, 1])
    assert explanation[0, :, "mid"].base_values == contributions[0, 2, -1]
    assert explanation[0, :, "mid"].display_data[1] == x["town"][0]


def test_sparse_input_base_margins_and_ranges_are_those_of_predict():
    x, y = regression()
    x = np.nan_to_num(x)
    data = egb.DMatrix(sparse.csr_array(x), y, base_margin=y / 2)
    booster = egb.train({}, data, 4)
    explanation = egb.explain(booster, data, iteration_range=(0, 2))
    total = explanation.values.sum(axis=1) + explanation.base_values
    np.testing.assert_allclose(total, booster.predict(data, iteration_range=(0, 2)))
    np.testing.assert_array_equal(explanation.data, x)
    assert explanation.feature_names == ["f0", "f1", "f2", "f3"]


def test_the_data_is_a_copy():
    x, y = regression()
    explanation = egb.explain(egb.train({}, egb.DMatrix(x, y), 1), x)
    assert not np.shares_memory(explanation.data, x)


@pytest.mark.parametrize(
    ("draw", "label"),
    [
        (lambda its: shap.plots.bar(its, show=False), "town"),
        (lambda its: shap.plots.beeswarm(its, show=False), "town"),
        (lambda its: shap.plots.heatmap(its, show=False), "town"),
        (lambda its: shap.plots.waterfall(its[0], show=False), "Oslo = town"),
        (lambda its: shap.plots.scatter(its[:, "town"], show=False), "(missing or unseen)"),
        (lambda its: shap.plots.scatter(its[:, "size"], its[:, "town"], show=False), "Köln"),
    ],
    ids=["bar", "beeswarm", "heatmap", "waterfall", "scatter", "coloured scatter"],
)
def test_shap_draws_one_class_with_the_names_of_categories(draw, label):
    x = frame()[0][:20].assign(town=["Oslo", "Köln", None, "Bern"] * 5)
    draw(egb.explain(classifier(), x)[:, :, "high"])
    assert label in tick_labels()


def test_the_force_plot_names_the_category():
    explanation = egb.explain(frame_booster(), frame()[0][:1].assign(town="Oslo"))
    assert '"Oslo"' in shap.plots.force(explanation[0]).html()


def test_dollar_signs_stay_text_in_shaps_plots():
    x = pd.DataFrame({"$_^$": ["$$", "$10-$20"] * 30, "in $": ["$", "$$$", "$"] * 20})
    explanation = egb.explain(egb.train({}, egb.DMatrix(x, np.arange(60) % 6), 2), x)
    shap.plots.waterfall(explanation[0], show=False)
    assert {r"\$\$ = \$_^\$", r"\$ = in $"} <= tick_labels()
