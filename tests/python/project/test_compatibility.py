"""What every later version keeps: models of each format, and the public names and signatures."""

import json

import numpy as np
import pytest

import exactgbm as egb
import make_format_2
from exactgbm import _core
from make_format_1 import FOLDER, predictions
from public_names import LISTING, public_names

MODELS = sorted(path for path in FOLDER.glob("*.json") if ".expected" not in path.name)
LATER = [make_format_2.FOLDER / f"{name}.json" for name in make_format_2.USES]


@pytest.mark.parametrize("path", MODELS + LATER, ids=lambda path: path.stem)
def test_a_saved_model_predicts_what_it_did(path):
    expected = json.loads(path.with_suffix(".expected.json").read_bytes())
    rows, loaded = expected.pop("rows"), egb.Booster(model_file=path)
    assert len(np.unique(expected["margins"])) > 1
    for booster in (loaded, egb.Booster(model_file=loaded.save_raw())):
        assert predictions(booster, rows) == expected
        assert np.array([*map(booster.predict_row, rows)]).tolist() == expected["predictions"]


def test_the_models_cover_every_objective_and_kind_of_split():
    documents = {path.stem: json.loads(path.read_bytes()) for path in MODELS}
    assert {its["version"] for its in documents.values()} == {1}
    later = [json.loads(path.read_bytes()) for path in LATER]
    assert {its["objective"] for its in (*documents.values(), *later)} == set(
        _core.objective_names()
    )
    first = {name: its["rounds"][0][0] for name, its in documents.items()}
    assert first["split-presence"]["threshold"][0] == "-Infinity"
    assert first["split-missing-left"]["missing_left"][0]
    assert not first["split-missing-right"]["missing_left"][0]
    assert first["split-category-names"]["categories"][0]


def test_the_later_models_have_format_2():
    assert {json.loads(path.read_bytes())["version"] for path in LATER} == {2}


def test_the_public_names_and_signatures_are_the_listed_ones():
    """The listing may only grow. To add to it: python tests/python/support/public_names.py"""
    assert list(public_names()) == LISTING.read_text("utf-8").splitlines()
