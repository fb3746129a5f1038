import functools
import json
import pickle
import zipfile

import numpy as np
import pytest
import xgboost as xgb
from scipy import sparse

import exactgbm as egb
import xgboost_models
from exactgbm._formats.xgboost import ubjson
from xgboost_models import ARCHIVES, ASKED, VERSION, table

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*WARNING")  # but XGBoost's own log

X, FRAME, LABELS = table()
RELEASES = ["installed", *sorted(path.stem for path in ARCHIVES.glob("*.zip"))]


@functools.cache
def files_of(release):
    if release == "installed":
        return xgboost_models.files()
    with zipfile.ZipFile(ARCHIVES / f"{release}.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def load(source):
    if isinstance(source, dict):
        return egb.Booster(model_file=json.dumps(source).encode())
    return egb.Booster(model_file=source.save_raw() if isinstance(source, xgb.Booster) else source)


def stored(name, release="3.2.0"):
    return load(files_of(release)[f"{name}.json"])


def document(name, release="3.2.0"):
    return json.loads(files_of(release)[f"{name}.json"])


def forest_of(document):
    return document["learner"]["gradient_booster"]["model"]


def train(params, x=X, y=LABELS["real"], rounds=3, **options):
    data = xgb.DMatrix(x, y, enable_categorical=True)
    return xgb.train({"nthread": 1, "max_depth": 3} | params, data, rounds, **options)


def assert_close(ours, theirs, message=""):
    np.testing.assert_allclose(ours, theirs, rtol=2e-6, atol=2e-6, err_msg=message)


@pytest.mark.parametrize("release", RELEASES)
def test_every_model_predicts_as_its_release_did_and_reopens_whole(release):
    files = files_of(release)
    predictions = json.loads(files["predictions.json"])
    assert len(predictions) >= 19
    for name, expected in predictions.items():
        booster = load(files[f"{name}.json"])
        data = (FRAME if name == "categories" else X)[:ASKED]
        assert_close(booster.predict(data), expected["value"], name)
        assert_close(booster.predict(data, output_margin=True), expected["margin"], name)
        assert booster.num_boosted_rounds() == 2, name
        for same in (booster.save_raw(), files.get(f"{name}.ubj", files[f"{name}.json"])):
            assert load(same).save_raw() == booster.save_raw(), name
            np.testing.assert_array_equal(load(same).predict(data), booster.predict(data))


@pytest.mark.parametrize("release", RELEASES)
def test_pruned_nodes_are_dropped(release):
    sizes = [tree["tree_param"] for tree in forest_of(document("pruned", release))["trees"]]
    deleted = [
        t["split_indices"].count(2**31 - 1) for t in forest_of(document("pruned", release))["trees"]
    ]
    assert sum(deleted) > 0
    nodes = sum(int(size["num_nodes"]) for size in sizes) - sum(deleted)
    assert len(stored("pruned", release).trees_to_dataframe()) == nodes


def test_input_is_rounded_to_float32_at_every_entry_point():
    theirs = train({"tree_method": "exact"})
    ours = pickle.loads(pickle.dumps(load(theirs)))[:3]
    thresholds = ours.trees_to_dataframe()["Split"].dropna().to_numpy()
    x = np.repeat(np.nextafter(thresholds, -np.inf)[:, None], 4, axis=1)
    expected = theirs.predict(xgb.DMatrix(x))
    assert not np.allclose(expected, theirs.predict(xgb.DMatrix(x - 1e-6)))
    for found in (ours.predict(x), ours.predict(egb.DMatrix(x)), list(map(ours.predict_row, x))):
        assert_close(found, expected)


def test_absent_sparse_entries_are_missing_and_stored_zeros_are_not():
    x = sparse.csr_matrix(np.nan_to_num(X))
    x.data[::3] = 0
    theirs = train({}, x)
    expected = theirs.predict(xgb.DMatrix(x))
    assert not np.allclose(expected, theirs.predict(xgb.DMatrix(x.toarray())))
    for data in (x, x.tocsc(), egb.DMatrix(x)):
        assert_close(load(theirs).predict(data), expected)


def test_leaves_ranges_and_shap_values_are_those_of_xgboost():
    params = {"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 2}
    theirs = train(params | {"subsample": 0.8}, y=LABELS["classes"])
    for option in ({"pred_leaf": True}, {"iteration_range": (1, 3)}, {"pred_contribs": True}):
        assert_close(load(theirs).predict(X, **option), theirs.predict(xgb.DMatrix(X), **option))


def test_gains_are_those_of_equation_12():
    x, y = np.array([[0.0], [1.0]]), [0.0, 4.0]
    params = {"lambda": 1, "base_score": 0, "min_child_weight": 0, "tree_method": "exact"}
    imported, own = load(train(params, x, y, 1)), egb.train(params, egb.DMatrix(x, y), 1)
    for booster in (imported, own):
        assert booster.get_score(importance_type="gain") == {"f0": pytest.approx((8 - 16 / 3) / 2)}


def test_categories_are_matched_by_name_and_numbers_are_codes():
    theirs = train({}, FRAME, LABELS["frame"])
    ours, expected = load(theirs), theirs.inplace_predict(FRAME)
    reordered = FRAME.assign(
        town=FRAME["town"].cat.reorder_categories(sorted(xgboost_models.TOWNS))
    )
    for frame in (FRAME, reordered, FRAME.astype({"town": object})):
        assert_close(ours.predict(frame), expected)
    assert_close(
        ours.predict_row(FRAME.iloc[1][["x", "town"]].to_dict() | {"size": 1}), expected[1]
    )
    codes = np.array([[0.5, town, size] for town in (np.nan, -1, *range(7)) for size in range(3)])
    assert_close(ours.predict(codes), theirs.inplace_predict(codes))


def test_categories_without_names_take_codes_and_refuse_text():
    booster = stored("categories", "2.1.4")
    codes = np.column_stack([FRAME["x"], FRAME["town"].cat.codes, FRAME["size"].cat.codes])
    np.testing.assert_array_equal(
        booster.predict(np.where(codes == -1, np.nan, codes))[1:9], booster.predict(FRAME)[1:9]
    )
    with pytest.raises(ValueError, match="no names for the categories of column 'town'"):
        booster.predict(FRAME.astype({"town": object}))


def test_names_outside_ascii_are_read_or_their_damage_is_named():
    frame = FRAME.assign(town=FRAME["town"].cat.rename_categories(["é", "東京", "a", "Köln", "ü"]))
    theirs = train({}, frame, LABELS["frame"])
    if VERSION >= (3, 4):
        ours = load(theirs)
        assert_close(ours.predict(frame.astype({"town": object})), ours.predict(frame))
    else:
        with pytest.warns(UserWarning, match="damaged the non-ASCII category names of .*'town'"):
            ours = load(theirs)
    assert_close(ours.predict(frame), theirs.inplace_predict(frame))


def test_early_stopping_sets_the_default_rounds_and_says_where_xgboost_differs(tmp_path):
    y = LABELS["real"]
    stopping = {"evals": [(xgb.DMatrix(X, y / 2), "half")], "early_stopping_rounds": 2}
    theirs = train({}, rounds=20, verbose_eval=False, **stopping)
    with pytest.warns(UserWarning, match=f"first {theirs.best_iteration + 1} rounds"):
        ours = load(theirs)
    assert (ours.best_iteration, ours.best_score) == (theirs.best_iteration, theirs.best_score)
    assert_close(ours.predict(X), theirs[: theirs.best_iteration + 1].inplace_predict(X))
    assert_close(ours.predict(X, iteration_range=(0, 0)), theirs.inplace_predict(X))

    estimator = xgb.XGBRegressor(early_stopping_rounds=2, n_jobs=1)
    estimator.fit(X, y, eval_set=[(X, y / 2)], verbose=False).save_model(tmp_path / "model.ubj")
    assert_close(load(tmp_path / "model.ubj").predict(X), estimator.predict(X))


def test_a_stale_best_round_is_dropped():
    theirs = train({})
    theirs.set_attr(best_iteration="7", owner="me")
    assert load(theirs).attributes() == {"owner": "me"}


@pytest.mark.parametrize("score", [1e-9, 1e-4, 0.9999, 1 - 1e-7])
def test_an_extreme_base_score_gives_the_margin_of_xgboost(score):
    theirs = train(
        {"objective": "binary:logistic", "base_score": score}, y=LABELS["binary"], rounds=0
    )
    expected = theirs.predict(xgb.DMatrix(X), output_margin=True)
    assert_close(load(theirs).predict(X, output_margin=True), expected)


def test_several_quantiles_are_sorted_if_xgboost_sorts_them():
    theirs = train({"objective": "reg:quantileerror", "quantile_alpha": [0.45, 0.5, 0.55]})
    assert_close(load(theirs).predict(X), theirs.inplace_predict(X))


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("reg-tweedie", {"tweedie_variance_power": 1.2}),
        ("reg-quantileerror", {"quantile_alpha": [0.8]}),
        ("binary-logistic", {"scale_pos_weight": 2.5}),
        ("count-poisson", {"max_delta_step": 0.4}),
        ("parallel", {"num_class": 3, "num_parallel_tree": 2}),
    ],
)
def test_the_files_parameters_survive_saving_and_hold_for_further_rounds(name, params):
    label = "classes" if name == "parallel" else "binary"
    more = egb.train({}, egb.DMatrix(X, LABELS[label]), 1, xgb_model=stored(name).save_raw())
    imported, added = json.loads(more.save_raw())["training"]
    assert imported["params"] is None and added["params"].items() >= params.items()


