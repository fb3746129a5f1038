"""Small models on which the other library is easily told something else than was meant."""

import json
import pickle
import struct

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import xgboost as xgb

import exactgbm as egb
from exported_models import column, fitted
from xgboost_models import VERSION

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

Y = [0, 10, 20]


def of_levels(levels):
    return pd.DataFrame({"c": pd.Categorical(levels)})


def exported(booster, message="by name"):
    with pytest.warns(UserWarning, match=message):
        return booster.save_raw("xgboost")


def their_predictions(content, frame, **options):
    data = xgb.DMatrix(frame, enable_categorical=True, **options)
    return xgb.Booster(model_file=content).predict(data).tolist()


def test_no_onnx_root_has_children_with_equal_numbers():
    booster = fitted(column(0, 1, 2), [0, 100, 110], 2, {"eta": 0.3, "max_depth": 2})
    content = bytes(booster.save_raw("onnx"))
    found = onnxruntime.InferenceSession(content).run(["margin"], {"input": column(0, 1, 2)})[0]
    assert found.ravel() == pytest.approx([34.3, 85.3, 90.4])
    nodes = onnx.load_from_string(content).graph.node
    (trees,) = (node for node in nodes if node.op_type == "TreeEnsemble")
    lists = {its.name: its.ints for its in trees.attribute}
    for root in lists["tree_roots"]:
        assert lists["nodes_truenodeids"][root] != lists["nodes_falsenodeids"][root]


@pytest.mark.parametrize(("types", "opset", "least"), [(["q"], 21, "1.21"), (["c"], 23, "1.23")])
def test_an_onnx_file_records_the_least_runtime_and_keeps_older_ones_out(types, opset, least):
    content = bytes(fitted(column(1, 2, 3), Y, feature_types=types).save_raw("onnx"))
    proto = onnx.load_from_string(content)
    assert {its.domain: its.version for its in proto.opset_import}[""] == opset
    (entry,) = proto.metadata_props
    assert (entry.key, entry.value) == ("least_onnxruntime_version", least)


def test_an_integer_column_means_the_same_to_xgboost_as_numbers_and_as_categories():
    frame = pd.DataFrame({"c": [1, 2, 3]})
    content = exported(fitted(frame, Y, feature_types=["c"]), "it is the number itself")
    assert their_predictions(content, frame, feature_types=["c"]) == Y
    assert their_predictions(content, frame.astype(pd.CategoricalDtype([3, 0, 2, 1]))) == Y
    assert egb.Booster(model_file=content).predict(frame).tolist() == Y


def test_names_are_sorted_by_signed_bytes():
    frame = of_levels(["Kassel", "Kiel", "Köln"])
    content = exported(fitted(frame, Y))
    cats = json.loads(content)["learner"]["gradient_booster"]["model"]["cats"]
    assert cats["sorted_idx"] == [2, 0, 1]
    if VERSION >= (3, 4):
        assert their_predictions(content, frame) == Y


def test_the_export_warns_of_unused_levels_with_a_remedy_that_works():
    frame = of_levels(list("abcd"))[:3]
    content = exported(fitted(frame, Y), "remove_unused_categories")
    assert (
        their_predictions(content, frame.assign(c=frame["c"].cat.remove_unused_categories())) == Y
    )


def with_names(entry, version=(3, 4, 1)):
    document = json.loads(exported(fitted(of_levels(list("abc")), Y)))
    document["learner"]["gradient_booster"]["model"]["cats"]["enc"] = [entry]
    return egb.Booster(model_file=json.dumps(document | {"version": version}).encode())


