"""The stated limits, sizes past 32 bits, exhausted memory, and very deep trees."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import exactgbm as egb
from exactgbm import _core
from exactgbm._api.booster import model_of
from exactgbm._basics import limits
from isolation import passes_alone, process_status

X, Y = np.arange(8.0).reshape(4, 2), np.array([0, 1, 0, 1])


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[3] / "docs" / "data.md").read_text("utf-8")
    table = page.partition("## Limits")[2]
    stated = [value for name, value in vars(limits).items() if name.startswith("MAX_")]
    assert len(stated) == 6
    for limit in stated:
        assert f" {limit:,} |" in table


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("num_class", limits.MAX_OUTPUTS),
        ("num_target", limits.MAX_OUTPUTS),
        ("nthread", limits.MAX_THREADS),
        ("num_parallel_tree", limits.MAX_PARALLEL_TREES),
        ("max_depth", 2**31 - 1),
        ("max_leaves", 2**31 - 1),
    ],
)
def test_a_parameter_past_its_limit_is_refused(name, limit):
    with pytest.raises(ValueError, match=f"{name} must be .* to {limit:,}"):
        egb.train({name: limit + 1}, egb.DMatrix(X, Y), 1)


def test_too_many_targets_or_quantiles_are_refused():
    outputs = limits.MAX_OUTPUTS + 1
    with pytest.raises(ValueError, match="100,001 outputs; the limit is 100,000"):
        egb.train({}, egb.DMatrix(X, np.zeros((4, outputs))), 1)
    params = {"objective": "reg:quantileerror", "quantile_alpha": np.linspace(0, 1, outputs)}
    with pytest.raises(ValueError, match="100,001 outputs; the limit is 100,000"):
        egb.train(params, egb.DMatrix(X, Y), 1)


def test_too_many_categories_are_refused():
    codes = np.arange(limits.MAX_CATEGORIES + 1, dtype=np.float32)[:, None]
    with pytest.raises(ValueError, match="16,777,216 categories; the limit is 16,777,215"):
        egb.DMatrix(codes, feature_types=["c"])


def test_the_most_classes_train_and_load():
    params = {"objective": "multi:softprob", "num_class": limits.MAX_OUTPUTS, "nthread": 1}
    labels = np.array([0, 1, 2, limits.MAX_OUTPUTS - 1])
    booster = egb.train(params, egb.DMatrix(X, labels), 0)
    loaded = egb.Booster(model_file=booster.save_raw())
    np.testing.assert_allclose(loaded.predict(X).sum(axis=1), 1)


@pytest.mark.posix  # for a file with holes
def test_cells_past_32_bits_are_read_from_the_right_place(tmp_path):
    rows, features = 2**16 + 64, 2**16
    marked = np.array([0, rows // 2 + 1, rows - 1])
    small = np.zeros((2, features), np.float32)
    small[1, -1] = 1
    booster = egb.train({"eta": 1, "lambda": 0}, egb.DMatrix(small, [0, 1]), 1)
    forest, context = model_of(booster).forest, _core.Context(2)
    # The file is nearly all holes, and only the last column is read: one page a row at the most.
    for order, step in (("F", 1), ("C", rows // 2 - 1)):
        x = np.memmap(tmp_path / order, np.float32, "w+", shape=(rows, features), order=order)
        (tmp_path / order).unlink()
        x = np.asarray(x)[1::step]
        x[marked % len(x), -1] = 1
        expected = x[:, -1]
        np.testing.assert_array_equal(booster.predict(x), expected)
        for method in ("plain", "walk", "codes"):
            margins = np.full((1, len(x)), 0.5)
            forest.add_margins(_core.Table.dense(x), margins, 0, 1, context, method)
            np.testing.assert_array_equal(margins[0], expected)


def exhaust_memory():
    import resource

    rng = np.random.default_rng(0)
    x = rng.random((100_000, 8))
    y = x[:, 0] + rng.random(len(x))

    def work(search):
        booster = egb.train({"nthread": 3, "split_search": search}, egb.DMatrix(x, y), 1)
        shap = booster.predict(x[:20_000], pred_contribs=True)
        return booster.save_raw(), booster.predict(x).sum(), shap.sum()

    expected, hard = work("bounded"), resource.getrlimit(resource.RLIMIT_AS)[1]
    for search in ("bounded", "enumerate"):
        failures, found = [], None
        # A little more room each time makes one allocation after another the one that fails.
        while found is None:
            room = 1024 * (process_status("VmSize") + 1024 * len(failures))
            resource.setrlimit(resource.RLIMIT_AS, (room, hard))
            try:
                found = work(search)
            except MemoryError as error:
                failures.append(str(error))
            resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
        assert found == expected
        assert "std::bad_alloc" in failures


@pytest.mark.linux
def test_running_out_of_memory_is_a_memory_error(monkeypatch):
    # Otherwise glibc holds memory in reserve, where the limit does not reach it.
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "65536")
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")
    passes_alone(exhaust_memory)


def use_a_chain(depth=10_000):
    x, y = np.arange(depth + 1.0)[:, None], np.arange(depth + 1) % 2
    dtrain = egb.DMatrix(x, y)
    params = {"max_depth": 0, "eta": 1, "lambda": 0, "base_score": 0.5, "nthread": 1}
    booster = egb.train(params, dtrain, 1)
    loaded = egb.Booster({"nthread": 1}, model_file=booster.save_raw())
    for model in (booster, loaded, pickle.loads(pickle.dumps(booster))):
        np.testing.assert_array_equal(model.predict(x[::101]), y[::101])
        assert model.predict_row(x[-2]) == y[-2]
    assert f'"depth": {depth - 1},' in booster.get_dump(dump_format="json")[0]
    assert booster.get_dump()[0].count("\n" + "\t" * depth) == 2
    assert booster.get_score() == {"f0": depth}
    for option in ("pred_contribs", "pred_interactions"):
        values = booster.predict(x[-4:], **{option: True})
        np.testing.assert_allclose(values.reshape(4, -1).sum(axis=1), y[-4:], atol=1e-9)
    exported = egb.Booster(model_file=booster.save_raw("xgboost"))
    np.testing.assert_array_equal(exported.predict(x[-4:]), y[-4:])


def use_a_chain_on_a_small_stack():
    threading.stack_size(256 * 1024)  # too little for even 32 bytes a level
    with ThreadPoolExecutor(1) as pool:
        pool.submit(use_a_chain).result()


def test_a_chain_ten_thousand_deep_needs_no_stack():
    passes_alone(use_a_chain_on_a_small_stack)
