"""The estimators against `train`, and the parts of XGBoost's interface that they keep."""

import functools
import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score
from sklearn.utils.class_weight import compute_sample_weight

import exactgbm as egb
from exactgbm._api.booster import state_of
from exactgbm._params.table import BY_SPELLING, TABLE, Scope
from samples import PLAIN, classes, frame, regression

KINDS = (egb.ExactGBMRegressor, egb.ExactGBMClassifier, egb.ExactGBMRanker)
Regressor, Classifier, Ranker = (functools.partial(kind, n_estimators=5) for kind in KINDS)


def trees(model):
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    return booster.get_dump(with_stats=True)


def test_the_constructors_follow_the_parameter_table():
    own = {"n_estimators", "early_stopping_rounds", "callbacks", "missing", "feature_types"}
    own |= {"importance_type", "class_weight", "validation_fraction"}
    # fit reads the first two from y, and has no way to take the intervals of survival:aft.
    absent = {"num_class", "num_target", "aft_loss_distribution", "aft_loss_distribution_scale"}
    shared = {p.name for scope in (Scope.TREE, Scope.RUN) for p in TABLE[scope]}
    covered = set()
    for kind in KINDS:
        explicit = inspect.signature(kind).parameters
        assert all(its.kind is its.KEYWORD_ONLY for its in explicit.values())
        names = [BY_SPELLING[spelling].name for spelling in explicit.keys() - own]
        assert len(set(names)) == len(names) and shared <= set(names)
        assert all(explicit[spelling].default is None for spelling in explicit.keys() - own)
        covered.update(names)
    assert covered == {p.name for p in BY_SPELLING.values()} - absent


def test_xgboosts_names_are_the_same_classes():
    from exactgbm.sklearn import XGBClassifier

    assert (egb.XGBRegressor, XGBClassifier, egb.XGBRanker) == KINDS
    assert "XGBRegressor" in dir(egb) and not hasattr(egb, "XGBLinear")


def test_a_regressor_grows_the_trees_of_train_from_a_frame_with_strings():
    x, y = frame()
    weights = np.arange(len(y)) % 3
    params = {"max_depth": 3, "learning_rate": 0.5, "subsample": 0.8, "random_state": 4}
    model = Regressor(**params).fit(x, y, weights)
    booster = egb.train(params, egb.DMatrix(x, y, weight=weights), 5)
    assert model.get_booster().save_raw() == booster.save_raw()
    np.testing.assert_array_equal(model.predict(x[["note", "town", "size"]]), booster.predict(x))
    np.testing.assert_array_equal(model.apply(x), booster.predict(x, pred_leaf=True))
    assert list(model.feature_names_in_) == ["size", "town", "note"]
    with pytest.raises(ValueError, match="'town'"):
        model.predict(x[["size", "note"]])


def test_input_is_neither_rounded_nor_unmasked():
    x = np.ma.array([[20180131], [20180132], [20180131]], mask=[[0], [0], [1]])
    model = Regressor(n_estimators=1, **PLAIN).fit(x, [0, 3, 6])
    assert model.predict(x).tolist() == [0, 3, 6]
    assert model.predict([]).shape == (0,)


def test_the_names_of_train_survive_clone_and_set_params():
    x, y = regression()
    model = clone(Regressor(**{"lambda": 7, "eta": 0.1})).set_params(alpha=2, max_depth=2)
    expected = Regressor(reg_lambda=7, learning_rate=0.1, reg_alpha=2, max_depth=2)
    assert trees(clone(model).fit(x, y)) == trees(expected.fit(x, y))
    assert trees(egb.train(model.get_xgb_params(), egb.DMatrix(x, y), 5)) == trees(expected)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"max_dept": 3}, "'max_dept'.*'max_depth'"),
        ({"n_estimator": 3}, "'n_estimator'.*'n_estimators'"),
        ({"n_estimators": -1}, "n_estimators must be"),
        ({"rate_drop": 0.5}, "not supported"),
        ({"eta": 0.1, "learning_rate": 0.2}, "same parameter"),
        ({"gamma": 1, "min_split_loss": 2}, "not both"),
        ({"importance_type": "split"}, "importance_type must be"),
        ({"early_stopping_rounds": 3}, "needs eval_set"),
    ],
)
def test_fit_names_a_bad_parameter(params, message):
    with pytest.raises(ValueError, match=message):
        Regressor(**params).fit(*regression())


