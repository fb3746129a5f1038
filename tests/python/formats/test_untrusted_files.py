"""All three loaders, on files that were made to hurt them."""

import functools
import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import exactgbm as egb
from fuzz_loaders import LOADERS, exercise, to_ubjson
from samples import frame_booster

SUPPORT = Path(__file__).parents[1] / "support"
HEADER = "learner/learner_model_param/"
FOREST = "learner/gradient_booster/model/"
TREE = FOREST + "trees/0/"
HUGE = 2**31 - 1

# Each has the changes to a valid file, by path, and a part of the message.
NATIVE = [
    ({"version": 3}, "format version 3"),
    ({"rounds/0/0/left/1": 0}, "must come after it"),
    ({"rounds/0/0/left/0": HUGE}, "among the"),
    ({"rounds/0/0/feature/0": HUGE}, "splits on feature"),
    ({"rounds/0/0/output": HUGE}, "for each of 1 output"),
    ({"rounds/0/0/needs_float64": [1]}, "entries in 'needs_float64'"),
    ({"schema/features": 10**12}, "features, not"),
    ({"schema/types/0": {"feature": 1, "kind": "code", "count": HUGE}}, "the limit is"),
    ({"training/0/end": 10**15}, "must cover rounds"),
    ({"training/0/params/num_parallel_tree": 10**6}, "must hold 1000000 tree"),
    ({"training/0/params/monotone_constraints": "[" + "0," * 2_000_000 + "]"}, "plain form"),
    ({"imported_params": {"eta": 1}}, "'eta' is unknown"),
]
XGBOOST = [
    ({"version/0": 4}, "format version (4, 2, 0)"),
    ({TREE + "left_children/1": 0}, "reached twice"),
    ({TREE + "right_children/0": 1}, "reached twice"),
    ({TREE + "left_children/0": HUGE}, "child outside"),
    ({TREE + "right_children/0": -2}, "child outside"),
    ({TREE + "split_indices/0": HUGE}, "splits on feature"),
    ({TREE + "id": HUGE}, "'id' is out of range"),
    ({TREE + "categories/0": HUGE}, "lists the category"),
    ({TREE + "categories/0": 5}, "categories that column 'town' lacks"),
    ({TREE + "categories_nodes/0": HUGE}, "not in 'categories_nodes'"),
    ({TREE + "categories_sizes/0": 2**62}, "separate stretches"),
    ({TREE + "categories_segments/1": 0}, "separate stretches"),
    ({TREE + "tree_param/num_nodes": str(HUGE)}, f"for {HUGE} nodes"),
    ({FOREST + "tree_info/0": HUGE}, "'tree_info' names none"),
    ({FOREST + "iteration_indptr/1": HUGE}, "'iteration_indptr' must rise"),
    ({FOREST + "gbtree_model_param/num_trees": str(HUGE)}, "'num_trees'"),
    ({FOREST + "cats/enc/1/offsets/1": HUGE}, "'offsets' must rise"),
    ({HEADER + "num_feature": str(HUGE)}, "'num_feature' must be"),
    ({HEADER + "num_class": str(HUGE)}, "'num_class' must be"),
    ({HEADER + "num_target": "100000"}, "as many trees for each output"),
    ({HEADER + "base_score": "[" * 100_000}, "'base_score' must hold numbers"),
    ({HEADER + "base_score": "__import__('os').abort()"}, "'base_score' must hold numbers"),
]
KEY, ABSURD = b"{i\x07learner", to_ubjson(2**62)
RAW = [
    (b'{"format":"exactgbm","rounds":' + b"[" * 10**6, "nested too deeply"),
    (b'{"learner":' * 10**5, "nested too deeply"),
    (KEY + b"[" * 10**6, "nested too deeply"),
    (KEY * 10**5, "nested too deeply"),
    (KEY + b"[$d#" + ABSURD, "the length"),
    (KEY + b"[$Z#" + ABSURD, "must hold numbers"),
    (KEY + b"[#" + ABSURD, "the length"),
    (KEY + b"S" + to_ubjson(-1), "the length -1"),
    (b"{#" + ABSURD, "the length"),
]

FOUND = [
    ("native", {"objective_params/scale_pos_weight": 1e39}),
    ("native", {f"rounds/{number}/0/gain/0": 1.7e308 for number in (0, 1)}),
]

