import json
import warnings
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import treelite
import xgboost as xgb
from scipy import sparse

import exactgbm as egb
from exported_models import (
    LABELS,
    RECIPES,
    X,
    around_thresholds,
    column,
    fitted,
    many_categories,
    trained,
)
from xgboost_models import VERSION

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:this file needs XGBoost")

FLOAT32_MAX = float(np.finfo(np.float32).max)


def exported(booster, format="xgboost"):
    return xgb.Booster({"nthread": 1}, model_file=booster.save_raw(format))


def with_warning(booster, message, format="xgboost"):
    with pytest.warns(UserWarning, match=message):
        return exported(booster, format)


def treelite_margins(content, x):
    model = treelite.frontend.from_xgboost_json(content.decode())
    return treelite.gtil.predict(model, x, nthread=1, pred_margin=True).squeeze()


def assert_close(theirs, ours):
    np.testing.assert_allclose(theirs, ours, rtol=2e-6, atol=2e-6)


@pytest.mark.parametrize("name", RECIPES)
def test_xgboost_treelite_and_our_loader_predict_the_same(name):
    ours = trained(name)
    x = np.concatenate([X, around_thresholds(ours, np.float32)])
    margins = ours.predict(x, output_margin=True)
    is_unsorted = name == "quantiles"  # their alphas do not ascend
    with pytest.warns(match="will not sort") if is_unsorted else nullcontext():
        content, theirs = ours.save_raw("xgboost"), exported(ours)
    expected = margins if is_unsorted else ours.predict(x)
    json.loads(content, parse_constant=pytest.fail)
    assert_close(theirs.predict(xgb.DMatrix(x)), expected)
    assert_close(theirs.predict(xgb.DMatrix(x), output_margin=True), margins)
    assert_close(treelite_margins(content, x), margins)
    assert_close(egb.Booster(model_file=content).predict(x), expected)
    leaves = theirs.predict(xgb.DMatrix(x), pred_leaf=True)
    np.testing.assert_array_equal(leaves, ours.predict(x, pred_leaf=True))


def test_shap_explains_the_export_as_we_explain_the_model():
    shap = pytest.importorskip("shap", "0.50")  # the first that reads any model of XGBoost 3.1

    for name in ("reg:squarederror", "binary:logistic", "count:poisson", "multi:softprob"):
        ours = trained(name)
        explainer, expected = (
            shap.TreeExplainer(exported(ours)),
            ours.predict(X, pred_contribs=True),
        )
        assert_close(explainer.shap_values(X), np.moveaxis(expected[..., :-1], -1, 1))
        assert_close(np.squeeze(explainer.expected_value), expected[0, ..., -1])
    ours = trained("reg:squarederror")  # with background rows, shap walks the trees itself
    explanation = shap.TreeExplainer(exported(ours), X[:20])(X)
    assert_close(explanation.values.sum(axis=1) + explanation.base_values, ours.predict(X))


def test_several_intercepts_are_named_since_earlier_releases_ignore_them():
    with_warning(trained("targets"), "needs XGBoost 3.1 or later")
    content = fitted(X, LABELS["pair"], params={"base_score": 2}).save_raw("xgboost")
    assert json.loads(content)["learner"]["learner_model_param"]["base_score"] == "2.0"


def test_a_base_margin_replaces_the_intercepts_there_too():
    ours, margins = trained("multi:softprob"), np.random.default_rng(0).normal(size=(len(X), 3))
    found = exported(ours).predict(xgb.DMatrix(X, base_margin=margins))
    assert_close(found, ours.predict(egb.DMatrix(X, base_margin=margins)))


def test_only_the_rounds_up_to_the_best_are_written(tmp_path):
    ours = trained("parallel", rounds=5)
    ours.best_iteration = 1
    ours.save_model(tmp_path / "model.json", format="xgboost")
    theirs = xgb.Booster(model_file=tmp_path / "model.json")
    assert theirs.num_boosted_rounds() == 2
    assert_close(theirs.inplace_predict(X), ours.predict(X))
    assert_close(theirs[1:].inplace_predict(X), ours.predict(X, iteration_range=(1, 2)))