def test_what_cannot_be_replayed_is_recorded():
    assert json.loads(stored("dart").save_raw())["has_gaps"]
    assert json.loads(stored("rank-map", "1.7.6").attr("xgboost_params"))["num_pairsample"] == "1"
    assert stored("rank-map").attributes() == {}


def test_children_in_any_order_are_renumbered():
    shuffled = document("lossguide")
    for tree in forest_of(shuffled)["trees"]:
        nodes = len(tree["parents"])
        for key, values in tree.items():
            if isinstance(values, list) and len(values) == nodes:
                values[1:] = values[:0:-1]
                if key.endswith("_children"):
                    tree[key] = [child if child < 0 else nodes - child for child in values]
    np.testing.assert_array_equal(load(shuffled).predict(X), stored("lossguide").predict(X))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_went_through_an_editor_loads_the_same(encoding):
    text = json.dumps(document("categories"), indent=2).replace("\n", "\r\n").replace(".0,", ",")
    assert load(text.encode(encoding)).save_raw() == stored("categories").save_raw()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"booster": "gblinear", "max_depth": None}, "booster 'gblinear' is not supported"),
        ({"multi_strategy": "multi_output_tree"}, "vector leaves"),
    ],
)
def test_what_cannot_be_expressed_is_refused_by_name(params, message):
    with pytest.raises(ValueError, match=message):
        load(train(params, y=LABELS["pair"]))


