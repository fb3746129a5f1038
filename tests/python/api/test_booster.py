import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xgboost

import exactgbm as egb
from samples import classes, frame, frame_booster, matrix, regression

TASKS = [
    {"objective": "reg:squarederror"},
    {"objective": "binary:logistic"},
    {"objective": "multi:softprob", "num_class": 3},
    {"objective": "multi:softmax", "num_class": 3, "num_parallel_tree": 2},
]


def trained(params, library=egb):
    x, y = classes(params.get("num_class", 2))
    return library.train(params | {"nthread": 1, "max_depth": 2}, library.DMatrix(x, y), 4), x


@pytest.mark.parametrize("params", TASKS)
@pytest.mark.parametrize("strict_shape", [False, True])
def test_shapes_are_xgboosts_also_for_an_empty_batch(params, strict_shape):
    (ours, x), (theirs, _) = trained(params), trained(params, xgboost)
    for option in (None, "output_margin", "pred_leaf", "pred_contribs", "pred_interactions"):
        options = {"strict_shape": strict_shape} | ({option: True} if option else {})
        shape = theirs.predict(xgboost.DMatrix(x[:5]), **options).shape
        result = ours.predict(x[:5], **options)
        assert result.shape == shape
        assert result.dtype == (np.int32 if option == "pred_leaf" else np.float64)
        assert ours.predict(x[:0], **options).shape == (0, *shape[1:])


@pytest.mark.parametrize("params", TASKS)
def test_all_entry_points_agree(params):
    booster, x = trained(params)
    expected, margins = booster.predict(egb.DMatrix(x)), booster.predict(x, output_margin=True)
    by_row = [booster.predict_row(row) for row in x]
    for other in (booster.predict(x.tolist()), booster.inplace_predict(x), by_row):
        np.testing.assert_array_equal(other, expected)
    np.testing.assert_array_equal(booster.inplace_predict(x, predict_type="margin"), margins)
    by_objective = {
        "reg:squarederror": lambda: margins,
        "binary:logistic": lambda: 1 / (1 + np.exp(-margins)),
        "multi:softprob": lambda: np.exp(margins) / np.exp(margins).sum(axis=1, keepdims=True),
        "multi:softmax": lambda: margins.argmax(axis=1),
    }
    np.testing.assert_allclose(expected, by_objective[params["objective"]](), rtol=1e-13)


def test_a_base_margin_replaces_the_intercept():
    x, y = regression()
    booster = egb.train({"base_score": 7}, egb.DMatrix(x, y), 3)
    data, expected = egb.DMatrix(x, base_margin=y), booster.predict(x) - 7 + y
    for result in (
        booster.predict(data),
        booster.inplace_predict(data),
        booster.inplace_predict(x, base_margin=y),
        booster.predict(data, pred_contribs=True).sum(axis=1),
        booster.predict(data, pred_interactions=True).sum(axis=(1, 2)),
    ):
        np.testing.assert_allclose(result, expected, atol=1e-12)


def test_inplace_predict_takes_a_marker_for_missing_values():
    booster, x = trained(TASKS[0])
    marked = np.nan_to_num(x, nan=99)
    assert (booster.predict(marked) != booster.predict(x)).any()
    np.testing.assert_array_equal(booster.inplace_predict(marked, missing=99), booster.predict(x))


def test_predict_row_follows_names_and_the_best_round():
    booster, table = frame_booster(), frame()[0]
    row = table.iloc[0][::-1].to_dict()
    assert booster.predict_row(row) == booster.predict(table)[0]
    booster.best_iteration = 0
    assert booster.predict_row(row) == booster[0].predict(table)[0] != booster[:].predict_row(row)


@pytest.mark.parametrize("params", TASKS[::3])
def test_slices_hold_their_rounds(params):
    booster, x = trained(params)
    leaves = booster.predict(x, pred_leaf=True, strict_shape=True)
    for rounds in (slice(2), slice(1, 3), slice(None, None, 2), slice(-1, None)):
        part = egb.Booster(model_file=booster[rounds].save_raw())
        found = part.predict(x, pred_leaf=True, strict_shape=True)
        np.testing.assert_array_equal(found, leaves[:, rounds])
        assert json.loads(part.save_raw())["has_gaps"] == (rounds != slice(2))
    np.testing.assert_array_equal(
        booster[1:3].predict(x, output_margin=True),
        booster.predict(x, output_margin=True, iteration_range=(1, 3)),
    )
    assert [tree for part in booster for tree in part.get_dump()] == booster.get_dump()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda b, x: b.predict(x, iteration_range=(0, 5)), ValueError, "model's 4 rounds"),
        (lambda b, x: b.predict(x, iteration_range=(3, 2)), ValueError, "iteration_range"),
        (lambda b, x: b.predict(x, iteration_range=3), TypeError, "pair of integers"),
        (lambda b, x: b.predict(x, pred_leaf=True, pred_contribs=True), ValueError, "only one"),
        (lambda b, x: b.predict(x, approx_contribs=True), ValueError, "approx_contribs"),
        (lambda b, x: b.inplace_predict(x, predict_type="leaf"), ValueError, "predict_type"),
        (lambda b, x: b[4], IndexError, "no round 4"),
        (lambda b, x: b[:5], IndexError, "4 rounds"),
        (lambda b, x: b[2:2], ValueError, "at least one round"),
        (lambda b, x: b[::-1], ValueError, "ascending"),
        (lambda b, x: b.best_iteration, AttributeError, "after early stopping"),
        (lambda b, x: b.set_attr(best_iteration=4), ValueError, "one of the 4 rounds"),
        (lambda b, x: b.set_param("objective", "reg:gamma"), ValueError, "cannot change"),
        (lambda b, x: b.load_model(3), TypeError, "path or bytes"),
    ],
)
def test_bad_requests_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(*trained(TASKS[0]))


def test_attributes_are_text_and_their_order_does_not_matter():
    one, other = egb.train({}, matrix(), 1), egb.train({}, matrix(), 1)
    one.set_attr(b=2, a="x", self="gone")
    one.set_attr(self=None, absent=None)
    other.set_attr(a="x", b="2")
    assert one.attributes() == {"a": "x", "b": "2"} and one.attr("self") is None
    assert one.save_raw() == other.save_raw()


def test_features_can_be_named_after_training():
    booster, x = trained(TASKS[0])
    expected = booster.predict_row(x[0])
    booster.feature_names = list("abcd")
    assert booster.predict_row(dict(zip("dcba", x[0, ::-1], strict=True))) == expected
    assert egb.Booster(model_file=booster.save_raw()).feature_names == list("abcd")
    assert repr(booster) == "<Booster: reg:squarederror, 4 rounds, 4 features>"


def test_eight_threads_can_predict_with_one_booster():
    booster, x = trained(TASKS[2])
    expected = booster.predict(x)

    def agrees(row):
        same_batch = np.array_equal(booster.predict(x), expected)
        return same_batch and np.array_equal(booster.predict_row(x[row]), expected[row])

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(agrees, range(len(x))))