@pytest.mark.parametrize("rounds", [0, 2])
def test_a_model_without_splits(rounds):
    assert_close(exported(fitted(column(1, 1), [2, 4], rounds)).inplace_predict(column(0)), [3])


def test_gains_are_written_on_the_scale_of_xgboost():
    x, y = column(0, 1), [0, 4]
    params = {"lambda": 1, "base_score": 0, "min_split_loss": 1, "min_child_weight": 0}
    own = xgb.train(params | {"tree_method": "exact"}, xgb.DMatrix(x, y), 1)
    gains = exported(fitted(x, y, params=params)).get_score(importance_type="gain")
    assert gains == pytest.approx(own.get_score(importance_type="gain"))


@pytest.mark.parametrize(
    ("train", "ask"),
    [
        ([1, np.nan], [-np.inf, -FLOAT32_MAX, 1, FLOAT32_MAX, np.inf, np.nan]),
        ([1, np.inf], [1, FLOAT32_MAX, np.inf]),
        ([-np.inf, 1], [-np.inf, -FLOAT32_MAX, 1]),
        ([-1e300, 1], [-np.inf, -FLOAT32_MAX, 1]),
        ([1, 1e300], [1, FLOAT32_MAX, np.inf]),
        ([1, 1 + 2**-23], [1, 1 + 2**-23]),
        ([0, 2**-149], [-0.0, 0, 2**-149]),
    ],
)
def test_presence_and_extreme_thresholds_are_exact_for_float32(train, ask):
    ours, x = fitted(column(*train), [0, 1]), column(*ask).astype(np.float32)
    expected = ours.predict(x)
    assert set(expected) == {0, 1}
    np.testing.assert_array_equal(exported(ours).inplace_predict(x), expected)
    np.testing.assert_array_equal(treelite_margins(ours.save_raw("xgboost"), x), expected)


@pytest.mark.parametrize("values", [(20180131, 20180132), (1e-49, 2e-49), (1e39, 1e40)])
def test_merged_training_values_are_named_also_after_reloading(values):
    booster = fitted(column(*values), [1, 0], feature_names=["day"])
    for same in (booster, egb.Booster(model_file=booster.save_raw())[:1]):
        with_warning(same, "merges training values of column 'day'")


def test_the_warning_comes_exactly_when_a_training_row_changes_its_leaf():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(40):
        x = rng.choice([1, 2, -4]) + rng.integers(-12, 12, (5, 2)) * 2.0**-24
        x[0, 1] = np.nan
        ours = fitted(x, rng.normal(size=5), params={"max_depth": 2})
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            leaves = exported(ours).predict(xgb.DMatrix(x), pred_leaf=True).ravel()
        moved = bool((leaves != ours.predict(x, pred_leaf=True).ravel()).any())
        assert bool(caught) == moved
        outcomes.add(moved)
    assert outcomes == {False, True}


def test_the_record_of_merged_values_ignores_order_and_storage():
    x, y = column(0, 5, 20180131, 20180132), np.array([0, 1, 5, 9])
    content = fitted(x, y).save_raw()
    assert b"needs_float64" in content
    for same, labels in ((x[::-1], y[::-1]), (x.astype(np.int64), y), (sparse.csr_matrix(x), y)):
        assert fitted(same, labels).save_raw() == content
    assert b"needs_float64" not in fitted(x.astype(np.float32), y).save_raw()


def test_margins_that_float32_cannot_hold_are_named():
    with pytest.raises(ValueError, match="overflow float32"):
        exported(fitted(column(0, 1), [0, 1e39]))
    for labels in ([1e9, 1e9 + 1], [0, 1e-49]):
        with_warning(fitted(column(0, 1), labels), "float32 margins move in steps")
    rare = fitted(column(0, 1), [0, 1], params={"objective": "binary:logistic", "base_score": 1e-9})
    with_warning(rare, "cannot hold the intercept -20.7")