@pytest.mark.parametrize(("code", "layout"), [(10, "3B"), (12, "3H"), (14, "3I"), (16, "3Q")])
def test_unsigned_categories_that_are_stored_as_signed_keep_their_values(code, layout):
    top = 256 ** struct.calcsize(layout[1])
    levels = [10, top // 2 + 7, top - 1]
    signed = struct.unpack(layout.lower(), struct.pack(layout, *levels))
    frame = of_levels(np.array(levels, np.uint64))
    assert with_names({"type": code, "values": signed}).predict(frame).tolist() == Y


def test_bytes_that_xgboost_cut_short_are_read_by_code():
    with pytest.warns(UserWarning, match="column 'c'.* bytes"):
        booster = with_names({"offsets": [0, 1, 3, 4], "values": list(b"b'a'")}, (3, 2, 0))
    assert booster.predict(of_levels([b"a", b"bb", b"c"])).tolist() == Y


def of_an_old_estimator(booster, **state):
    document = json.loads(booster.save_raw("xgboost"))
    document["learner"]["attributes"]["scikit_learn"] = json.dumps(state)
    return json.dumps(document).encode()


@pytest.mark.parametrize(("missing", "expected"), [(-999, 20), (np.nan, 0), (None, 0)])
def test_an_old_estimator_keeps_its_missing_value(missing, expected):
    content = of_an_old_estimator(fitted(column(1, 2, np.nan), Y), missing=missing)
    regressor = egb.XGBRegressor()
    regressor.load_model(content)
    for model in (regressor, egb.Booster(model_file=regressor.get_booster().save_raw())):
        assert model.predict(column(1, 2, -999)).tolist() == [0, 10, expected]


def three_classes():
    params = {"objective": "multi:softprob", "num_class": 3, "base_score": 0}
    return fitted(column(1, 2, 3), [0, 1, 2], params=params)


@pytest.mark.parametrize("labels", [[1, 2, 3], [-1.0, 0.0, 1.0], ["cat", "dog", "émeu"], [0, 1, 2]])
def test_an_old_classifier_keeps_its_labels(labels):
    for state in ({"classes_": labels}, {"_le": {"classes_": labels}}):
        classifier = egb.XGBClassifier()
        classifier.load_model(of_an_old_estimator(three_classes(), **state))
        assert classifier.predict(column(1, 2, 3)).tolist() == labels


@pytest.mark.parametrize("state", [{"classes_": [1, 2]}, {"_le": 1}, {"missing": "none"}])
def test_an_estimator_record_that_does_not_fit_is_named(state):
    with pytest.warns(UserWarning, match="'scikit_learn' cannot be read"):
        egb.Booster(model_file=of_an_old_estimator(three_classes(), **state))


@pytest.mark.parametrize(
    ("name", "format"),
    [
        *((name, "json") for name in ("m.onnx", "M.ONNX", "m.ubj", "m.bst", "m.pkl", "m.json.gz")),
        ("m.ubj", "xgboost"),
        ("m.onnx", "xgboost"),
        ("m.json", "onnx"),
    ],
)
def test_a_name_that_promises_another_format_is_warned_of(tmp_path, name, format):
    booster = fitted(column(1, 2, 3), Y)
    with pytest.warns(UserWarning, match="format=") as caught:
        booster.save_model(tmp_path / name, format=format)
    assert caught[0].filename == __file__
    assert (tmp_path / name).read_bytes() == booster.save_raw(format)


def test_a_name_that_suits_the_format_or_promises_none_is_not(tmp_path):
    booster = fitted(column(1, 2, 3), Y)
    for name, format in {"m": "json", "v1.2": "json", "m.onnx": "onnx", "m.xgb": "xgboost"}.items():
        booster.save_model(tmp_path / name, format=format)
        assert (tmp_path / name).read_bytes() == booster.save_raw(format)


def test_the_files_of_other_programs_are_named():
    import lightgbm

    rows = lightgbm.Dataset(np.arange(50.0)[:, None], np.arange(50.0))
    light = lightgbm.train({"verbose": -1, "num_threads": 1}, rows, 1)
    ours = fitted(column(1, 2, 3), Y)
    for content, message in [
        (light.model_to_string().encode(), "LightGBM"),
        (light.model_to_string().replace("\n", "\r\n").encode(), "LightGBM"),
        (json.dumps(light.dump_model()).encode(), "LightGBM"),
        (b"CBM1\x10\x02\0\0", "CatBoost"),
        (b'{"model_info": {}, "features_info": {}, "oblivious_trees": []}', "CatBoost"),
        (pickle.dumps(ours), "a pickle"),
        (ours.save_raw("onnx"), "an ONNX model"),
        (b"\x1f\x8b\x08\0", "compressed"),
        (f"booster[0]:\n{ours.get_dump()[0]}".encode(), "a dump"),
        (f"[{ours.get_dump(dump_format='json')[0]}]".encode(), "a dump"),
    ]:
        with pytest.raises(ValueError, match=message):
            egb.Booster(model_file=content)
