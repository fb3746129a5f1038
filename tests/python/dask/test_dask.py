"""Training and prediction on three worker processes give what one machine gives."""

import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xgboost

import exactgbm as egb
import exactgbm.dask
from clusters import leftovers, local_client, spread
from exactgbm.callback import LearningRateScheduler, TrainingCallback, TrainingCheckPoint
from exactgbm.dask import DaskDMatrix
from samples import classes, frame, regression

ROWS = 1200
CUTS = [0, 1, 300, 300, 420, 900, 1000]  # uneven, with two empty partitions
X, Y = regression(ROWS)
WEIGHT = np.arange(ROWS) % 5 / 3
SHALLOW = {"max_depth": 3}


@pytest.fixture(scope="module")
def client():
    with local_client(3) as client:
        yield client


@pytest.fixture(scope="module")
def tables(client):
    """Training and validation data, each on the cluster and on one machine."""
    return both(client, X, label=Y, weight=WEIGHT), both(client, *regression(300, 1), cuts=[100])


def both(client, data, label=None, *, cuts=CUTS, options=None, **info):
    info, options = info if label is None else info | {"label": label}, options or {}
    on_dask = {name: spread(values, cuts) for name, values in info.items()}
    return (
        DaskDMatrix(client, spread(data, cuts), **on_dask, **options),
        egb.DMatrix(data, **info, **options),
    )


def train(client, params, dtrain, rounds=2, **options):
    return exactgbm.dask.train(client, params, dtrain, rounds, verbose_eval=False, **options)


def assert_same(client, params, pair, rounds=2, valid=None, **options):
    """Train both ways, and compare the models' bytes and every score."""
    evals = [[(pair[at], "train")] + ([(valid[at], "valid")] if valid else []) for at in (0, 1)]
    result, history = train(client, params, pair[0], rounds, evals=evals[0], **options), {}
    expected = egb.train(
        params, pair[1], rounds, evals[1], evals_result=history, verbose_eval=False, **options
    )
    assert len(expected.get_score()) > 0
    assert result["booster"].save_raw() == expected.save_raw()
    assert result["history"] == history
    return result["booster"]


class Act(TrainingCallback):
    def __init__(self, epoch, action):
        self.epoch, self.action = epoch, action

    def after_iteration(self, model, epoch, evals_log):
        if epoch == self.epoch:
            self.action(model)
        return False


# The same model


@pytest.mark.parametrize("cuts", [[], [1199], [400, 800], range(100, ROWS, 100)], ids=len)
def test_neither_workers_nor_partitions_change_the_model(client, cuts):
    # A worker needs a partition, so these run on one, two, three and three workers.
    assert_same(client, {"subsample": 0.6}, both(client, X, Y, weight=WEIGHT, cuts=cuts))


@pytest.mark.parametrize(
    "params",
    [
        {"subsample": 0.5, "colsample_bynode": 0.5, "num_parallel_tree": 2, "seed": 7},
        {"monotone_constraints": [1, 0, -1, 0], "interaction_constraints": [[0], [1, 2]]},
        {"grow_policy": "lossguide", "max_leaves": 6, "max_depth": 0, "alpha": 2, "nthread": 2},
        {"sampling_method": "gradient_based", "subsample": 0.5, "min_child_rows": 9},
        {"gamma": 5, "post_prune": True, "max_delta_step": 0.5, "eval_metric": ["mae", "mape"]},
    ],
    ids=lambda params: next(iter(params)),
)
def test_tree_parameters(client, tables, params):
    assert_same(client, SHALLOW | params, tables[0], valid=tables[1])


def test_enough_open_rows_to_sift_on_float32_and_float64_workers(client):
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=200_000)
    x = hidden[:, np.newaxis] + rng.normal(0, 0.01, (len(hidden), 20))  # all columns stay open
    x[rng.random(len(x)) < 0.05] = np.nan
    x[:90_000] = x[:90_000].astype(np.float32)
    assert_same(client, SHALLOW, both(client, x, rng.normal(hidden), cuts=[90_000]))


