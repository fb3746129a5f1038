"""The benchmarks run, and write what they say they write."""

import json
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).parents[3] / "bench"


def test_scaling_lists_a_speedup_for_each_case_and_number_of_threads(tmp_path):
    file = tmp_path / "scaling.json"
    options = ["--cases", "2000-rows", "--rounds", "2", "--threads", "8", "64", "--json", file]
    subprocess.run([sys.executable, BENCH / "scaling.py", *options], check=True, timeout=300)
    results = json.loads(file.read_text("utf-8"))
    assert [its.pop("speedup") > 0 for its in results] == [True, True]
    assert results == [{"case": "2000-rows", "threads": threads} for threads in (8, 64)]
