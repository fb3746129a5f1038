"""Tables that come from an iterator, in memory and in mapped files."""

import gc
import itertools
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import exactgbm as egb
from isolation import run_alone
from samples import classes, frame, regression

CUTS = [0, 0, 1, 70, 70, 130, 200]


class Batches(egb.DataIter):
    """`passes` has the batches of each pass. The last repeats."""

    def __init__(self, *passes, cache_prefix=None):
        super().__init__(cache_prefix=cache_prefix)
        self.passes = list(passes)

    def reset(self):
        self.rest = iter(self.passes.pop(0) if len(self.passes) > 1 else self.passes[0])

    def next(self, input_data):
        batch = next(self.rest, None)
        if isinstance(batch, BaseException):
            raise batch
        if batch is not None:
            input_data(**batch)
        return batch is not None


def cut(**arrays):
    pairs = itertools.pairwise(CUTS)
    return [{name: its[begin:end] for name, its in arrays.items()} for begin, end in pairs]


@pytest.fixture(params=["memory", "files"])
def read(request, tmp_path):
    def read(batches, **options):
        if request.param == "memory":
            return egb.QuantileDMatrix(Batches(batches), **options)
        return egb.ExtMemQuantileDMatrix(Batches(batches, cache_prefix=tmp_path / "c"), **options)

    return read


def assert_same(matrix, whole, **params):
    results = []
    for data in (matrix, whole):
        history = {}
        booster = egb.train(
            params, data, 3, [(data, "a")], evals_result=history, verbose_eval=False
        )
        results.append((booster.save_raw(), history, booster.predict(data).tolist()))
    assert results[0] == results[1]
    assert booster.get_score()


@pytest.mark.parametrize("search", ["bounded", "enumerate"])
def test_batches_give_the_model_of_their_table(read, search):
    x, y = regression()
    x[:70] = x[:70].astype(np.float32)
    info = {"label": y, "weight": np.arange(200) % 3, "base_margin": y / 3}
    batches = cut(data=x, **info)
    batches[2]["data"] = batches[2]["data"].astype(np.float32)
    assert_same(read(batches), egb.DMatrix(x, **info), split_search=search, subsample=0.7)