def test_pointwise_objectives(client):
    fractions = both(client, X, 1 / (1 + np.exp(-Y)), weight=WEIGHT)
    for name in ["squaredlogerror", "logistic", "pseudohubererror", "gamma", "tweedie"]:
        assert_same(client, {"max_depth": 2, "objective": f"reg:{name}"}, fractions)
    binary = both(client, *classes(2, ROWS), weight=WEIGHT)
    for name in ["binary:logistic", "binary:logitraw", "binary:hinge", "count:poisson"]:
        assert_same(client, {"max_depth": 2, "objective": name}, binary)


def test_censored_times(client):
    upper = np.where(np.arange(ROWS) % 4, np.exp(Y), np.inf)
    pair = both(client, X, label_lower_bound=np.exp(Y), label_upper_bound=upper)
    assert_same(client, SHALLOW | {"objective": "survival:aft"}, pair)


def test_classes_that_only_one_partition_has(client):
    x, y = classes(3, ROWS)
    order = np.argsort(y)
    params = {"max_depth": 2, "objective": "multi:softprob", "num_class": 3}
    assert_same(client, params, both(client, x[order], y[order]))


def test_several_targets_with_base_margins(client):
    labels = np.column_stack([Y, Y**2])
    assert_same(client, {"max_depth": 2}, both(client, X, labels, base_margin=labels[::-1] / 4))


