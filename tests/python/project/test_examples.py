"""The scripts in examples/ run, and find what they say."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(path):
    return runpy.run_path(str(EXAMPLES / path), run_name="__main__")


def test_the_demo_predicts_prices():
    assert run("demo.py")["r2"] > 0.97


def test_the_xgboost_script_runs_with_either_import(tmp_path):
    script, ours = (EXAMPLES / "xgboost_script.py").read_text("utf-8"), run("xgboost_script.py")
    original = tmp_path / "original.py"
    original.write_text(script.replace("import exactgbm as xgb", "import xgboost as xgb"))
    theirs = run(original)
    assert [its["xgb"].__name__ for its in (ours, theirs)] == ["exactgbm", "xgboost"]
    assert list(ours["folds"].columns) == list(theirs["folds"].columns)
    assert ours["auc"] == pytest.approx(theirs["auc"], abs=0.015)
    assert ours["accuracy"] == pytest.approx(theirs["accuracy"], abs=0.03)


def test_the_tuned_model_is_the_one_that_is_served():
    found = run("tune_and_explain.py")
    assert found["auc"] > 0.8
    assert found["chance"] == found["model"].predict_proba(found["X_test"][:1])[0, 1]
    assert Path("credit_shap.png").exists()


def test_the_intervals_hold_about_four_prices_in_five():
    assert run("price_intervals.py")["coverage"] == pytest.approx(0.8, abs=0.05)


def test_a_folder_of_parquet_files_is_trained_on(monkeypatch):
    monkeypatch.setattr("sys.argv", ["parquet_folder.py", "flights", "--rounds", "5"])
    assert run("parquet_folder.py")["right"].mean() > 0.8
    assert len(list(Path("flights").iterdir())) == 12


def test_diamonds_jump_at_round_weights():
    found = run("diamond_cutoffs.py")["cutoffs"]
    assert sorted(found["high"].round(2)) == [0.3, 0.7, 0.9] and (found["jump"] > 0).all()
