"""What Windows does differently. Each test runs on every system."""

import io
import multiprocessing
import os
import sys
import threading
from concurrent.futures import ProcessPoolExecutor

import pytest

import exactgbm as egb
from exactgbm._basics import system
from samples import regression


def trained_bytes(data):
    return egb.train({"nthread": 2}, data, 3).save_raw()


def test_a_spawned_process_trains_the_same_model():
    data = egb.DMatrix(*regression())
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(trained_bytes, data).result() == trained_bytes(data)


def test_paths_outside_ascii(tmp_path):
    class Whole(egb.DataIter):
        def reset(self):
            self.left = [regression()]

        def next(self, input_data):
            for x, y in self.left:
                input_data(data=x, label=y)
            return bool(self.left and self.left.pop())

    (folder := tmp_path / "Köln 東京").mkdir()
    booster = egb.train({}, egb.ExtMemQuantileDMatrix(Whole(folder)), 2)
    booster.save_model(path := folder / "модель.json")
    assert egb.Booster(model_file=str(path)).save_raw() == booster.save_raw()


def test_scores_print_in_a_narrow_code_page(monkeypatch):
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    data = egb.DMatrix(*regression())
    egb.train({}, data, 1, [(data, "Köln東")])
    assert "Köln\\u6771-rmse" in output.buffer.getvalue().decode("cp1252")


@pytest.fixture
def open_model(tmp_path, monkeypatch):
    """A saved model that a reader holds open, which blocks replacing it as on Windows."""
    (path := tmp_path / "model.json").write_bytes(b"old")
    monkeypatch.setattr(system, "REPLACING_SECONDS", 0.5)
    with path.open("rb") as reader:

        def replace(*paths, replace=os.replace):
            if not reader.closed:
                raise PermissionError(13, "Access is denied")
            replace(*paths)

        if os.name != "nt":
            monkeypatch.setattr(os, "replace", replace)
        yield path, reader


def test_saving_waits_for_a_reader(open_model):
    (path, reader), booster = open_model, egb.train({}, egb.DMatrix(*regression()), 1)
    threading.Timer(0.1, reader.close).start()
    booster.save_model(path)
    assert path.read_bytes() == booster.save_raw()


def test_a_file_that_stays_open_is_named_and_kept(open_model):
    path, _ = open_model
    with pytest.raises(PermissionError, match=r"may have the file open.*model\.json"):
        egb.train({}, egb.DMatrix(*regression()), 1).save_model(path)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == b"old"