@pytest.mark.parametrize(
    "convert", [lambda x: x, pl.from_pandas, pa.table, lambda x: x.astype({"town": "category"})]
)
def test_batches_have_categories_and_column_orders_of_their_own(read, convert):
    x, y = frame(200)
    x["town"] = x["town"].mask(x.index < 70, "Bern").mask(x.index == 0, None)
    x["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.round(y), "s")
    batches = cut(data=x, label=y)
    batches[-1]["data"] = batches[-1]["data"].iloc[:, ::-1]
    batches = [its | {"data": convert(its["data"].reset_index(drop=True))} for its in batches]
    assert_same(read(batches), egb.DMatrix(x, y), min_category_rows=0)


def test_ordered_categories_keep_their_order(read):
    x, y = frame(200)
    x["town"] = pd.Categorical(x["town"], ["東京", "Oslo", "a,b", "Köln"], ordered=True)
    assert_same(read(cut(data=x, label=y)), egb.DMatrix(x, y), monotone_constraints={"town": -1})


@pytest.mark.parametrize("options", [{}, {"missing": 0}, {"feature_types": ["q", "c", "q", "q"]}])
def test_sparse_batches(read, options):
    x, y = regression()
    x = scipy.sparse.csr_array(np.where(np.abs(x) > 1.2, np.round(x), 0))
    info = {"label": y, "weight": np.arange(200) % 4}
    assert_same(read(cut(data=x, **info), **options), egb.DMatrix(x, **info, **options))


def test_a_query_may_go_on_in_the_next_batch(read):
    (x, y), qid = classes(3), np.arange(200) // 20
    info = {"label": y, "qid": qid, "weight": 1 + qid % 2}
    assert_same(read(cut(data=x, **info)), egb.DMatrix(x, **info), objective="rank:ndcg")


def test_it_serves_as_any_other_matrix(read):
    x, y = frame(200)
    matrix, whole = read(cut(data=x, label=y)), egb.DMatrix(x, y)
    assert egb.cv({}, matrix, 2).equals(egb.cv({}, whole, 2))
    assert_same(pickle.loads(pickle.dumps(matrix)), whole)
    booster = egb.train(
        {"min_category_rows": 0}, egb.DMatrix(x[x["town"] != "Köln"], y[x["town"] != "Köln"]), 2
    )
    booster.set_param("unseen_categories", "ignore")
    assert_array_equal(booster.predict(read(cut(data=x))), booster.predict(x))
    assert egb.audit(egb.train({}, matrix, 2), matrix)


def test_progress(read, capsys):
    read(cut(data=regression()[0]), progress=True)
    assert "12batch" in capsys.readouterr().err


def mapped_in(folder):
    gc.collect()
    return str(folder) in Path("/proc/self/maps").read_text()


X, Y = regression()
GOOD = cut(data=X, label=Y)


@pytest.mark.parametrize(
    ("passes", "error", "message"),
    [
        ([GOOD, GOOD[:-1]], ValueError, "gave 6 batches, and then 5"),
        ([GOOD, []], ValueError, "gave 6 batches, and then 0; reset"),
        ([GOOD, GOOD * 2], ValueError, "and then more"),
        ([GOOD, cut(data=X[::-1], label=Y)], ValueError, "changed between passes, in batch 1"),
        ([GOOD, cut(data=X, label=-Y)], ValueError, "changed between passes, in batch 1"),
        ([GOOD, [*GOOD[:3], OSError("lost the database")]], OSError, "lost the database"),
        ([GOOD, [*GOOD[:3], KeyboardInterrupt("stop")]], KeyboardInterrupt, "stop"),
        ([[]], ValueError, "gave no batch"),
        ([[*GOOD, {"data": X}]], ValueError, "batch 6: it has only data, but the first .* label"),
        ([[*GOOD, {"data": X[:, :2], "label": Y}]], ValueError, "batch 6: it has 2 columns"),
        ([[*GOOD, {"data": X, "label": Y[:5]}]], ValueError, "batch 6: label has 5 rows"),
        ([[*GOOD, {"data": scipy.sparse.csr_array(X), "label": Y}]], TypeError, "are sparse"),
    ],
)
def test_a_bad_iterator_is_named_and_leaves_nothing_behind(tmp_path, passes, error, message):
    with pytest.raises(error, match=message) as still_held:
        egb.ExtMemQuantileDMatrix(Batches(*passes, cache_prefix=tmp_path))
    assert still_held.tb and list(tmp_path.iterdir()) == []
    assert not (sys.platform == "linux" and mapped_in(tmp_path))


def test_bad_arguments(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"under cache_prefix.*nowhere"):
        egb.DMatrix(Batches(GOOD, cache_prefix=tmp_path / "nowhere" / "cache"))
    with pytest.raises(TypeError, match=r"must be an exactgbm\.DataIter"):
        egb.ExtMemQuantileDMatrix(X)
    with pytest.raises(ValueError, match="to its input_data"):
        egb.QuantileDMatrix(Batches(GOOD), Y)
    with pytest.raises(ValueError, match="the data has no rows"):
        egb.train({}, egb.QuantileDMatrix(Batches(GOOD[:1])))


@pytest.mark.linux
def test_the_files_go_with_the_matrix(tmp_path):
    matrix = egb.ExtMemQuantileDMatrix(Batches(GOOD, cache_prefix=tmp_path))
    booster = egb.train({}, matrix, 1)
    assert mapped_in(tmp_path)
    del matrix
    assert not mapped_in(tmp_path)
    assert booster.num_boosted_rounds() == 1


def train_on_a_full_disk(folder):
    import resource

    expected = egb.train({}, egb.DMatrix(X, Y), 1).save_raw()
    matrix = egb.ExtMemQuantileDMatrix(Batches(GOOD, cache_prefix=folder))
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, most))
    with pytest.raises(OSError, match="cannot make a cache file of 6,400 bytes"):
        egb.ExtMemQuantileDMatrix(Batches(GOOD, cache_prefix=folder))
    with pytest.raises(OSError, match="cannot make a cache file"):
        egb.train({}, matrix, 1)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
    assert egb.train({}, matrix, 1).save_raw() == expected


@pytest.mark.linux
def test_a_full_disk_is_an_error(tmp_path):
    child = run_alone(train_on_a_full_disk, str(tmp_path))
    assert child.returncode == 0, child.stderr
    assert list(tmp_path.iterdir()) == []


def train_on_more_than_the_process_may_hold(folder):
    import resource

    from isolation import process_status

    x = np.random.default_rng(0).integers(0, 3, (10_000, 200)).astype(np.float32)
    batches = [{"data": x, "label": x[:, 0], "weight": np.arange(len(x)) % 50}] * 40
    limit = process_status("VmData") * 1024 + 40 * x.nbytes // 4
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    matrix = egb.ExtMemQuantileDMatrix(Batches(batches, cache_prefix=folder), nthread=1)
    booster = egb.train({"nthread": 1, "eta": 1}, matrix, 1, [(matrix, "all")])
    assert np.abs(booster.predict(matrix) - matrix.get_label()).max() < 0.01
    with pytest.raises(MemoryError):
        egb.QuantileDMatrix(Batches(batches), nthread=1)


@pytest.mark.linux
def test_a_table_four_times_the_limit_on_memory(tmp_path):
    child = run_alone(train_on_more_than_the_process_may_hold, str(tmp_path))
    assert child.returncode == 0, child.stderr


def test_a_table_in_files_that_is_too_wide_for_bins_gives_the_same_model(tmp_path):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(200, 5001)).astype(np.float32), random.normal(size=200)
    matrix = egb.ExtMemQuantileDMatrix(Batches(cut(data=x, label=y), cache_prefix=tmp_path))
    assert_same(matrix, egb.DMatrix(x, y))