def test_set_params_names_the_nearest_parameter_and_reaches_the_booster():
    model = Regressor(n_jobs=2).fit(*regression())
    with pytest.raises(ValueError, match="'learning_rate'"):
        model.set_params(learningrate=0.1)
    assert state_of(model.set_params(n_jobs=1).get_booster()).params["nthread"] == 1


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_a_generator_gives_the_seed(generator):
    fits = [Regressor(subsample=0.5, random_state=generator(seed)) for seed in (1, 1, 2)]
    first, same, other = (trees(model.fit(*regression())) for model in fits)
    assert first == same != other


def test_every_entry_point_uses_the_best_round(tmp_path):
    x, y, opposite = [[0], [1]], [0, 1], [1, 0]
    settings = PLAIN | {"eta": 0.3, "n_estimators": 50, "early_stopping_rounds": 2}
    for kind in KINDS[:2]:
        model = kind(**settings).fit(x, y, eval_set=[(x, opposite)], verbose=False)
        first = kind(**PLAIN | {"eta": 0.3}, n_estimators=1).fit(x, y)
        (scores,) = model.evals_result()["validation_0"].values()
        assert (model.best_iteration, model.best_score, len(scores)) == (0, scores[0], 3)
        model.save_model(tmp_path / "model.json")
        loaded = kind()
        loaded.load_model(tmp_path / "model.json")
        for its in (model, loaded, pickle.loads(pickle.dumps(model))):
            for method in ("predict", "predict_proba", "apply"):
                if hasattr(its, method):
                    assert getattr(its, method)(x).tolist() == getattr(first, method)(x).tolist()
        all_rounds = model.predict(x, output_margin=True, iteration_range=(0, 3))
        assert all_rounds[1] > model.predict(x, output_margin=True)[1]


def test_evaluation_sets_take_weights_margins_and_functions(capsys):
    x, y = regression()
    weights, margin = np.arange(200) % 4, np.linspace(0, 1, 200)
    model = Regressor(eval_metric=["mae", mean_absolute_error]).fit(
        x,
        y,
        eval_set=[(x, y), (x, y)],
        sample_weight_eval_set=[None, weights],
        base_margin_eval_set=[None, margin],
    )
    assert "[4]\tvalidation_0-mae:" in capsys.readouterr().out
    expected = mean_absolute_error(y, model.predict(x, base_margin=margin), sample_weight=weights)
    scores = model.evals_result()["validation_1"]
    assert [scores["mae"][-1], scores["mean_absolute_error"][-1]] == pytest.approx([expected] * 2)
    with pytest.raises(TypeError, match="list of pairs"):
        model.fit(x, y, eval_set=(x, y))
    with pytest.raises(ValueError, match="sample_weight_eval_set"):
        model.fit(x, y, eval_set=[(x, y)], sample_weight_eval_set=weights)


def test_early_stopping_maximises_a_score():
    valid = classes(2, seed=1)
    settings = {"n_estimators": 30, "early_stopping_rounds": 3}
    by_name, by_function = (
        Classifier(eval_metric=metric, **settings).fit(*classes(2), eval_set=[valid], verbose=False)
        for metric in ("auc", roc_auc_score)
    )
    assert by_function.best_iteration == by_name.best_iteration > 0


def test_a_function_as_objective_gets_the_weights_applied():
    x, y = regression()
    weights = np.arange(200) % 3
    own = Regressor(objective=lambda y, margins: (margins - y, np.ones_like(y)), base_score=0)
    assert trees(own.fit(x, y, weights)) == trees(Regressor(base_score=0).fit(x, y, weights))


@pytest.mark.parametrize("importance_type", [None, "weight", "total_cover"])
def test_importances_are_shares_of_get_score(importance_type):
    x, y = frame()
    model = Regressor(importance_type=importance_type).fit(x.assign(constant=1), y)
    scores = model.get_booster().get_score(importance_type=importance_type or "gain")
    expected = np.array([scores["size"], scores["town"], scores["note"], 0])
    np.testing.assert_allclose(model.feature_importances_, expected / expected.sum())


def test_an_unfitted_estimator_says_so():
    model = Regressor()
    for name in ("feature_importances_", "best_iteration", "n_features_in_"):
        assert not hasattr(model, name)
    for method in (model.get_booster, model.evals_result):
        with pytest.raises(NotFittedError):
            method()


def test_a_loaded_regressor_refits_as_it_was_trained():
    x, y = regression()
    model = Regressor(objective="reg:quantileerror", quantile_alpha=[0.2, 0.8], max_depth=2)
    loaded = Regressor()
    loaded.load_model(model.fit(x, y).get_booster().save_raw())
    assert r2_score(model.predict(x), loaded.predict(x)) == 1
    assert trees(clone(loaded).fit(x, y)) == trees(model)


