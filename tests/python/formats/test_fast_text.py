"""The core writes and reads the text of trees as Python's json module does."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from exactgbm import _core
from exactgbm._formats import native
from exactgbm._formats.document import parse_json

FOLDER = Path(__file__).parents[1] / "format_1"
MODELS = sorted(path for path in FOLDER.glob("*.json") if ".expected" not in path.name)


def compact(document):
    return json.dumps(document, separators=(",", ":")).encode()


def plainly_read(content):
    return native.read(parse_json(content))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_both_readers_give_the_trees_of_a_pinned_file_and_the_writer_its_text(path):
    content = path.read_bytes()
    fast, plain = native.read_as_written(content), plainly_read(content)
    assert native.write(fast) == native.write(plain)
    assert native.write(fast).partition(b'"rounds"')[2] == content.partition(b'"rounds"')[2]


def test_numbers_of_every_size_are_spelled_as_python_spells_them_and_read_back():
    rng = np.random.default_rng(0)
    powers = np.concatenate([10.0 ** np.arange(-300, 300), 2.0 ** np.arange(-1074, 1023)])
    values = [0.0, -0.0, np.finfo(float).max, *powers, *np.nextafter(powers, 0)]
    values += [*rng.integers(2**63, size=3000).view(float), *rng.uniform(2**52, 2e16, 1000)]
    values += [*rng.normal(size=3000) * 10.0 ** rng.integers(-6, 18, 3000)]
    leaf = {"output": 0, "left": [-1], "feature": [-1], "missing_left": [0], "threshold": [0.0]}
    rest = {"gain": [0.0], "cover": [1.0]}
    text = compact([[leaf | {"value": [float(x)]} | rest for x in values if np.isfinite(x)]])
    rounds, end = _core.rounds_from_json(text, 0, 1, {})
    assert (_core.rounds_to_json(rounds), end) == (text, len(text))


def test_whatever_damage_the_fast_reader_accepts_the_plain_one_reads_the_same():
    rng, outcomes = random.Random(0), []
    pieces = [b"", *(bytes([byte]) for byte in b'0159-+.eE,[]{}" '), b"null", b"1e999", b"9" * 20]
    for name in ("split-category-names", "split-presence", "parallel-trees"):
        content = (FOLDER / f"{name}.json").read_bytes()
        for _ in range(1500):
            place = rng.randrange(content.index(b'"rounds"') - 3, len(content))
            damaged = content[:place] + rng.choice(pieces) + content[place + rng.randrange(3) :]
            outcomes.append(fast := native.read_as_written(damaged))
            if fast is not None:
                assert native.write(fast) == native.write(plainly_read(damaged))
    assert 100 < outcomes.count(None) < len(outcomes) - 100


def test_rounds_elsewhere_than_at_the_top_level_or_given_twice_are_left_to_the_plain_reader():
    document = json.loads(MODELS[0].read_bytes())
    twice = compact(document)[:-1] + b',"rounds":[]}'
    document["schema"]["rounds"] = document.pop("rounds")
    assert native.read_as_written(twice) is native.read_as_written(compact(document)) is None
