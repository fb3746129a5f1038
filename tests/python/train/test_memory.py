"""The peak of memory in training, in a process that has done nothing else."""

from unittest import mock

import numpy as np
import pytest

import exactgbm as egb
from isolation import process_status, run_alone

ROWS, FEATURES = 200_000, 40


def print_peak_bytes_a_cell(search, way):
    x = np.random.default_rng(0).standard_normal((ROWS, FEATURES), dtype=np.float32)
    y = x[:, 0] * x[:, 1] + x[:, 2]
    params = {"split_search": search, "nthread": 2}
    estimator = egb.ExactGBMRegressor(n_estimators=3, **params)
    before = process_status("VmRSS")
    if way == "fit":
        estimator.fit(x, y)
    else:
        egb.train(params, egb.DMatrix(x, y, copy=way == "copy"), 3)
    print((process_status("VmHWM") - before) * 1024 / x.size)


# A float32 cell costs 4 bytes if it is copied, and then 3 for its code and its key, or 4 for its
# place in the sorted order. Histograms and the state of each row add a few.
@pytest.mark.linux
@pytest.mark.parametrize(
    ("search", "way", "least", "most"),
    [
        ("bounded", "copy", 7, 10.5),
        ("bounded", "borrow", 3, 6.5),
        ("bounded", "fit", 3, 6.5),
        ("enumerate", "copy", 8, 13),
    ],
)
def test_training_needs_a_few_bytes_a_cell(search, way, least, most):
    child = run_alone(print_peak_bytes_a_cell, search, way)
    assert child.returncode == 0, child.stderr
    assert least < float(child.stdout) < most


def print_bytes_a_cell_of_a_large_copy():
    x = np.random.default_rng(0).standard_normal((1_000_000, 28), dtype=np.float32)
    y = x[:, 0] * x[:, 1] + x[:, 2] > 0
    egb.train({}, egb.DMatrix(x[:100], y[:100]), 1)
    before = process_status("VmRSS")
    matrix = egb.DMatrix(x, y, nthread=2)
    booster = egb.train({"objective": "binary:logistic", "nthread": 2}, matrix, 5)
    shrunk = process_status("VmRSS")
    booster.predict(matrix)
    print(*((its - before) * 1024 / x.size for its in (process_status("VmHWM"), shrunk)))


@pytest.mark.linux
def test_a_large_copy_shrinks_to_two_bytes_a_cell_beside_its_codes_and_keys():
    child = run_alone(print_bytes_a_cell_of_a_large_copy)
    assert child.returncode == 0, child.stderr
    peak, shrunk = map(float, child.stdout.split())
    assert 6 < peak < 8.3
    assert 5 < shrunk < 6


def print_peak_bytes_a_cell_on_noise(threads):
    random = np.random.default_rng(0)
    x = random.standard_normal((2 * ROWS, FEATURES), dtype=np.float32)
    y, before = random.standard_normal(len(x)), process_status("VmRSS")
    with mock.patch("exactgbm._basics.threads.processors", lambda: int(threads)):
        egb.train({"nthread": int(threads), "eta": 0.1}, egb.DMatrix(x, y, copy=False), 30)
    print((process_status("VmHWM") - before) * 1024 / x.size)


# The bounds close least on noise, so its histograms grow, and many rows stay open.
@pytest.mark.linux
@pytest.mark.parametrize(("threads", "most"), [("2", 7), ("32", 9)])
def test_many_rounds_and_threads_add_little(threads, most):
    child = run_alone(print_peak_bytes_a_cell_on_noise, threads)
    assert child.returncode == 0, child.stderr
    assert 3 < float(child.stdout) < most


def print_peak_bytes_of_a_wide_table():
    random = np.random.default_rng(0)
    x = random.integers(0, 256, (2000, 12_000), dtype=np.uint8).astype(np.float32)
    egb.train({"max_depth": 10, "nthread": 2}, egb.DMatrix(x, random.normal(size=2000)), 1)
    print(process_status("VmHWM") * 1024)


@pytest.mark.linux
def test_histograms_stay_limited_once_some_have_been_evicted():
    child = run_alone(print_peak_bytes_of_a_wide_table)
    assert child.returncode == 0, child.stderr
    assert int(child.stdout) < 1.5e9


class Noise(egb.DataIter):
    BATCHES = 40

    def __init__(self, rows, features, folder):
        super().__init__(cache_prefix=folder)
        self.shape = rows // self.BATCHES, features

    def reset(self):
        self.seeds = list(range(self.BATCHES))

    def next(self, input_data):
        if not self.seeds:
            return False
        random = np.random.default_rng(self.seeds.pop())
        x = random.random(self.shape, np.float32)
        input_data(data=x, label=random.random(len(x)) < 0.5)
        return True


def train_on_files_within(megabytes, rows, features, folder):
    import resource

    limit = process_status("VmData") * 1024 + int(megabytes) * 10**6
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    matrix = egb.ExtMemQuantileDMatrix(Noise(int(rows), int(features), folder), nthread=2)
    egb.train({"objective": "binary:logistic", "max_depth": 4, "nthread": 2}, matrix, 1)


# The first is as wide as a table with bins can be.
@pytest.mark.linux
@pytest.mark.parametrize(("rows", "features"), [("8000", "5000"), ("400", "60000")])
def test_a_wide_table_in_files_needs_little_memory(rows, features, tmp_path):
    child = run_alone(train_on_files_within, "200", rows, features, str(tmp_path))
    assert child.returncode == 0, child.stderr
