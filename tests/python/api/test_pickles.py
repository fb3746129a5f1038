"""Old pickles load whole, and new ones name nothing that is private."""

import copy
import io
import json
import pickle
import pickletools
import subprocess
import sys

import cloudpickle
import joblib
import pytest

from pickled_objects import FOLDER, behaviour, objects

NAMES = sorted(path.stem for path in FOLDER.glob("*.pkl"))
PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)
LOAD_BEFORE_ANY_IMPORT = """
import pickle, sys
assert "exactgbm" not in sys.modules
print(repr(pickle.load(sys.stdin.buffer)))
"""


# Results that the first release got wrong, and the right ones.
CORRECTED = {
    # The digest of a model newly trained from a base_margin, whose intercept is now 0
    "dmatrix-frame": ("4ec7662c49a2df75", "95ee53356dfc1e4f"),
    # NDCG with tied predictions
    "estimator-ranker": ("ndcg@32:0.9430951516898795", "ndcg@32:0.94597912065188"),
}


@pytest.fixture(scope="module")
def fresh():
    return objects()


def pinned(name):
    return (FOLDER / f"{name}.pkl").read_bytes()


def expected(name):
    text = (FOLDER / f"{name}.expected.json").read_text("utf-8")
    return json.loads(text.replace(*CORRECTED[name]) if name in CORRECTED else text)


def private_names(content):
    """The package's private modules, classes and functions that a pickle asks for."""
    asked = []

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            asked.append(f"{module}.{name}")
            return super().find_class(module, name)

    Recorder(io.BytesIO(content)).load()
    asked += [text for _, text, _ in pickletools.genops(content) if isinstance(text, str)]
    return {name for name in asked if name.startswith("exactgbm") and "._" in name}


def through_joblib(thing):
    file = io.BytesIO()
    joblib.dump(thing, file)
    assert b"exactgbm._" not in file.getvalue()
    file.seek(0)
    return joblib.load(file)


def test_there_is_an_old_pickle_of_every_object(fresh):
    assert sorted(fresh) == NAMES
    assert {"exactgbm._dmatrix.DMatrix", "exactgbm._schema"} < private_names(
        pinned("dmatrix-frame")
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_pickle_of_the_first_release_does_what_it_did(name):
    loaded = pickle.loads(pinned(name))
    assert behaviour(loaded) == expected(name)
    assert private_names(pickle.dumps(loaded)) == set()


@pytest.mark.parametrize("name", ["dmatrix-frame", "other-audit"])
def test_an_old_pickle_loads_where_the_package_is_not_imported_yet(name):
    command = [sys.executable, "-c", LOAD_BEFORE_ANY_IMPORT]
    output = subprocess.check_output(command, input=pinned(name), timeout=300)
    assert output.decode().strip() == expected(name)[0]


@pytest.mark.parametrize("name", NAMES)
def test_a_new_pickle_names_only_what_is_public_and_loses_nothing(fresh, name):
    thing = fresh[name]
    contents = [pickle.dumps(thing, protocol) for protocol in PROTOCOLS]
    contents.append(cloudpickle.dumps(thing))
    assert set().union(*map(private_names, contents)) == set()
    for twin in (*map(pickle.loads, contents), through_joblib(thing), copy.deepcopy(thing)):
        assert behaviour(twin) == expected(name)
