"""A monotone constraint on an ordered categorical holds in that order."""

import pickle

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal

import exactgbm as egb

GRADES = ["AAA", "AA", "A", "BBB", "BB", "B", "C"]
RNG = np.random.default_rng(0)
RANK = RNG.choice([-1, 0, 1, 2, 4, 5, 6], 400)  # -1 is missing, and no row has BBB
OTHER = RNG.normal(size=400).round(1)
LABEL = np.array([0, 2, 1, 0, 5, 3, 6, 7])[RANK] + OTHER + RNG.normal(size=400)
FRAME = pd.DataFrame({"x": OTHER, "grade": pd.Categorical.from_codes(RANK, GRADES, ordered=True)})
NUMBERS = FRAME.assign(grade=np.where(RANK < 0, np.nan, RANK))
TEXT = FRAME.astype({"grade": object})
UP = {"monotone_constraints": {"grade": 1}, "max_depth": 3}


def trained(data, params=UP, rounds=6, **options):
    return egb.train(params, egb.DMatrix(data, LABEL), rounds, **options)


@pytest.mark.parametrize(
    "params",
    [
        UP,
        {"monotone_constraints": (1, -1), "subsample": 0.7, "num_parallel_tree": 2},
        UP | {"objective": "reg:absoluteerror"},
    ],
)
def test_it_predicts_what_the_ranks_as_numbers_do(params):
    booster, plain = trained(FRAME, params), trained(NUMBERS, params)
    assert_array_equal(booster.predict(TEXT), plain.predict(NUMBERS))
    steps = np.diff(booster.predict([[0.0, grade] for grade in GRADES]))
    assert_array_equal(steps, np.diff(plain.predict([[0.0, rank] for rank in range(7)])))
    assert np.all(steps * (1 if params is UP or "objective" in params else -1) >= 0)
    assert booster.predict_row([0.0, "new"]) == plain.predict_row([0.0, None])


def test_every_library_gives_the_same_model():
    table, expected = pa.Table.from_pandas(FRAME), trained(FRAME).save_raw()
    enum = pl.from_arrow(pa.Table.from_pandas(TEXT)).cast({"grade": pl.Enum(GRADES)})
    for data in (table, pa.concat_tables([table[:9], table[9:]]), enum):
        assert trained(data).save_raw() == expected
    unpickled = pickle.loads(pickle.dumps(egb.DMatrix(FRAME, LABEL)))
    assert egb.train(UP, unpickled, 6).save_raw() == expected
    assert (
        egb.ExactGBMRegressor(n_estimators=6, **UP).fit(FRAME, LABEL).get_booster().save_raw()
        == expected
    )


def test_without_a_constraint_the_order_changes_nothing():
    dtrain = egb.DMatrix(FRAME, LABEL)
    egb.train(UP, dtrain, 1)  # leaves its sorted columns behind
    for params in ({}, {"monotone_constraints": {"x": 1, "grade": 0}}):
        assert egb.train(params, dtrain, 6).save_raw() == trained(TEXT, params).save_raw()


def test_cv_scores_as_with_numbers():
    ours, plain = (egb.cv(UP, egb.DMatrix(data, LABEL), 3) for data in (FRAME, NUMBERS))
    assert_array_equal(ours, plain)


@pytest.mark.parametrize("data", [FRAME, TEXT])
def test_a_saved_model_continues_in_its_order(data):
    first = trained(FRAME, rounds=3).save_raw()
    assert trained(data, {}, 3, xgb_model=first).save_raw() == trained(FRAME).save_raw()


def test_continuing_refuses_what_would_break_the_order():
    first = trained(FRAME)
    backwards = FRAME.assign(grade=FRAME["grade"].cat.reorder_categories(GRADES[::-1]))
    with pytest.raises(ValueError, match="'grade' orders its levels otherwise"):
        trained(backwards, xgb_model=first)
    with pytest.raises(ValueError, match="'grade' has the new level 'D'"):
        trained(TEXT.replace("C", "D"), xgb_model=first)


def test_a_constraint_may_come_and_go_between_rounds():
    dtrain, booster = egb.DMatrix(FRAME, LABEL), egb.Booster({"max_depth": 3})
    for direction in (0, 1, 1, 0):
        booster.set_param("monotone_constraints", {"grade": direction})
        booster.update(dtrain)
    grid = [[x, grade] for x in (-1.0, 1.0) for grade in GRADES if grade != "BBB"]
    steps = np.diff(booster[1:3].predict(grid).reshape(2, -1))
    assert steps.min() >= 0 < steps.max()
    assert egb.audit(booster, dtrain).max_regret == 0
    with pytest.raises(ValueError, match="no order"):
        trained(TEXT, xgb_model=booster)


def test_a_loaded_model_passes_the_audit():
    loaded, dtrain = egb.Booster(model_file=trained(FRAME).save_raw()), egb.DMatrix(FRAME, LABEL)
    plain, numbers = trained(NUMBERS), egb.DMatrix(NUMBERS, LABEL)
    assert egb.audit(loaded, dtrain).max_regret == 0
    assert_array_equal(egb.audit(loaded, dtrain).gain, egb.audit(plain, numbers).gain)
    assert_array_equal(loaded.objective_trace(dtrain), plain.objective_trace(numbers))
    assert_array_equal(loaded.gain_curve(dtrain, 2, 3, "x"), plain.gain_curve(numbers, 2, 3, "x"))
    assert_allclose(
        loaded.predict(FRAME, pred_contribs=True), plain.predict(NUMBERS, pred_contribs=True)
    )


def test_exports_predict_the_same():
    booster = trained(FRAME)
    with pytest.warns(UserWarning, match="XGBoost"):
        theirs = xgboost.Booster(model_file=booster.save_raw("xgboost"))
    assert_allclose(theirs.inplace_predict(FRAME), booster.predict(FRAME), atol=1e-5)
    session = onnxruntime.InferenceSession(bytes(booster.save_raw("onnx")))
    columns = OTHER, TEXT["grade"].fillna("").to_numpy(object)
    feed = {
        its.name: column.reshape(-1, *its.shape[1:])
        for its, column in zip(session.get_inputs(), columns, strict=True)
    }
    assert_allclose(session.run(None, feed)[0].ravel(), booster.predict(FRAME), atol=1e-5)


def test_an_unordered_column_is_refused():
    unordered = FRAME.assign(grade=FRAME["grade"].cat.as_unordered())
    for data in (TEXT, unordered, pa.Table.from_pandas(unordered)):
        with pytest.raises(ValueError, match=r"'grade'.*no order"):
            trained(data)
