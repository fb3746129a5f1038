"""Model files have the same bytes on every machine. `make without-avx` runs this under QEMU."""

import hashlib
import os
import platform
import sys
from pathlib import Path

import pytest

import exactgbm as egb
from exactgbm import _core
from portable_cases import TASKS, table, train

PARAMS = {"max_depth": 4, "subsample": 0.8, "colsample_bynode": 0.8, "nthread": 2}
# They may change only with a deliberate change to training or to the file's layout.
DIGESTS = {
    "binary:hinge": "41980cb64877e268",
    "binary:logistic": "4f88e3b1697ce8e5",
    "binary:logitraw": "262dd15dfa3b1202",
    "count:poisson": "cf0b4c9c7f6731c9",
    "multi:softmax": "cf5ba2e31e66f818",
    "multi:softprob": "dbc18df9bf763da7",
    "rank:map": "30d4a9e7e755a61d",
    "rank:ndcg": "3e5fee72bfb17ecf",
    "rank:pairwise": "050d2c7f01cbb575",
    "reg:absoluteerror": "018bbe264b3e3ef0",
    "reg:expectileerror": "de35dab74094885f",
    "reg:gamma": "bcd368931e21e09d",
    "reg:logistic": "cbd04070602c6bac",
    "reg:pseudohubererror": "efaceee8c559fc30",
    "reg:quantileerror": "5545b132c0325208",
    "reg:squarederror": "3b6ade3181133698",
    "reg:squaredlogerror": "0d15b5449e21776d",
    "reg:tweedie": "f1046ac44d5a22d7",
    "survival:aft": "c3dd8152f5e9c6d9",
    "survival:cox": "be073fb73d9bb6e5",
}

OPTIONS = {
    "57bd632199ed76d4": {
        "min_child_rows": 20,
        "sampling_method": "gradient_based",
        "feature_weights": [1, 2, 3, 4],
    },
    "c318fa4ae5f4909a": {"lambdarank_pair_method": "mean", "lambdarank_unbiased": True},
}


def digest_of(objective, options=None):
    booster = train(objective, 3000, PARAMS | (options or {}), 3)
    predictions = booster.predict(table(3000)[0]).astype("<f8").tobytes()
    return hashlib.sha256(booster.save_raw() + predictions).hexdigest()[:16]


def widest_simd_by_the_system():
    if platform.machine() not in ("x86_64", "AMD64"):
        return "baseline"
    if sys.platform != "linux":
        pytest.skip("only Linux lists the processor's instruction sets in a file")
    flags = set(Path("/proc/cpuinfo").read_text().split())
    if not {"avx2", "bmi2"} <= flags:
        return "baseline"
    return "avx512" if {"avx512f", "avx512bw", "avx512dq", "avx512vl"} <= flags else "avx2"


def test_every_objective_has_a_digest():
    assert set(TASKS) == set(DIGESTS) == set(_core.objective_names())


def test_the_core_finds_the_instruction_sets_that_the_processor_has():
    # Under QEMU the system still describes the real processor, so the Makefile names the answer.
    expected = os.environ.get("EXPECTED_SIMD") or widest_simd_by_the_system()
    assert _core.supported_simd()[-1] == expected


@pytest.mark.parametrize("objective", TASKS)
def test_the_model_and_its_predictions_have_the_pinned_bytes(objective):
    assert digest_of(objective) == DIGESTS[objective]


@pytest.mark.parametrize("digest", OPTIONS)
def test_so_have_the_options_that_draw_or_estimate(digest):
    assert digest_of("rank:ndcg", OPTIONS[digest]) == digest


def test_so_has_an_automatic_fit():
    x, y = table(600)
    x[:, 3] = x[:, 0] * 9973 // 1 % 100  # many levels
    booster = egb.auto_train(
        {}, egb.DMatrix(x, y + x[:, 3] % 2, feature_types=[*"qqqc"]), effort=0.3
    )
    assert hashlib.sha256(booster.save_raw()).hexdigest()[:16] == "b45ec484f989863d"