def test_missing_applies_to_every_entry_point():
    x, y = regression()
    marked, plain = np.nan_to_num(x, nan=-999), Regressor().fit(x, y)
    loaded = Regressor(missing=-999)
    loaded.load_model(plain.get_booster().save_raw())
    for model in (loaded, Regressor(missing=-999).fit(marked, y)):
        np.testing.assert_array_equal(model.predict(marked), plain.predict(x))
        np.testing.assert_array_equal(model.apply(marked), plain.apply(x))


LABELS = [
    np.array([0, 1, 3]),
    np.array([-1.0, 1.0]),
    np.array([False, True]),
    np.array([2**63, 2**63 + 1], dtype=np.uint64),
    np.array(["10", "9", "猫"]),
    np.array(["no", "yes"], dtype=object),
    np.array(["2024-01-01", "2024-02-01"], dtype="datetime64[ns]"),
]


@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: str(labels.dtype))
def test_labels_come_back_as_they_were_given_also_from_a_file(labels, tmp_path):
    x, y = np.arange(len(labels))[::-1, None], labels[::-1]
    model = Classifier(**PLAIN).fit(x, y, eval_set=[(x[:1], y[:1])], verbose=False)
    model.save_model(tmp_path / "model.json")
    loaded = egb.XGBClassifier()
    loaded.load_model(tmp_path / "model.json")
    for its in (model, loaded):
        np.testing.assert_array_equal(its.classes_, labels, strict=True)
        np.testing.assert_array_equal(its.predict(x), y, strict=True)
        assert its.predict(x[:0]).shape == (0,) and its.n_classes_ == len(labels)
        assert its.predict_proba(x[:0]).shape == (0, len(labels))


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(["b", "a"], dtype="category"),
        pd.Series(["b", "a"], dtype="string"),
        pd.Series([True, False], dtype=object),
        pd.Series([7, 2], dtype="Int64"),
        pl.Series(["b", "a"]),
        pa.chunked_array([["b", "a"]]),
    ],
)
def test_labels_may_be_a_column_of_any_library(column):
    predicted = Classifier(**PLAIN).fit([[0], [1]], column).predict([[0], [1]])
    assert predicted.tolist() == np.asarray(column).tolist()


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "b", None], "missing in row 2"),
        (pd.Series(["a", None, "b"], dtype="string"), "missing in row 1"),
        ([0, np.nan, 1], "row 1"),
        (np.ma.array([0, 1, 1], mask=[0, 0, 1]), "row 2"),
        (["a", 1, "a"], "mixes"),
        ([0.5, 0.7, 1], "continuous"),
        (["a", "a", "a"], "1 class"),
        ([[0, 1], [1, 0], [2, 0]], "not 0 or 1.*row 2"),
    ],
)
def test_bad_labels_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        Classifier().fit([[0], [1], [2]], y)


def test_an_evaluation_set_cannot_add_a_class():
    with pytest.raises(ValueError, match=r"eval_set\[0\].*'c' in row 1"):
        Classifier().fit([[0], [1]], ["a", "b"], eval_set=[([[0], [1]], ["a", "c"])])


@pytest.mark.parametrize(
    ("given", "count", "params"),
    [
        (None, 2, {"objective": "binary:logistic"}),
        ("binary:logitraw", 2, {"objective": "binary:logistic"}),
        ("multi:softprob", 2, {"objective": "multi:softprob", "num_class": 2}),
        ("binary:logistic", 3, {"objective": "multi:softprob", "num_class": 3}),
        ("multi:softmax", 3, {"objective": "multi:softprob", "num_class": 3}),
    ],
)
def test_probabilities_are_those_of_train(given, count, params):
    x, y = classes(count)
    zeros = np.zeros((200, params.get("num_class", 1)))
    model = Classifier(objective=given).fit(x, y, base_margin=zeros)
    data = egb.DMatrix(x, y, base_margin=zeros)
    expected = egb.train(params, data, 5).predict(data, strict_shape=True)
    found = model.predict_proba(x, base_margin=zeros)
    np.testing.assert_array_equal(found[:, -expected.shape[1] :], expected)
    np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_array_equal(model.predict(x, base_margin=zeros), found.argmax(axis=1))


