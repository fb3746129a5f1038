"""The levels of a column that no split uses stay out of every file, and nothing else changes."""

import json
import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import xgboost as xgb

import exactgbm as egb
from exported_models import fitted

ROWS = 50_000


@pytest.fixture(scope="module")
def customers():
    number = np.arange(ROWS)
    frame = pd.DataFrame(
        {
            "town": pd.Categorical.from_codes(number % 3, ["Bern", "Cork", "Oslo"]),
            "email": [f"user{its}@example.org" for its in number],
            "phone": pd.Categorical(4915100000000 + number),
            "key": pd.Categorical(2**60 + number % 100),
        }
    )
    booster = egb.train({"max_depth": 2, "nthread": 1}, egb.DMatrix(frame, number % 3), 2)
    assert booster.get_score().keys() == {"town"}
    return booster, frame[:30]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["json", "pickle", "onnx", "xgboost", "xgboost-codes"])
def test_no_file_holds_them(customers, format):
    booster, _ = customers
    content = pickle.dumps(booster) if format == "pickle" else booster.save_raw(format)
    assert len(content) < 4000
    assert not any(secret in content for secret in (b"example", b"49151", b"115292150"))


def test_a_reloaded_model_predicts_and_saves_the_same(customers):
    booster, frame = customers
    loaded, expected = pickle.loads(pickle.dumps(booster)), booster.predict(frame).tolist()
    assert loaded.predict(frame).tolist() == loaded.predict(egb.DMatrix(frame)).tolist() == expected
    assert list(map(loaded.predict_row, frame.to_dict("records"))) == expected
    assert loaded.feature_types == ["c"] * 4
    for format in ("json", "onnx"):
        assert loaded[:1].save_raw(format) == booster[:1].save_raw(format)


@pytest.mark.parametrize(("count", "kept"), [(32, 32), (33, 0)])
def test_a_few_levels_stay(count, kept):
    frame = pd.DataFrame({"name": [f"n{number}" for number in range(count)]})
    (entry,) = json.loads(fitted(frame, np.zeros(count)).save_raw())["schema"]["types"]
    assert len(entry["levels"]) == kept


def test_onnx_still_takes_each_column_in_its_type(customers):
    booster, frame = customers
    session = onnxruntime.InferenceSession(bytes(booster.save_raw("onnx")))
    dtypes = {"town": object, "email": object, "phone": np.float64, "key": np.int64}
    feed = {name: frame[[name]].to_numpy(dtype) for name, dtype in dtypes.items()}
    assert session.run(["prediction"], feed)[0].ravel() == pytest.approx(booster.predict(frame))


def test_onnx_names_only_the_levels_that_a_split_lists():
    frame = pd.DataFrame({"town": ["Bern", "Cork", "Oslo"]})
    content = fitted(frame, [0, 0, 9], params={"max_depth": 1}).save_raw("onnx")
    assert [town in content for town in (b"Bern", b"Cork", b"Oslo")] == [False, False, True]


def test_xgboost_keeps_a_few_names_only_where_it_needs_them():
    frame = pd.DataFrame({"used": list("aabb"), "spare": list("xyxy")}).astype("category")
    with pytest.warns(UserWarning, match="by name") as caught:
        content = fitted(frame, [0, 0, 4, 4]).save_raw("xgboost")
    assert len(caught) == 1
    assert xgb.Booster(model_file=content).inplace_predict(frame).tolist() == [0, 0, 4, 4]
    frame["used"] = [1.0, 1.0, 2.0, 2.0]
    content = fitted(frame, [0, 0, 4, 4]).save_raw("xgboost")
    assert b'"cats"' not in content
    assert xgb.Booster(model_file=content).inplace_predict(frame).tolist() == [0, 0, 4, 4]


@pytest.mark.parametrize(
    "levels", [[f"n{number}" for number in range(33)], 9 - np.arange(33), 2**60 + np.arange(33)]
)
def test_a_column_that_only_later_rounds_use_is_trained_and_audited_as_without_a_save(levels):
    rng = np.random.default_rng(0)
    x, codes = rng.integers(2, size=2000), rng.integers(33, size=2000)
    frame = pd.DataFrame({"x": x, "late": pd.Categorical.from_codes(codes, levels)})
    data, params = egb.DMatrix(frame, 20 * x + codes % 3), {"max_depth": 1, "eta": 0.5}
    whole, half = egb.train(params, data, 10), egb.train(params, data, 2).save_raw()
    assert "late" in whole.get_score()
    assert json.loads(half)["schema"]["types"][0]["levels"] == []
    assert whole[:2].save_raw() == half
    assert egb.audit(egb.Booster(model_file=half), data).max_regret == 0
    assert egb.train(params, data, 8, xgb_model=half).save_raw() == whole.save_raw()


@pytest.mark.parametrize("change", [{"withheld": "words"}, {"levels": ["a"]}, {"withheld": []}])
def test_a_wrong_record_of_them_is_refused(customers, change):
    document = json.loads(customers[0].save_raw())
    document["schema"]["types"][1] |= change
    with pytest.raises(ValueError, match="'withheld' must be"):
        egb.Booster(model_file=json.dumps(document).encode())
