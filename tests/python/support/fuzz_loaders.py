"""A seeded fuzzer for the three model loaders, under a cap of 1 GB of memory.

    python tests/python/support/fuzz_loaders.py ubjson --first 0 --seconds 600

A case is a valid file, changed in its structure or in its bytes, and its number alone reproduces
it. It must raise ValueError quickly, or give a model that predicts, dumps and saves.
"""

import argparse
import contextlib
import copy
import faulthandler
import functools
import itertools
import json
import math
import random
import struct
import sys
import time
import traceback
import warnings
import zipfile
from pathlib import Path

import numpy as np

import exactgbm as egb
from exactgbm._formats.xgboost import ubjson

LOADERS = ("native", "json", "ubjson")
MEMORY_CAP, SECONDS_A_CASE = 2**30, 10
INTEGERS = [
    -1,
    0,
    1,
    2,
    3,
    7,
    255,
    100_000,
    2**24 - 2,
    2**25,
    2**31 - 1,
    2**31,
    2**63,
    -(2**63),
    10**400,
]
REALS = [
    0.0,
    -0.0,
    0.5,
    -1.5,
    5e-324,
    1e-45,
    3e38,
    1e39,
    1.7e308,
    -1.7e308,
    math.inf,
    -math.inf,
    math.nan,
]
TEXTS = [
    "",
    "c",
    "[]",
    "[1,2]",
    "(0.5,)",
    "[[1]]",
    "[" * 2000,
    "1e999",
    "NaN",
    "-Infinity",
    "²",
    "\udc80",
    "\0",
]
TEXTS += [*map(str, INTEGERS), "dart", "code", "category", "empty", "datetime", "multi:softmax"]
STRANGERS = [None, True, False, [], {}, [[]], [None], {"a": {}}, *INTEGERS, *REALS, *TEXTS]
TOKENS = [bytes([byte]) for byte in b'[]{}",:#$-eSLlUidDZN\0\x7f\x80\xff'] + [
    b"\xff" * 8,
    b"9" * 30,
]


def cap_memory():
    """Allow 1 GB on top of the address space that the libraries have reserved. Needs Linux."""
    if sys.platform != "linux":
        return
    import resource

    reserved = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (reserved + MEMORY_CAP, reserved + MEMORY_CAP))


def to_ubjson(value):
    if value is None or isinstance(value, bool):
        return {None: b"Z", True: b"T", False: b"F"}[value]
    if isinstance(value, int):
        return b"L" + struct.pack(">q", max(-(2**63), min(value, 2**63 - 1)))
    if isinstance(value, float):
        return b"D" + struct.pack(">d", value)
    if isinstance(value, str):
        text = value.encode(errors="surrogatepass")
        return b"S" + to_ubjson(len(text)) + text
    if isinstance(value, dict):
        return b"{" + b"".join(to_ubjson(k)[1:] + to_ubjson(v) for k, v in value.items()) + b"}"
    items = list(map(to_ubjson, value))
    if {item[:1] for item in items} in ({b"L"}, {b"D"}):
        return b"[$" + items[0][:1] + b"#" + to_ubjson(len(items)) + b"".join(i[1:] for i in items)
    return b"[#" + to_ubjson(len(items)) + b"".join(items)


def own_models():
    rng = np.random.default_rng(0)
    x = np.column_stack(
        [rng.normal(size=60), rng.integers(0, 5, 60), 20180131 + rng.integers(0, 2, 60)]
    )
    y = (x[:, 0] > 0) * 1 + x[:, 1] % 2 + x[:, 2] % 2
    x[y == 3, 0] = np.nan
    data = egb.DMatrix(x, y, missing=-9, feature_names=list("abc"), feature_types=list("qcq"))
    for params in (
        {"monotone_constraints": [1], "interaction_constraints": [[0, 1, 2]], "max_depth": 3},
        {"objective": "multi:softprob", "num_class": 4, "max_depth": 1},
        {"objective": "reg:quantileerror", "quantile_alpha": [0.2, 0.8], "max_depth": 2},
        {"objective": "count:poisson", "num_parallel_tree": 2, "max_depth": 2},
    ):
        booster = egb.train(params | {"min_category_rows": 0, "nthread": 1}, data, 2)
        booster.set_attr(best_iteration=1, best_score=0.5)
        yield booster


@functools.cache
def seeds(loader):
    """Return valid files: our models, our exports, and what XGBoost wrote in xgboost_files."""
    theirs = []
    for path in sorted((Path(__file__).parents[1] / "xgboost_files").glob("*.zip")):
        with zipfile.ZipFile(path) as archive:
            suffix = ".ubj" if loader == "ubjson" else ".json"
            names = [name for name in archive.namelist() if name.endswith(suffix)]
            theirs += [archive.read(name) for name in names if name != "predictions.json"]
    rich = [content for content in theirs if b"town" in content or b"weight_drop" in content]
    if loader == "native":
        imported = [egb.Booster(model_file=content) for content in rich + theirs[::10]]
        return [bytes(booster.save_raw()) for booster in [*own_models()] * 10 + imported]
    exports = [bytes(booster.save_raw("xgboost")) for booster in own_models()]
    if loader == "ubjson":
        exports = [to_ubjson(json.loads(content)) for content in exports]
    return theirs + (rich + exports) * 5


