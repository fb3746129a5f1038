"""examples/dask_parquet.py, on a cluster started from the command line."""

import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client

import exactgbm as egb

EXAMPLE = Path(__file__).parents[3] / "examples" / "dask_parquet.py"


@pytest.fixture
def scheduler(tmp_path):
    file = tmp_path / "scheduler.json"
    common = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny"]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *command, *common])
        for command in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        with Client(scheduler_file=file, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


def test_the_example_gives_the_model_of_one_machine(scheduler, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [EXAMPLE.name, scheduler, "flights", "--rounds", "5"])
    found = runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert found["accuracy"] > 0.88

    flights = pd.read_parquet("flights")
    dtrain, dvalid = (
        egb.DMatrix(rows[found["FEATURES"]], rows["arr_delay"] > 15)
        for _, rows in flights.groupby(flights["day"] > 24)
    )
    params = {"objective": "binary:logistic", "max_depth": 6}
    expected = egb.train(params, dtrain, 5, [(dvalid, "valid")], early_stopping_rounds=10)
    assert Path("late_flights.json").read_bytes() == expected.save_raw()