def test_a_parameter_that_float32_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="float32, scale_pos_weight must be a finite number"):
        exported(fitted(column(0, 1), [2, 3], params={"scale_pos_weight": 1e39}))


def test_a_missing_marker_is_named():
    ours = fitted(column(-999, 1, 2), [5, 0, 5], missing=-999)
    theirs = with_warning(ours, "missing=-999")
    assert_close(theirs.predict(xgb.DMatrix(column(-999, 1, 2), missing=-999)), [5, 0, 5])


def test_absent_zeros_are_named_if_they_would_go_another_way():
    x = sparse.csr_matrix(column(0, 1, 2, 3))
    theirs = with_warning(fitted(x, [5, 0, 0, 0]), "absent entries were zeros")
    assert_close(theirs.predict(xgb.DMatrix(x)), [0, 0, 0, 0])
    assert_close(exported(fitted(x, [0, 0, 0, 5])).predict(xgb.DMatrix(x)), [0, 0, 0, 5])


def test_datetimes_are_named():
    frame = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2021-01-01"])})
    theirs = with_warning(fitted(frame, [0, 1]), "column 'day' in seconds since 1970")
    assert_close(theirs.inplace_predict(pd.DataFrame({"day": [1577836800, 1609459200]})), [0, 1])


def test_categories_are_found_by_name_in_any_order():
    towns = [f"{'東京ü' if VERSION >= (3, 4) else 'town'}{number}" for number in range(70)]
    frame, y = many_categories(towns)
    ours = fitted(frame, y, 3)
    with pytest.warns(UserWarning, match="'town', column 'size' by name"):
        content = ours.save_raw("xgboost")
    data = xgb.DMatrix(frame, enable_categorical=True)
    assert_close(xgb.Booster(model_file=content).predict(data), ours.predict(frame))
    assert_close(egb.Booster(model_file=content).predict(frame), ours.predict(frame))


def test_without_names_treelite_takes_the_codes():
    frame, y = many_categories([f"town{number}" for number in range(70)])
    ours, codes = fitted(frame, y, 3), frame.copy()
    for entry in json.loads(ours.save_raw())["schema"]["types"]:
        name = frame.columns[entry["feature"]]
        codes[name] = frame[name].cat.set_categories(entry["levels"]).cat.codes.replace(-1, np.nan)
    with pytest.warns(UserWarning, match="no names for the categories"):
        content = ours.save_raw("xgboost-codes")
    assert_close(treelite_margins(content, codes.to_numpy(np.float32)), ours.predict(frame))


def test_the_categories_of_an_array_keep_their_numbers():
    ours = fitted(column(3, 40, 7, 100, np.nan), [0, 5, 1, 9, 2], feature_types=["c"])
    x = column(3, 40, 7, 100, np.nan, 0, 1, 2, 1000, -1)
    assert_close(exported(ours).inplace_predict(x), ours.predict(x))
    assert_close(treelite_margins(ours.save_raw("xgboost"), x), ours.predict(x))


def test_categories_that_xgboost_cannot_name_are_refused():
    with pytest.raises(ValueError, match="cannot name the categories of column 'dose'"):
        exported(fitted(pd.DataFrame({"dose": pd.Categorical([0.5, 1.5])}), [0, 1]))


def test_names_and_attributes_survive_or_are_named():
    ours = fitted(X, LABELS["real"], feature_names=["東京", 'a"b', "c\\d", "e\tf"])
    ours.set_attr(owner="Zoë")
    theirs = exported(ours)
    assert (theirs.feature_names, theirs.attr("owner")) == (ours.feature_names, "Zoë")
    for name in ("age<30", "bell\a", "\udc80"):
        ours.feature_names = [name, "b", "c", "d"]
        assert with_warning(ours, "columns go by position").feature_names is None
    ours.feature_names = None
    ours.set_attr(note="\f")
    assert with_warning(ours, "attribute 'note'").attributes() == {"owner": "Zoë"}