LOAD_UNDER_LIMITS = """
import json, math, pickle, resource, sys, time
import exactgbm, fuzz_loaders
contents = pickle.load(sys.stdin.buffer)
fuzz_loaders.cap_memory()
limit = math.ceil(time.process_time()) + 10
resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
for content in contents:
    try:
        print(json.dumps(repr(exactgbm.Booster(model_file=content))))
    except ValueError as error:
        print(json.dumps(str(error)))
"""


@functools.cache
def valid(loader):
    if loader == "native":
        return bytes(frame_booster().save_raw())
    with zipfile.ZipFile(SUPPORT.parent / "xgboost_files" / "3.2.0.zip") as archive:
        return archive.read("categories.json")


def changed(loader, changes):
    document = json.loads(valid(loader))
    for path, value in changes.items():
        *steps, last = [int(step) if step.isdigit() else step for step in path.split("/")]
        functools.reduce(lambda parent, step: parent[step], steps, document)[last] = value
    return to_ubjson(document) if loader == "ubjson" else json.dumps(document).encode()


@pytest.mark.linux
def test_each_attack_is_refused_by_name_within_the_limits_on_memory_and_time():
    cases = [(changed("native", changes), message) for changes, message in NATIVE] + RAW
    for loader in ("json", "ubjson"):
        cases += [(changed(loader, changes), message) for changes, message in XGBOOST]
    cases += [(changed(loader, {}), "<Booster: reg:squarederror, 2 rounds") for loader in LOADERS]
    contents = pickle.dumps([content for content, _ in cases])
    prelude = f"import sys; sys.path.insert(0, {str(SUPPORT)!r})"
    command = [sys.executable, "-c", prelude + LOAD_UNDER_LIMITS]
    child = subprocess.run(command, input=contents, capture_output=True)
    assert child.returncode == 0, child.stderr.decode()
    for line, (_, message) in zip(child.stdout.splitlines(), cases, strict=True):
        assert message in json.loads(line)


def test_loading_runs_no_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(ValueError, match="not JSON"):
        egb.Booster(model_file=pickle.dumps(Payload()))
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    quantiles = {"name": "reg:quantileerror", "quantile_loss_param": {"quantile_alpha": code}}
    for loader, changes in [
        ("native", {"training/0/params/interaction_constraints": code}),
        ("json", {"learner/objective": quantiles}),
        ("ubjson", {HEADER + "base_score": code}),
    ]:
        with pytest.raises(ValueError, match="cannot load"):
            egb.Booster(model_file=changed(loader, changes))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("loader", ["json", "ubjson"])
def test_a_chain_10_000_deep_loads_and_exports(loader):
    nodes = np.arange(20_001)
    splits = (nodes % 2 == 0) & (nodes < 20_000)
    zeros = [0] * len(nodes)
    tree = dict.fromkeys(["split_indices", "default_left", "loss_changes", "sum_hessian"], zeros)
    tree |= {
        "id": 0,
        "tree_param": {"num_nodes": str(len(nodes))},
        "left_children": np.where(splits, nodes + 1, -1).tolist(),
        "right_children": np.where(splits, nodes + 2, -1).tolist(),
        "split_conditions": nodes.tolist(),
    }
    booster = egb.Booster(model_file=changed(loader, {FOREST + "trees/0": tree}))[:1]
    with pytest.warns(UserWarning, match="no names"):
        again = egb.Booster(model_file=booster.save_raw("xgboost-codes"))
    assert again.predict([[1e9, 0, 0], [5, 0, 0]], pred_leaf=True).tolist() == [[20_000], [7]]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("loader", "changes"), FOUND)
def test_what_the_fuzzer_found_stays_harmless(loader, changes):
    assert exercise(changed(loader, changes))


def test_an_importance_past_the_largest_float_is_infinite():
    booster = egb.Booster(model_file=changed(*FOUND[1]))
    assert booster.get_score(importance_type="total_gain")["town"] == np.inf


def test_a_slice_of_the_fuzzer_finds_nothing():
    command = [sys.executable, SUPPORT / "fuzz_loaders.py", *LOADERS, "--cases", "150"]
    child = subprocess.run(command, capture_output=True, text=True)
    assert child.returncode == 0, child.stdout + child.stderr
    loaded = [int(line.split()[3]) for line in child.stdout.splitlines()]
    assert len(loaded) == 3 and all(5 < count < 120 for count in loaded)