def test_a_worker_whose_rows_all_weigh_nothing(client):
    pair = both(client, X, Y, weight=(np.arange(ROWS) // 400 != 1) * 1.0, cuts=[400, 800])
    assert_same(client, SHALLOW | {"subsample": 0.5}, pair)


def test_arrays_with_a_missing_marker_and_numbered_categories(client):
    x = np.column_stack([np.nan_to_num(X, nan=-1), np.arange(ROWS) // 100]).astype(np.float32)
    options = {"missing": -1, "feature_types": list("qqqqc"), "feature_names": list("abcde")}
    assert_same(client, SHALLOW, both(client, x, Y + x[:, 4] % 3, options=options))


def test_frames_whose_partitions_differ(client):
    x, y = frame(ROWS)
    row = np.arange(ROWS)
    x.loc[1000:, "town"] = "Århus"
    x.loc[row % 5 == 0, "town"] = "only where the weight is 0"
    x["late"] = pd.Series(np.where(row >= 900, np.array(["x", "y"])[row % 2], None), dtype=object)
    x["kind"] = pd.Categorical(row // 250 * 10)
    x["many"] = [f"level {number}" for number in row % 401]
    x["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.where(row < 300, np.nan, row), "D")
    x["id"] = np.where(row < 900, row, row + 2**40)  # float32 holds only some partitions' values
    y = y + 5 * (x["late"] == "x") + row // 250 % 2
    valid = x[::-1].assign(town="unseen").iloc[:200, ::-1], y[:200]
    pair, valid = both(client, x, y, weight=WEIGHT), both(client, *valid, cuts=[50])
    booster = assert_same(client, {"min_category_rows": 0}, pair, 3, valid)
    assert {"town", "late", "many"} <= booster.get_score().keys()


def test_targets_may_be_partitioned_in_another_way(client):
    x, y = frame(ROWS)
    labels = np.column_stack([y, -y])
    matrix = DaskDMatrix(
        client,
        spread(x, CUTS),
        da.from_array(labels, chunks=(170, 1)),
        weight=spread(pd.Series(WEIGHT), [0, 7, 7, 1100]),
    )
    assert (matrix.num_row(), matrix.num_col()) == (ROWS, 3)
    assert_same(client, {"max_depth": 2}, (matrix, egb.DMatrix(x, labels, weight=WEIGHT)))


def test_labels_stay_with_their_rows_after_a_shuffle(client):
    rows = pd.DataFrame({"x": Y, "y": 2 * Y})
    shuffled = dd.from_pandas(rows, npartitions=6).map_partitions(lambda its: its.sample(frac=1))
    matrix = DaskDMatrix(client, shuffled[["x"]], shuffled["y"])
    assert_same(client, SHALLOW, (matrix, egb.DMatrix(rows[["x"]], rows["y"])))


def test_ranking(client):
    x, y = classes(4, ROWS)
    qid, cuts = 500 - np.arange(ROWS) // 20, [0, 20, 400, 900]
    pair = both(client, x, y, qid=qid, weight=qid % 3, cuts=cuts)
    for name in ("pairwise", "ndcg"):
        assert_same(client, SHALLOW | {"objective": f"rank:{name}", "subsample": 0.8}, pair)
    by_query = {"group": np.full(60, 20), "weight": np.arange(60) % 3}
    on_dask = {name: spread(values, [0, 1, 20, 45]) for name, values in by_query.items()}
    matrix = DaskDMatrix(client, spread(x, cuts), spread(y // 2, cuts), **on_dask)
    params = SHALLOW | {"objective": "rank:map"}
    assert_same(client, params, (matrix, egb.DMatrix(x, y // 2, **by_query)))


def test_a_custom_objective(client, tables):
    def weighted_cubic(margins, dtrain):
        error, weight = margins - dtrain.get_label(), dtrain.get_weight()
        return weight * error * np.abs(error), weight * (1 + np.abs(error))

    assert_same(client, SHALLOW, tables[0], obj=weighted_cubic)


# The round loop


def test_early_stopping_and_a_schedule(client, tables):
    options = {"early_stopping_rounds": 2, "callbacks": [LearningRateScheduler(lambda _: 1.5)]}
    booster = assert_same(client, SHALLOW, tables[0], 50, tables[1], **options)
    assert booster.best_iteration + 3 == booster.num_boosted_rounds() < 50


def test_a_round_that_was_begun_ahead_of_an_early_stop_is_dropped(client, tables):
    booster = assert_same(client, {"eta": 1.5}, tables[0], 50, tables[1], early_stopping_rounds=2)
    assert booster.best_iteration + 3 == booster.num_boosted_rounds() < 50
    assert leftovers(client, ("Link", "Session")) == []


def test_callbacks_act_once_and_on_the_client(client, tables, tmp_path, capsys):
    (dtrain, whole), seen, scores = tables[0], [], {}
    callbacks = [
        Act(1, lambda model: seen.append(model.predict_row(X[0]))),
        TrainingCheckPoint(tmp_path, interval=2),
    ]
    result = exactgbm.dask.train(
        client, SHALLOW, dtrain, 4, [(dtrain, "train")], callbacks=callbacks, evals_result=scores
    )
    log = capsys.readouterr().out
    expected = egb.train(SHALLOW, whole, 4, [(whole, "train")])
    assert log == capsys.readouterr().out != ""
    assert seen == [expected[:2].predict_row(X[0])]
    assert scores == result["history"]
    assert [path.name for path in tmp_path.iterdir()] == ["model_2.json"]
    resumed = train(client, {}, dtrain, 1, xgb_model=tmp_path / "model_2.json")
    assert resumed["booster"].save_raw() == expected.save_raw()


def test_a_callback_may_replace_the_model(client, tables):
    other = egb.train({"max_depth": 1}, tables[1][1], 3).save_raw()
    callbacks = [Act(0, lambda model: model.load_model(other))]
    assert assert_same(client, SHALLOW, tables[0], callbacks=callbacks).num_boosted_rounds() == 4


def test_continued_training_learns_new_categories(client):
    x, y = frame(ROWS)
    earlier = egb.train(SHALLOW, egb.DMatrix(x[x["town"] != "Köln"], y[x["town"] != "Köln"]), 2)
    assert_same(client, {}, both(client, x[x.columns[::-1]], y), xgb_model=earlier)


def test_continued_training_of_an_xgboost_model(client):
    x = pd.DataFrame({"size": X[:, 0], "kind": pd.Categorical(30 - np.arange(ROWS) // 200 * 5)})
    y = Y + np.arange(ROWS) // 200 % 2
    theirs = xgboost.train(SHALLOW, xgboost.DMatrix(x, y, enable_categorical=True), 2)
    assert_same(client, SHALLOW, both(client, x, y), xgb_model=theirs.save_raw("json"))


def test_two_trainings_at_once(client, tables):
    (dtrain, whole), together = tables[0], threading.Barrier(2, timeout=60)

    def run(depth):
        meet = Act(0, lambda _: together.wait())
        return train(client, {"max_depth": depth}, dtrain, 3, callbacks=[meet])["booster"]

    with ThreadPoolExecutor(2) as pool:
        for depth, booster in enumerate(pool.map(run, [1, 2]), 1):
            assert booster.save_raw() == egb.train({"max_depth": depth}, whole, 3).save_raw()


# Prediction


@pytest.mark.parametrize("options", [{}, {"pred_leaf": True}, {"pred_interactions": True}], ids=str)
def test_prediction(client, options):
    x, y = frame(ROWS)
    x.index = x.index[::-1]
    booster = egb.train(SHALLOW, egb.DMatrix(x, y), 3)
    predicted = exactgbm.dask.predict(client, {"booster": booster}, spread(x, CUTS), **options)
    values = predicted.compute()
    np.testing.assert_array_equal(values, booster.predict(x, **options), strict=True)
    assert isinstance(predicted, (dd.Series, dd.DataFrame, da.Array)[values.ndim - 1])
    assert values.ndim == 3 or values.index.equals(x.index)


def test_prediction_of_arrays_and_matrices(client):
    (x, y), margins = classes(3, ROWS), np.outer(Y, [1, 0, -1])
    booster = egb.train({"objective": "multi:softprob", "num_class": 3}, egb.DMatrix(x, y), 2)
    matrix, whole = both(client, x, base_margin=margins)
    for lazy, eager in [(da.from_array(x, chunks=(500, 3)), x), (matrix, whole)]:
        predicted = exactgbm.dask.predict(client, booster, lazy)
        assert predicted.shape == (ROWS, 3)
        np.testing.assert_array_equal(predicted.compute(), booster.predict(eager))


def test_prediction_is_lazy_and_keeps_the_model_of_the_call(client):
    def only_the_first(block, block_id=None):
        assert block_id == (0, 0)
        return block

    booster = egb.train(SHALLOW, egb.DMatrix(X, Y), 2)
    expected, lazy = booster.predict(X[:100]), spread(X, [100]).map_blocks(only_the_first, meta=X)
    predicted = exactgbm.dask.predict(client, booster, lazy)
    booster.update(egb.DMatrix(X, Y))
    np.testing.assert_array_equal(predicted[:100].compute(), expected)
    with pytest.raises(ValueError, match="4 features"):
        exactgbm.dask.predict(client, booster, lazy[:, :3])


# What needs the rows in one order


@pytest.mark.parametrize(
    "weight",
    [None, WEIGHT, np.where(np.arange(ROWS) < 420, 2.0, 1.0)],
    ids=["plain", "weighted", "equal-on-a-worker"],
)
@pytest.mark.parametrize(
    "params",
    [
        {"objective": "reg:absoluteerror", "monotone_constraints": [1], "subsample": 0.8},
        {"objective": "reg:quantileerror", "quantile_alpha": [0.03, 0.5, 1], "max_depth": 5},
    ],
    ids=["absolute", "quantiles"],
)
def test_refitted_leaves(client, params, weight):
    info = {} if weight is None else {"weight": weight}
    assert_same(client, SHALLOW | params, both(client, X, np.round(Y**3, 1), **info), 3)


def test_areas_under_curves(client):
    areas = SHALLOW | {"eval_metric": ["auc", "aucpr"]}
    binary = areas | {"objective": "binary:logistic"}
    assert_same(client, binary, both(client, X, Y > 0, weight=WEIGHT))
    order = np.argsort(Y)  # so that some workers have one class only
    assert_same(client, binary, both(client, X[order], Y[order] > 0))
    assert_same(
        client,
        areas | {"objective": "multi:softprob", "num_class": 3},
        both(client, *classes(3, ROWS)),
    )
    queries = both(client, X, Y > 0, qid=np.arange(ROWS) // 20, cuts=[400, 800])
    assert_same(client, areas | {"objective": "rank:pairwise"}, queries)


@pytest.mark.parametrize("missing", [None, 0])
def test_sparse_arrays(client, missing):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((ROWS, 8)) < 0.15, rng.normal(size=(ROWS, 8)), 0)
    x[:, :3] = np.sign(x[:, :3])  # few values
    x[:400, 3], x[400:, 4], x[::50, 5] = rng.normal(size=400), 0, np.nan
    x[:200, 6] = 1 + rng.random(200)  # full on one worker, and thin in the whole table
    y = np.nan_to_num(x).sum(axis=1) + np.isnan(x[:, 5])
    lazy = spread(x, CUTS).map_blocks(scipy.sparse.csr_matrix)
    pair = (
        DaskDMatrix(client, lazy, spread(y, CUTS), missing=missing),
        egb.DMatrix(scipy.sparse.csr_matrix(x), y, missing=missing),
    )
    booster = assert_same(client, {"max_depth": 5}, pair, 4)
    assert len(booster.get_score()) == 8
    np.testing.assert_array_equal(
        exactgbm.dask.predict(client, booster, lazy), booster.predict(pair[1])
    )


def test_a_custom_metric_gets_all_predictions_in_order(client, tables):
    def agreement(predictions, data):
        weights = np.arange(data.num_row())
        return "agreement", -np.average((predictions - data.get_label()) ** 2, weights=weights)

    options = {"custom_metric": agreement, "early_stopping_rounds": 2}
    booster = assert_same(client, {"eta": 0.6}, tables[0], 30, tables[1], **options)
    assert 0 < booster.best_iteration < 27


# Refusals and errors


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"objective": "survival:cox"}, "survival:cox .*several workers"),
        ({"objective": "rank:ndcg"}, "rank:ndcg needs query groups"),
        ({"split_search": "enumerate"}, "enumerate.*several workers"),
    ],
)
def test_what_needs_all_rows_in_order_is_refused_by_name(client, params, message):
    dtrain = DaskDMatrix(client, spread(X, [600]), spread((Y > 0) * 1.0, [600]))
    with pytest.raises(ValueError, match=message):
        train(client, params, dtrain, evals=[(dtrain, "train")])


def test_bad_arguments(client, tables):
    (dtrain, whole), _ = tables
    with pytest.raises(TypeError, match="custom_metric must be a function"):
        train(client, {}, dtrain, custom_metric="auc")
    with pytest.raises(TypeError, match="dtrain must be a DaskDMatrix"):
        train(client, {}, whole)
    with pytest.raises(TypeError, match=r"\(DaskDMatrix, name\) pairs"):
        train(client, {}, dtrain, evals=[(whole, "train")])
    with pytest.raises(TypeError, match=r"client must be a distributed\.Client"):
        train({}, dtrain, 10)
    with pytest.raises(ValueError, match="needs at least one set in evals"):
        train(client, {}, dtrain, early_stopping_rounds=1)
    with pytest.raises(ValueError, match=r"evaluation set 'narrow'.*4 features"):
        train(client, {}, dtrain, evals=[(both(client, X[:, :2], Y, cuts=[])[0], "narrow")])


def test_bad_data(client):
    x, y = spread(X, [500]), spread(Y, [500])
    with pytest.raises(TypeError, match="label must be a Dask array or data frame, not ndarray"):
        DaskDMatrix(client, x, Y)
    with pytest.raises(ValueError, match="label has 1199 rows, but the data has 1200"):
        DaskDMatrix(client, x, y[1:])
    with pytest.raises(ValueError, match=r"in partition 1: label must be finite.* in row 7"):
        DaskDMatrix(client, x, da.where(da.arange(ROWS) == 507, np.nan, y))
    with pytest.raises(ValueError, match="query 16 has rows in partitions 0 and 1"):
        DaskDMatrix(client, x, y, qid=da.arange(ROWS) // 30)
    with pytest.raises(ValueError, match="query 'a' has rows in partitions 0 and 1"):
        DaskDMatrix(
            client, x, y, qid=spread(pd.Series(np.repeat(list("abca"), [250] * 2 + [350] * 2)), [])
        )
    with pytest.raises(ValueError, match="all weights are zero"):
        train(client, {}, DaskDMatrix(client, x, y, weight=0 * y))
    with pytest.raises(ValueError, match="the data has no rows"):
        train(client, {}, DaskDMatrix(client, x[:0], y[:0]))


def test_warnings_reach_the_client(client, tables):
    with pytest.warns(UserWarning, match="'id' has 4 distinct values, but only 1 in float64"):
        DaskDMatrix(client, spread(pd.DataFrame({"id": 2**60 + np.arange(8)}), [4]))
    with pytest.warns(UserWarning, match="no tree split"):
        train(client, {"gamma": 1e9}, tables[0][0])


@pytest.mark.parametrize("row", [1, 601, 1199])
def test_one_workers_bad_label_is_named_by_its_row_in_the_whole_table(client, row):
    y = np.where(np.arange(ROWS) == row, 2.0, Y > 0)
    dtrain, _ = both(client, X, y, weight=WEIGHT, cuts=[400, 800])
    with pytest.raises(ValueError, match=f"binary:logistic needs .* row {row} has 2"):
        train(client, {"objective": "binary:logistic"}, dtrain)


def test_an_error_in_one_workers_objective_stops_all(client, tables):
    calls = []

    def objective(margins, dtrain):
        calls.append(None)
        is_bad = (dtrain.get_label() == Y[999]) & (len(calls) == 3)
        return np.where(is_bad, np.nan, margins - dtrain.get_label()), np.ones_like(margins)

    with pytest.raises(ValueError, match="gradient is not finite in row 999") as caught:
        train(client, SHALLOW, tables[0][0], 5, obj=objective)
    assert caught.value.booster.num_boosted_rounds() == 2
    assert leftovers(client, ("Link", "Session")) == []


def test_an_error_in_a_round_that_was_begun_ahead_keeps_those_before(client, tables):
    diverging = SHALLOW | {"eta": 1e60}
    with pytest.raises(ValueError) as expected:
        egb.train(diverging, tables[0][1], 50)
    with pytest.raises(ValueError, match=re.escape(str(expected.value))) as caught:
        train(client, diverging, tables[0][0], 50)
    assert caught.value.booster.num_boosted_rounds() >= 2
    assert caught.value.booster.save_raw() == expected.value.booster.save_raw()
    assert leftovers(client, ("Link", "Session")) == []


@pytest.mark.posix
def test_ctrl_c_keeps_the_finished_rounds_and_frees_the_workers(client, tables):
    dtrain, whole = tables[0]
    main = threading.main_thread().ident
    press = Act(
        1, lambda _: threading.Timer(0.02, signal.pthread_kill, [main, signal.SIGINT]).start()
    )
    with pytest.raises(KeyboardInterrupt) as caught:
        train(client, SHALLOW, dtrain, 10**6, callbacks=[press])
    booster = caught.value.booster
    assert booster.num_boosted_rounds() >= 2
    assert booster.save_raw() == egb.train(SHALLOW, whole, booster.num_boosted_rounds()).save_raw()
    assert leftovers(client, ("Link", "Session")) == []
