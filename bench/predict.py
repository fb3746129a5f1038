"""Time prediction beside XGBoost, LightGBM and pylignum: a batch of rows, and one row at a time.

pylignum runs XGBoost's trees. Times are microseconds a row; single rows use one thread. With
--levels, the batch has one categorical column and one number, and the models are trained on it.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import models
import timing

SINGLE_ROWS = 4000  # with fewer, waking the core would be much of the fastest runs


def load_lignum(booster: Any, *, compiled: bool) -> Any:
    import lignum

    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "model.json"))
        booster.save_model(path)
        model = lignum.load(path)
        if compiled:
            model.compile(work_dir=folder)
    return model


def each(predict: Callable[[Any], Any], rows: list[np.ndarray]) -> None:
    for row in rows:
        predict(row)


def batches(problem: models.Problem, depth: int) -> tuple[list[Any], dict[str, Callable[[], Any]]]:
    """Return the three libraries' models, and their predictions of the rows that are asked."""
    ours, xgb, lgb = problem.exactgbm(depth), problem.xgboost(depth), problem.lightgbm(depth)
    return [ours, xgb, lgb], {
        "exactgbm": partial(ours.predict, problem.asked),
        "xgboost": partial(xgb.inplace_predict, problem.asked),
        "lightgbm": partial(lgb.predict, problem.asked, num_threads=problem.threads),
    }


def measure(
    problem: models.Problem, depth: int, options: argparse.Namespace
) -> Iterator[dict[str, Any]]:
    (ours, xgb, lgb), batch = batches(problem, depth)
    lig = load_lignum(xgb, compiled=options.compile_lignum)
    leaves = " / ".join(f"{models.mean_leaves(booster):.0f}" for booster in (ours, xgb, lgb))
    x, threads = problem.asked, options.threads
    batch["pylignum"] = partial(lig.predict, x, n_jobs=threads)
    rows = list(x[:SINGLE_ROWS])
    tables = [row[None] for row in rows]
    serial_xgb = xgb.copy()
    serial_xgb.set_param("nthread", 1)
    single = {
        "exactgbm": partial(each, ours.predict_row, rows),
        "xgboost": partial(each, serial_xgb.inplace_predict, tables),
        "lightgbm": partial(each, partial(lgb.predict, num_threads=1), tables),
        # Its own type, which spares it a conversion.
        "pylignum": partial(each, partial(lig.predict, n_jobs=1), [r.astype(float) for r in rows]),
    }
    for kind, work, count in [("batch", batch, len(x)), ("one row", single, len(rows))]:
        timings = timing.alternate(work, options.repeats)
        times = {name: 1e6 * taken.seconds / count for name, taken in timings.items()}
        yield {"work": f"{kind}, depth {depth}", "leaves": leaves, "microseconds": times}


def measure_levels(options: argparse.Namespace) -> None:
    timing.print_header("Rows", "Levels", "exactgbm", "XGBoost", "LightGBM")
    results = []
    for share in (10, 1):  # the time a row should stay as it is
        rows, levels = options.rows // share, options.levels // share
        rng = np.random.default_rng(0)
        codes, numbers = rng.integers(levels, size=rows), rng.normal(size=rows)
        x = np.column_stack([codes, numbers]).astype(np.float32)
        y = rng.normal(size=levels)[codes] + numbers + rng.normal(size=rows)
        problem = models.Problem(x, y, x, ["c", "q"], options.trees, options.threads)
        timings = timing.alternate(batches(problem, options.depths[0])[1], options.repeats)
        times = {name: 1e6 * taken.seconds / rows for name, taken in timings.items()}
        timing.print_row([f"{rows:,}", f"{levels:,}", *(f"{its:.2f}" for its in times.values())])
        results.append({"rows": rows, "levels": levels, "microseconds": times})
    timing.write_json(options, results)


def main() -> None:
    parser = timing.make_parser(__doc__)
    models.add_options(parser)
    parser.add_argument("--rows", type=int, default=100_000, help="rows of a batch (100000)")
    parser.add_argument("--compile-lignum", action="store_true", help="use its compiled mode")
    parser.add_argument("--levels", type=int, help="time a column of so many levels instead")
    options = timing.parse(parser)
    if options.levels:
        return measure_levels(options)
    problem = models.Problem.of(options, options.rows)
    timing.print_header(
        "Work", "Leaves: ours / XGBoost / LightGBM", "exactgbm", "XGBoost", "LightGBM", "pylignum"
    )
    results = []
    for depth in options.depths:
        for result in measure(problem, depth, options):
            ours, *peers = result["microseconds"].values()
            cells = [f"{peer:.1f} ({peer / ours:.1f}×)" for peer in peers]
            timing.print_row([result["work"], result["leaves"], f"{ours:.2f}", *cells])
            results.append(result)
    timing.write_json(options, results)


if __name__ == "__main__":
    main()
