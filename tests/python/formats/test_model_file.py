import copy
import json
import os
import pickle
import signal
import stat
import subprocess
import sys

import numpy as np
import pytest

import exactgbm as egb
from samples import classes, frame, frame_booster, matrix


@pytest.fixture(scope="module")
def booster():
    booster = frame_booster()
    booster.set_attr(owner="ü", best_iteration=1)
    return booster


def load(content):
    return egb.Booster(model_file=content.encode() if isinstance(content, str) else content)


def test_the_sample_has_every_kind_of_split(booster):
    content = booster.save_raw()
    assert b'"-Infinity"' in content and b'"categories"' in content


def test_every_kind_of_copy_has_the_same_bytes_and_predictions(booster, tmp_path):
    path = tmp_path / "モデル 1.json"
    booster.save_model(path)
    assert path.read_bytes() == booster.save_raw()
    copies = [egb.Booster(model_file=source) for source in (path, str(path), booster.save_raw())]
    copies += [pickle.loads(pickle.dumps(booster)), copy.copy(booster), copy.deepcopy(booster)]
    for other in copies:
        assert other.save_raw() == booster.save_raw()
        np.testing.assert_array_equal(other.predict(frame()[0]), booster.predict(frame()[0]))
        other.set_attr(owner="somebody else")
    assert booster.attr("owner") == "ü"


def test_several_outputs_and_parallel_trees_survive():
    x, y = classes(3)
    params = {"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 2}
    booster = egb.train(params | {"subsample": 0.7}, egb.DMatrix(x, y), 2)
    np.testing.assert_array_equal(load(booster.save_raw()).predict(x), booster.predict(x))


def test_a_model_without_rounds_and_a_booster_without_a_model_survive():
    empty = load(egb.train({"base_score": 3}, matrix(), 0).save_raw())
    assert empty.predict(np.zeros((1, 4))) == [3]
    with pytest.raises(ValueError, match="no model yet"):
        pickle.loads(pickle.dumps(egb.Booster({"eta": 1}))).predict(np.zeros((1, 4)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_went_through_an_editor_loads_the_same(booster, encoding):
    def reordered(pairs):
        return {key: int(v) if isinstance(v, float) and v == 1 else v for key, v in pairs[::-1]}

    document = json.loads(booster.save_raw(), object_pairs_hook=reordered)
    text = json.dumps(document, indent="\t", ensure_ascii=False).replace("\n", "\r\n") + "\r\n"
    assert load(text.encode(encoding)).save_raw() == booster.save_raw()


def test_a_file_cut_at_any_byte_is_refused(booster):
    content = booster.save_raw()
    for length in range(len(content)):
        with pytest.raises(ValueError, match="cut short"):
            load(content[:length])


def places(node):
    """Yield every (parent, key) in a JSON document."""
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def test_any_replaced_value_is_refused_or_gives_a_usable_model():
    document, x = json.loads(frame_booster(1).save_raw()), frame(3)[0].to_numpy()
    strangers = [None, True, -7, 2**31, 10**400, 1.5, float("nan"), "x", [], [[1]], {}]
    tried = refused = 0
    for parent, key in places(document):
        original = parent[key]
        for parent[key] in strangers:
            tried += 1
            try:
                loaded = load(json.dumps(document))
            except ValueError:
                refused += 1
                continue
            assert load(loaded.save_raw()).get_dump() == loaded.get_dump()
            assert np.isfinite(loaded.predict_row([x[0, 0], None, None]))
        parent[key] = original
    assert refused > 0.8 * tried


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 3, "format version 3.*upgrade"),
        (["format"], "other", "not a model"),
        (["surprise"], 1, "'surprise' is unknown"),
        (["objective"], "reg:magic", "objective must be"),
        (["intercepts"], [0.0, 0.0], r"round 0, it must hold 1 tree\(s\) for each of 2"),
        (["intercepts", 0], float("inf"), "finite"),
        (["schema", "features"], 10**12, "features"),
        (["attributes", "best_iteration"], "2", "one of the 2 rounds"),
        (["training", 0, "end"], 10**15, "entry 0 of 'training'"),
        (["training", 0, "end"], 1, "covers 1 rounds, but 'rounds' holds 2"),
        (["training", 0, "params", "eta"], "0.5", "eta is not in its plain form"),
        (["training", 0, "params", "monotone_constraints"], {"size": 1}, "plain form"),
        (["rounds", 1], [], "round 1"),
        (["rounds", 1, 0, "left", 1], 0, "round 1, node 1"),
        (["rounds", 0, 0, "feature", 0], 3, "feature 3"),
        (["rounds", 0, 0, "value", 0], True, "'value' must hold only numbers"),
        (["rounds", 0, 0, "categories", 0], [4], "categories that feature 1 lacks"),
    ],
)
def test_damage_is_named(booster, path, value, message):
    parent = document = json.loads(booster.save_raw())
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    with pytest.raises(ValueError, match=message):
        load(json.dumps(document))