def test_an_unknown_objective_and_the_old_binary_format_are_refused_by_name():
    unknown = document("lossguide")
    unknown["learner"]["objective"]["name"] = "reg:otherloss"
    with pytest.raises(ValueError, match="objective 'reg:otherloss' is not supported"):
        load(unknown)
    with pytest.raises(ValueError, match="old binary format"):
        load(files_of("1.0.2")["old.bin"])


@pytest.mark.parametrize("suffix", ["json", "ubj"])
def test_a_file_cut_at_any_byte_is_refused(suffix):
    content = files_of("3.2.0")[f"reg-gamma.{suffix}"]
    for length in range(len(content)):
        with pytest.raises(ValueError, match="cut short"):
            load(content[:length])


def test_ubjson_takes_every_spelling_of_a_container():
    content = (
        b"{#i\x03i\x01a[TFZi\xffU\xffI\x01\x00]U\x01b[#i\x01SU\x02\xc3\xa9i\x01c[$D#i\x01?\xf8"
    )
    expected = {"a": [True, False, None, -1, 255, 256], "b": ["é"], "c": [1.5]}
    assert ubjson.parse(content + bytes(6)) == expected


@pytest.mark.parametrize("objective", ["reg:squarederror", "binary:logistic"])
def test_audit_finds_regret_in_binned_splits_and_none_in_exact_ones(objective):
    y = LABELS["binary"]
    params, data = {"objective": objective, "max_depth": 3, "lambda": 2}, egb.DMatrix(X, y)
    exact = load(train(params | {"tree_method": "exact"}, y=y))
    binned = load(train(params | {"tree_method": "hist", "max_bin": 8}, y=y))
    assert egb.audit(exact, data, params=params).max_regret < 1e-5
    assert egb.audit(binned, data, params=params).max_regret > 0.01