def change_structure(document, rng):
    """Change one place. Walking down at random reaches headers as often as the trees' numbers."""
    parent = document
    while parent:
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        value = parent[key]
        if not (isinstance(value, dict | list) and value and rng.random() < 0.9):
            break
        parent = value
    else:
        return
    if rng.random() < 0.5:
        parent, key = rng.choice(list(places(document)))
        value = parent[key]
    move = rng.random()
    if move < 0.1:
        del parent[key]
    elif move < 0.15 and isinstance(parent, list):
        parent.insert(key, copy.deepcopy(value))
    elif move < 0.25:
        other, place = rng.choice(list(places(document)))
        parent[key] = copy.deepcopy(other[place])
    elif move < 0.35 and isinstance(parent, list):
        parent[:] = [
            copy.deepcopy(rng.choice([*REALS, value])) if type(value) is float else value
        ] * len(parent)
    elif move < 0.85 and type(value) in (int, float, str):
        nearby = [value + 1, value - 1] * 4 if type(value) is int else []
        parent[key] = rng.choice({int: INTEGERS + nearby, float: REALS, str: TEXTS}[type(value)])
    else:
        parent[key] = copy.deepcopy(rng.choice(STRANGERS))


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def change_bytes(content, rng):
    at, source = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
    token = rng.choice(TOKENS)
    pieces = [b"", token, token * 5000, rng.randbytes(1), b"%d" % rng.randrange(10)]
    piece = rng.choice([*pieces, content[source : source + rng.randrange(40)]])
    return content[:at] + piece + content[at + rng.choice([0, 1, len(piece), len(piece), 8]) :]


def case(loader, number):
    rng = random.Random(number)
    content, changes = rng.choice(seeds(loader)), rng.choice([1, 1, 1, 2, 3, 6])
    if rng.random() < 0.35:
        for _ in range(changes):
            content = change_bytes(content, rng)
        return content
    document = ubjson.parse(content) if loader == "ubjson" else json.loads(content)
    for _ in range(changes):
        change_structure(document, rng)
    return to_ubjson(document) if loader == "ubjson" else json.dumps(document).encode()


def exercise(content):
    """Return whether the file loads. Any exception is a finding."""
    try:
        booster = egb.Booster({"nthread": 1}, model_file=content)
    except ValueError:
        return False
    saved = booster.save_raw()
    again = egb.Booster({"nthread": 1}, model_file=saved)
    assert again.save_raw() == saved
    booster.get_dump(with_stats=True)
    booster.get_dump(dump_format="json")
    booster.get_score(importance_type="total_gain")
    features, outputs = booster.num_features(), len(json.loads(saved)["intercepts"])
    if features * outputs > 1000:  # then the answers are large, whatever the model does
        return True
    x = np.random.default_rng(0).choice([np.nan, -np.inf, -1, 0, 1, 2, 1e30], (9, features))
    x[:, [its == "c" for its in booster.feature_types or "q" * features]] = np.nan
    np.testing.assert_array_equal(again.predict(x), booster.predict(x))
    np.testing.assert_array_equal(booster.predict_row(x[0]), booster.predict(x)[0])
    booster.predict(x, pred_leaf=True)
    with contextlib.suppress(ValueError):  # SHAP and the exports may refuse by name
        booster.predict(x, pred_contribs=True)
    with contextlib.suppress(ValueError):
        booster.save_raw("onnx")
    try:
        exported = booster.save_raw("xgboost")
    except ValueError:
        return True
    egb.Booster(model_file=exported)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loaders", nargs="+", choices=LOADERS)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--cases", type=int, default=None, help="for each loader")
    parser.add_argument("--seconds", type=float, default=math.inf, help="for each loader")
    options = parser.parse_args()
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", UserWarning)
    faulthandler.enable()
    cap_memory()
    findings = 0
    for loader in options.loaders:
        tried, loaded, end = 0, 0, time.monotonic() + options.seconds
        for number in itertools.islice(itertools.count(options.first), options.cases):
            if time.monotonic() > end:
                break
            content, start = case(loader, number), time.process_time()
            tried += 1
            try:
                loaded += exercise(content)
                assert time.process_time() - start < SECONDS_A_CASE, "too slow"
            except Exception:
                findings += 1
                print(f"{loader} case {number}: {traceback.format_exc(-2)}", flush=True)
        print(f"{loader}: {tried} cases, {loaded} loaded")
    sys.exit(findings > 0)


if __name__ == "__main__":
    main()
