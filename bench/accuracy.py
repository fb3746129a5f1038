"""Compare the held-out loss of first fits, each library with its defaults.

    pip install ".[bench-accuracy]"
    python bench/accuracy.py
    python bench/accuracy.py --tables choosing --libraries auto catboost
    python bench/accuracy.py --tables InstEval mine.parquet

The loss is log loss or RMSE on a random third of the rows. Every library gets one thread, and its
time is that of the processor, preparation included. `--threads` tables run side by side. A Parquet
file needs a column `target`, which holds classes unless its values are floats.
"""

import multiprocessing
import pickle
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import geometric_mean
from typing import Any

import lightgbm
import numpy as np
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

import exactgbm
import real_tables
import timing

GROUPS = {"choosing": real_tables.FOR_CHOOSING, "reporting": real_tables.FOR_REPORTING}
PREDICTED_ROWS = 20_000


def of(library: Any, prefix: str, classifies: bool, **options: Any) -> Any:
    return getattr(library, prefix + ("Classifier" if classifies else "Regressor"))(**options)


def new_catboost(classifies: bool, categories: list[str]) -> Any:
    import catboost

    options = {"verbose": 0, "allow_writing_files": False, "cat_features": categories}
    return of(catboost, "CatBoost", classifies, thread_count=1, **options)


def new_encoded(classifies: bool, categories: list[str]) -> Any:
    encoder = TargetEncoder(target_type="auto" if classifies else "continuous")
    columns = make_column_transformer((encoder, categories), remainder="passthrough")
    return make_pipeline(columns, of(exactgbm, "Auto", classifies, n_jobs=1))


LIBRARIES: dict[str, Callable[[bool, list[str]], Any]] = {
    "auto": lambda classifies, _: of(exactgbm, "Auto", classifies, n_jobs=1),
    "catboost": new_catboost,
    "lightgbm": lambda classifies, _: of(lightgbm, "LGBM", classifies, n_jobs=1, verbose=-1),
    "xgboost": lambda classifies, _: of(
        xgboost, "XGB", classifies, n_jobs=1, enable_categorical=True
    ),
    "exactgbm": lambda classifies, _: of(exactgbm, "ExactGBM", classifies, n_jobs=1),
    "auto-after-target-encoder": new_encoded,
}


def calibration_error(chances: Any, labels: Any) -> float:
    """The mean gap between the likeliest class's probability and its frequency, in ten bins."""
    gaps = (chances.argmax(axis=1) == labels) - chances.max(axis=1)
    bins = np.array_split(gaps[np.argsort(chances.max(axis=1))], 10)
    return float(np.mean([abs(its.mean()) for its in bins]))


def measure(name: str, libraries: list[str]) -> dict[str, Any]:
    x, y, test_x, test_y = real_tables.split(name)
    classifies = real_tables.has_classes(name, y)
    categories = [column for column in x if x[column].dtype == "category"]
    many = test_x.iloc[np.arange(PREDICTED_ROWS) % len(test_x)]
    result: dict[str, Any] = {"table": name, "rows": len(x) + len(test_x)}
    for library in libraries:
        model, start = LIBRARIES[library](classifies, categories), time.process_time()
        model.fit(x, y)
        own = result[library] = {"seconds": time.process_time() - start}
        predict = model.predict_proba if classifies else model.predict
        predictions, start = predict(test_x), time.process_time()
        predict(many, **({"thread_count": 1} if library == "catboost" else {}))
        own["prediction"] = (time.process_time() - start) / len(many)
        own["bytes"] = len(pickle.dumps(model.get_booster() if library == "auto" else model))
        if classifies:
            own["loss"] = log_loss(test_y, predictions, labels=np.unique(y))
            own["calibration"] = calibration_error(predictions, test_y)
        else:
            own["loss"] = root_mean_squared_error(test_y, predictions)
        if library == "auto" and not classifies:
            low, high = model.predict_interval(test_x).T
            own["coverage"] = np.mean((low <= test_y) & (test_y <= high))
    return result


def print_summary(results: list[dict[str, Any]], libraries: list[str]) -> None:
    print("\nGeometric means of the ratios to CatBoost.\n")
    timing.print_header(
        "Library",
        "Loss",
        "Tables won",
        "Worst",
        "Time",
        "Size",
        "Prediction time",
        "Calibration error",
    )
    for library in libraries:
        loss, *others = (
            [its[library][key] / its["catboost"][key] for its in results]
            for key in ("loss", "seconds", "bytes", "prediction")
        )
        errors = [its[library]["calibration"] for its in results if "calibration" in its[library]]
        scores = f"{geometric_mean(loss):.3f}", sum(its < 1 for its in loss), f"{max(loss):.3f}"
        costs = (f"{geometric_mean(its):.2f}" for its in others)
        timing.print_row([library, *scores, *costs, f"{np.mean(errors):.3f}" if errors else ""])


def main() -> None:
    parser = timing.make_parser(__doc__)
    parser.add_argument("--tables", nargs="+", default=["reporting"], help="groups, names or files")
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES, default=list(LIBRARIES)[:5])
    options = timing.parse(parser)
    names = [name for its in options.tables for name in GROUPS.get(its, [its])]
    timing.print_header("Table", "Rows", *options.libraries, "90% intervals cover")
    results = []
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(options.threads, spawn) as pool:
        for result in pool.map(partial(measure, libraries=options.libraries), names):
            results.append(result)
            cells = (
                f"{result[its]['loss']:.5g} ({result[its]['seconds']:.1f} s)"
                for its in options.libraries
            )
            coverage = result.get("auto", {}).get("coverage")
            timing.print_row(
                [
                    result["table"],
                    f"{result['rows']:,}",
                    *cells,
                    f"{coverage:.1%}" if coverage else "",
                ]
            )
    if "catboost" in options.libraries:
        print_summary(results, options.libraries)
    timing.write_json(options, results)


if __name__ == "__main__":
    main()
