"""The peak of memory in training, in a process that has done nothing else."""

import sys

import numpy as np
import pytest

import exactgbm as egb
from isolation import process_status, run_alone

ROWS, FEATURES = 200_000, 40
# A float32 cell costs 10 bytes: its copy, its place in the sorted order and its code. Histograms
# and the state of each row add a few.
LEAST_BYTES_A_CELL, MOST_BYTES_A_CELL = 4, 24


def print_peak_bytes_a_cell(search):
    x = np.random.default_rng(0).standard_normal((ROWS, FEATURES), dtype=np.float32)
    y = x[:, 0] * x[:, 1] + x[:, 2]
    before = process_status("VmRSS")
    egb.train({"split_search": search, "nthread": 2}, egb.DMatrix(x, y), 3)
    print((process_status("VmHWM") - before) * 1024 / x.size)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory accounting")
@pytest.mark.parametrize("search", ["bounded", "enumerate"])
def test_training_needs_a_few_bytes_a_cell(search):
    child = run_alone(print_peak_bytes_a_cell, search)
    assert child.returncode == 0, child.stderr
    assert LEAST_BYTES_A_CELL < float(child.stdout) < MOST_BYTES_A_CELL


def print_peak_bytes_of_a_wide_table():
    random = np.random.default_rng(0)
    x = random.integers(0, 256, (2000, 12_000), dtype=np.uint8).astype(np.float32)
    egb.train({"max_depth": 10, "nthread": 2}, egb.DMatrix(x, random.normal(size=2000)), 1)
    print(process_status("VmHWM") * 1024)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory accounting")
def test_histograms_stay_limited_once_some_have_been_evicted():
    child = run_alone(print_peak_bytes_of_a_wide_table)
    assert child.returncode == 0, child.stderr
    assert int(child.stdout) < 1.5e9
