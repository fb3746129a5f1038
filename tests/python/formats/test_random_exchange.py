"""The other library predicts the same for random frames, once the user does what warnings say."""

import re
import warnings

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import xgboost as xgb

import exactgbm as egb
from exported_models import fitted
from random_frames import (
    CATEGORIES,
    INTEGERS,
    KINDS,
    NUMBERS,
    TIMES,
    feature_types,
    in_seconds,
    random_frame,
)
from xgboost_models import VERSION

pytestmark = pytest.mark.filterwarnings("ignore:.*distinct values, but only")

SEEDS = range(6)
INTEGER_LEVELS = [*(f"{dtype} levels" for dtype in INTEGERS), "small levels"]
NOT_ASCII = ["Unicode levels", "bytes levels", "binary levels"]
# XGBoost takes neither as categories, though it can be given their names.
NAMED_BY_TEXT = {"date levels": lambda day: f"{day:%Y-%m-%d}", "interval levels": str}
FOR_EXPORT = [kind for kind in KINDS if VERSION >= (3, 4) or kind not in NOT_ASCII]
FOR_IMPORT = [*NUMBERS, *INTEGER_LEVELS, *NOT_ASCII, "ASCII levels", "many levels", "typed"]
if VERSION < (3, 4):  # it cannot train on these
    FOR_IMPORT = [kind for kind in FOR_IMPORT if not re.match(r"uint\d\d levels", kind)]


def with_warnings(function, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return function(*arguments, **options), [str(its.message) for its in caught]


def our_model(frame, y, seed):
    arguments = frame, y, 2, {"max_depth": 1 + seed % 3, "nthread": 1}
    booster, _ = with_warnings(fitted, *arguments, feature_types=feature_types(frame))
    return egb.Booster({"nthread": 1}, model_file=booster.save_raw()) if seed > 3 else booster


def their_matrix(frame, y=None):
    return xgb.DMatrix(
        frame, y, feature_types=feature_types(frame), enable_categorical=True, nthread=1
    )


def says(caveats, kind, words):
    return any(repr(kind) in caveat and words in caveat for caveat in caveats)


def as_advised(column, caveats, has_names):
    kind = column.name
    if says(caveats, kind, "give it NaN"):
        return np.nan
    if says(caveats, kind, "seconds"):
        return in_seconds(column)
    if kind in NUMBERS or (kind == "typed" and not has_names):
        return column
    if not has_names:  # no split uses it, and XGBoost reads only some types
        return np.nan
    levels = column.astype("category").cat.remove_unused_categories().cat
    if kind in NAMED_BY_TEXT:
        return levels.rename_categories(NAMED_BY_TEXT[kind])
    is_whole = levels.categories.dtype.kind in "iub" or kind == "bool levels"
    return levels.rename_categories(levels.categories.astype("int64" if is_whole else object))


@pytest.mark.parametrize("kind", FOR_EXPORT)
def test_xgboost_predicts_the_same_from_an_export(kind):
    for seed in SEEDS:
        frame, y = random_frame(seed, kind, FOR_EXPORT)
        ours = our_model(frame, y, seed)
        if ours.get_score().keys() & {"float levels", "mixed levels"}:
            with pytest.raises(ValueError, match="cannot name the categories"):
                ours.save_raw("xgboost")
            continue
        content, caveats = with_warnings(ours.save_raw, "xgboost")
        theirs, expected = xgb.Booster({"nthread": 1}, model_file=content), ours.predict(frame)
        if any("merges training values" in caveat for caveat in caveats):
            assert set(frame) & {"int32", "uint32", "int64", "uint64"}
            continue
        advised = frame.assign(
            **{name: as_advised(frame[name], caveats, b'"cats"' in content) for name in frame}
        )
        np.testing.assert_allclose(theirs.predict(their_matrix(advised)), expected, atol=1e-5)
        try:  # a user who reads no warning gets the same, or an error
            found, _ = with_warnings(lambda b, f: b.predict(their_matrix(f)), theirs, frame)
        except (ValueError, TypeError, AttributeError, AssertionError):
            assert caveats or set(frame) - NUMBERS.keys() - ours.get_score().keys()
        else:
            np.testing.assert_allclose(found, expected, atol=1e-5)


def onnx_column(column, its_type, caveats):
    kind = column.name
    if kind in TIMES:
        assert says(caveats, kind, "seconds")
        return in_seconds(column).to_numpy()
    cells = column.astype(object)
    if its_type == "tensor(string)":
        spell = NAMED_BY_TEXT["date levels"] if kind == "date levels" else str
        return np.array(["" if pd.isna(cell) else spell(cell) for cell in cells], object)
    if its_type == "tensor(int64)":
        return np.array([-99 if pd.isna(cell) else cell for cell in cells], np.int64)
    return np.array([np.nan if pd.isna(cell) else cell for cell in cells], np.float64)


@pytest.mark.parametrize("kind", KINDS)
def test_onnxruntime_predicts_the_same_from_an_export(kind):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for seed in SEEDS:
        frame, y = random_frame(seed, kind, KINDS)
        ours = our_model(frame, y, seed)
        used = ours.get_score()
        if "mixed levels" in used:
            with pytest.raises(ValueError, match="ONNX has no type"):
                ours.save_raw("onnx")
            continue
        content, caveats = with_warnings(ours.save_raw, "onnx")
        for name in CATEGORIES.keys() & used:
            is_spelled = name in ("bytes levels", "binary levels", "date levels")
            assert says(caveats, name, "other spelling") == is_spelled
        session = onnxruntime.InferenceSession(bytes(content), options)
        types = {its.name: its.type for its in session.get_inputs()}
        feed = {name: onnx_column(frame[name], types.get(name), caveats)[:, None] for name in frame}
        feed = {"input": np.hstack(list(feed.values()))} if "input" in types else feed
        found = session.run(["prediction"], feed)[0][:, 0]
        np.testing.assert_allclose(found, ours.predict(frame), rtol=1e-13, atol=1e-14)


@pytest.mark.parametrize("encoding", ["json", "ubj"])
@pytest.mark.parametrize("kind", FOR_IMPORT)
def test_an_import_predicts_what_xgboost_does(kind, encoding):
    for seed in SEEDS[:3]:
        frame, y = random_frame(seed, kind, FOR_IMPORT)
        data = their_matrix(frame, y)
        theirs = xgb.train({"nthread": 1, "max_depth": 3}, data, 2)
        content, expected = theirs.save_raw(encoding), theirs.predict(data)
        ours, caveats = with_warnings(egb.Booster, {"nthread": 1}, model_file=content)
        assert not caveats or set(frame) & set(NOT_ASCII)
        for name in frame.columns.intersection(list(CATEGORIES)):
            if not says(caveats, name, "in their order"):
                frame[name] = frame[name].cat.reorder_categories(frame[name].cat.categories[::-1])
        for same in (ours, egb.Booster({"nthread": 1}, model_file=ours.save_raw())):
            np.testing.assert_allclose(same.predict(frame), expected, atol=1e-5)
