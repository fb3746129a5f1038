"""`DMatrix(path)` and `save_binary`."""

import json
import pickle
import zlib

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import exactgbm as egb
from samples import frame, regression

LIBSVM = "1 qid:7 0:1.5 2:3 # a comment\n0 qid:7 1:-2\n\n2 qid:9 2:1e3\n"
CELLS = [[1.5, 0, 3], [0, -2, 0], [0, 0, 1000]]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r")]
)
def test_text_files(tmp_path, encoding, newline):
    (path := tmp_path / "Köln 1.txt").write_text(LIBSVM, encoding, newline=newline)
    data = egb.DMatrix(f"{path}?format=libsvm", weight=[1, 2])
    assert_array_equal(data.get_data().toarray(), CELLS)
    assert (list(data.get_label()), list(data.get_group()), list(data.get_weight())) == (
        [1, 0, 2],
        [2, 1],
        [1, 2],
    )
    path.write_text('1.5, 1,"3"\n,0,4\n', encoding, newline=newline)
    data = egb.DMatrix(f"{path}?format=csv&label_column=1")
    assert (list(data.get_label()), data.num_nonmissing()) == ([1, 0], 3)


def test_a_libsvm_file_may_lack_the_last_columns(tmp_path):
    booster = egb.train({}, egb.DMatrix(CELLS, [1, 0, 2]), 3)
    (path := tmp_path / "test.txt").write_text("0 1:-2\n")
    assert_array_equal(
        booster.predict(egb.DMatrix(f"{path}?format=libsvm")), booster.predict(CELLS[1:2])
    )


@pytest.mark.parametrize(
    ("content", "query", "message"),
    [
        (LIBSVM.encode(), "", r"add \?format=libsvm"),
        (LIBSVM.encode(), "?format=libsvn", "Did you mean 'libsvm'"),
        (LIBSVM.encode(), "?format=libsvm&colour=1", "'colour' is unknown"),
        (LIBSVM.encode("utf-16"), "?format=libsvm", "not text in UTF-8"),
        (b"1 a:b", "?format=libsvm", "not in the LIBSVM format"),
        (b"size,price\n1,2", "?format=csv", "no header"),
        (b"\x01\xab\xff\xff", "", "of XGBoost's"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, query, message):
    (path := tmp_path / "rows").write_bytes(content)
    with pytest.raises(ValueError, match=f"cannot read .*rows.*{message}"):
        egb.DMatrix(f"{path}{query}")


def matrices():
    (x, y), (table, labels) = regression(), frame()
    table["grade"] = pd.Categorical(
        np.where(labels > labels.mean(), "A", "B"), ["B", "C", "A"], ordered=True
    )
    table["day"] = pd.date_range("2024-01-01", periods=len(table))
    return {
        "dense": egb.DMatrix(
            x, np.c_[y, -y], base_margin=np.c_[y, y], feature_weights=[1, 2, 3, 4], missing=x[0, 0]
        ),
        "sparse": egb.DMatrix(
            scipy.sparse.csr_array(x * (x > 0)), y, missing=0, group=[len(y) - 5, 5], weight=[1, 2]
        ),
        "frame": egb.DMatrix(
            table, labels, label_lower_bound=labels, label_upper_bound=labels + np.inf
        ),
    }


@pytest.mark.parametrize("kind", ["dense", "sparse", "frame"])
def test_a_binary_file_holds_everything(tmp_path, kind):
    data, path = matrices()[kind], tmp_path / "train.buffer"
    data.save_binary(path)
    params = {"colsample_bynode": 0.6} | (
        {"monotone_constraints": {"grade": 1}} if kind == "frame" else {}
    )
    loaded = pickle.loads(pickle.dumps(egb.DMatrix(path)))
    assert egb.train(params, loaded, 3).save_raw() == egb.train(params, data, 3).save_raw()
    loaded.save_binary(again := tmp_path / "again")
    assert again.read_bytes() == path.read_bytes()


def resealed(content, change):
    opening, head, arrays = content[:-4].split(b"\n", 2)
    body = b"\n".join([opening, json.dumps(change(json.loads(head))).encode(), arrays])
    return body + zlib.crc32(body).to_bytes(4, "little")


@pytest.mark.parametrize("kind", ["dense", "sparse", "frame"])
def test_damage_to_a_binary_file_is_refused(tmp_path, kind):
    matrices()[kind].save_binary(path := tmp_path / "data")
    content = path.read_bytes()
    cases = [
        (content[:-9], "cut short"),
        (content[:-9] + bytes([content[-9] ^ 1]) + content[-8:], "checksum"),
        (resealed(content, lambda head: head | {"version": 2}), "version 2.*upgrade"),
        (resealed(content, lambda head: head | {"rows": 3}), "cannot read"),
        (resealed(content, lambda head: head | {"arrays": [["columns", "O", [1]]]}), "wrong type"),
        (
            resealed(content, lambda head: head | {"arrays": [["columns", "<f8", [10**12]]]}),
            "cannot read",
        ),
    ]
    for key in json.loads(content.split(b"\n")[1]):
        cases.append(
            (resealed(content, lambda head, key=key: head | {key: [[["x"]]]}), "cannot read")
        )
    for damaged, message in cases:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=message):
            egb.DMatrix(path)