@pytest.mark.parametrize(
    "content",
    [b"[" * 200_000, b'{"a":' * 200_000, b"9" * 100_000, b"\xff\xfe\xfd", b"null", b"[]"],
    ids=["lists", "objects", "digits", "bytes", "null", "empty"],
)
def test_other_content_is_refused_and_the_model_stays(booster, content):
    target = booster.copy()
    with pytest.raises(ValueError, match="cannot load a model"):
        target.load_model(content)
    assert target.save_raw() == booster.save_raw()


def test_a_pickle_or_a_repeated_key_is_refused(booster):
    with pytest.raises(ValueError, match="not JSON"):
        load(pickle.dumps(booster))
    with pytest.raises(ValueError, match="'intercepts' appears twice"):
        load(b'{"intercepts":[7],' + booster.save_raw()[1:])


@pytest.mark.posix
def test_saving_keeps_permissions_and_links(booster, tmp_path):
    target, link, plain = tmp_path / "v1.json", tmp_path / "latest.json", tmp_path / "plain"
    link.symlink_to(target.name)
    plain.touch()
    booster.save_model(link)
    assert target.stat().st_mode == plain.stat().st_mode
    target.chmod(0o640)
    booster[:1].save_model(link)
    assert link.is_symlink() and target.read_bytes() == booster[:1].save_raw()
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.posix
def test_saving_writes_into_a_pipe(booster, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        booster.save_model(pipe)
        assert reader.read() == booster.save_raw()


def test_a_failed_save_names_the_path_or_the_format(booster, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent(/|\\\\)model\.json"):
        booster.save_model(tmp_path / "absent" / "model.json")
    with pytest.raises(ValueError, match="format must be"):
        booster.save_model(tmp_path / "model.json", format="yaml")
    assert not list(tmp_path.iterdir())


KILLED_FOR_SIZE = -getattr(signal, "SIGXFSZ", 0)
SAVE_PAST_A_SIZE_LIMIT = """
import resource, signal, sys, exactgbm
booster = exactgbm.Booster(model_file=sys.argv[1])[:1]
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
booster.save_model(sys.argv[1])
"""


@pytest.mark.parametrize(("handler", "status"), [("SIG_IGN", 1), ("SIG_DFL", KILLED_FOR_SIZE)])
@pytest.mark.posix
def test_a_full_disk_or_a_kill_halfway_leaves_the_earlier_file(booster, tmp_path, handler, status):
    booster.save_model(path := tmp_path / "model.json")
    command = [sys.executable, "-c", SAVE_PAST_A_SIZE_LIMIT, path, handler]
    child = subprocess.run(command, capture_output=True, text=True)
    assert child.returncode == status
    assert path.read_bytes() == booster.save_raw()
    if status == 1:
        assert "File too large" in child.stderr and list(tmp_path.iterdir()) == [path]


CHECKPOINT_PAST_A_SIZE_LIMIT = """
import resource, signal, sys, exactgbm as egb
as_pickle = sys.argv[2] == "pkl"
checkpoint = egb.callback.TrainingCheckPoint(sys.argv[1], interval=1, as_pickle=as_pickle)
dtrain = egb.DMatrix([[row] for row in range(50)], [row % 7 for row in range(50)])
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[3]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))
egb.train({"max_depth": 2}, dtrain, 100, callbacks=[checkpoint])
"""


@pytest.mark.parametrize(
    ("suffix", "handler", "status"), [("json", "SIG_IGN", 1), ("pkl", "SIG_DFL", KILLED_FOR_SIZE)]
)
@pytest.mark.posix
def test_a_full_disk_or_a_kill_leaves_only_whole_checkpoints(tmp_path, suffix, handler, status):
    folder = tmp_path / "実験 1"
    command = [sys.executable, "-c", CHECKPOINT_PAST_A_SIZE_LIMIT, folder, suffix, handler]
    assert subprocess.run(command, capture_output=True).returncode == status
    read = pickle.loads if suffix == "pkl" else load
    rounds = sorted(read(path.read_bytes()).num_boosted_rounds() for path in folder.glob("model*"))
    assert len(rounds) > 2 and rounds == list(range(2, len(rounds) + 2))