def test_a_classifier_refuses_what_does_not_fit_its_classes():
    for params in ({"objective": "reg:squarederror"}, {"objective": "binary:hinge"}):
        with pytest.raises(ValueError, match="for 3 classes"):
            Classifier(**params).fit(*classes(3))
    with pytest.raises(ValueError, match="num_class is 4"):
        Classifier(num_class=4).fit(*classes(3))
    with pytest.raises(ValueError, match="not a classifier"):
        Classifier().load_model(Regressor().fit(*regression()).get_booster().save_raw())
    with pytest.raises(ValueError, match="classifier's model"):
        Regressor().load_model(Classifier().fit(*classes(2)).get_booster().save_raw())


@pytest.mark.parametrize(
    "text",
    [
        "[",
        '{"dtype": "int64", "labels": [1]}',
        '{"dtype": "int64", "labels": [2, 1]}',
        '{"dtype": "int8", "labels": [1, 1000]}',
        '{"dtype": "U999999999", "labels": ["a", "b"]}',
    ],
)
def test_damaged_labels_in_a_file_are_refused(text):
    booster = Classifier().fit(*classes(2)).get_booster()
    booster.set_attr(classes=text)
    with pytest.raises(ValueError, match="2 sorted labels"):
        Classifier().load_model(booster.save_raw())


@pytest.mark.parametrize("class_weight", ["balanced", {"a": 3}, {"a": 2, "b": 0.5, "absent": 9}])
def test_class_weights_are_scikit_learns(class_weight):
    x, codes = classes(4)
    y = np.where(codes == 0, "a", "b")
    weighted = Classifier().fit(x, y, compute_sample_weight(class_weight, y))
    assert trees(Classifier(class_weight=class_weight).fit(x, y)) == trees(weighted)


def test_balanced_classes_weigh_the_same_with_sample_weights():
    x, y = classes(2)
    model = Classifier(class_weight="balanced", n_estimators=0).fit(x, y, 1 + 8 * y)
    np.testing.assert_allclose(model.predict_proba(x[:1]), [[0.5, 0.5]])
    for bad in ({"0": 2}, {0: -1}, "auto"):
        with pytest.raises(ValueError, match="class_weight"):
            Classifier(class_weight=bad).fit(x, y)


def test_a_classifier_continues_from_a_checkpoint_with_its_classes(tmp_path):
    x, codes = classes(3)
    y = np.array(["a", "b", "c"])[codes]
    checkpoints = [egb.callback.TrainingCheckPoint(tmp_path, interval=4)]
    whole = Classifier(n_estimators=10, callbacks=checkpoints).fit(x, y)
    assert trees(Classifier().fit(x, y, xgb_model=tmp_path / "model_4.json")) == trees(whole)
    continued = Classifier().fit(x[codes > 0], y[codes > 0], xgb_model=whole)
    assert continued.classes_.tolist() == ["a", "b", "c"]
    assert [its.get_booster().num_boosted_rounds() for its in (whole, continued)] == [10, 15]


def test_a_ranker_takes_its_queries_in_every_form():
    x, y = classes(4)
    qid, weights = np.arange(200) // 10, 1 + np.arange(20) % 2
    table = pd.DataFrame(x, columns=list("abcd"))
    data = egb.DMatrix(table, y, qid=qid, weight=weights)
    expected = trees(egb.train({"objective": "rank:ndcg"}, data, 5))
    with_column = table.assign(qid=qid)
    for features, queries in [
        (table, {"qid": qid}),
        (table, {"group": [10] * 20}),
        (with_column, {}),
        (pl.from_pandas(with_column), {}),
        (pa.table(with_column), {}),
    ]:
        model = Ranker().fit(features, y, sample_weight=weights, **queries)
        assert trees(model) == expected
        np.testing.assert_array_equal(model.predict(features), model.predict(table))
    with pytest.raises(ValueError, match="column 'qid'"):
        Ranker().fit(with_column, y, qid=qid)
    with pytest.warns(UserWarning, match="one query"):
        Ranker().fit(table, y)


@pytest.mark.parametrize("metric", [None, "ndcg@3", mean_absolute_error])
def test_a_rankers_score_is_its_metric_at_the_best_round(metric):
    valid, groups = classes(4, seed=1), [10] * 20
    model = Ranker(n_estimators=40, eval_metric=metric, early_stopping_rounds=3)
    model.fit(*classes(4), group=groups, eval_set=[valid], eval_group=[groups])
    assert model.get_booster().num_boosted_rounds() == model.best_iteration + 4
    assert model.score(*valid, group=groups) == model.best_score
