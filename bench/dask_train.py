"""Time training on Dask against one process, or count what the workers send each other.

python bench/dask_train.py --rows 4000000 --rounds 100
python bench/dask_train.py --traffic --rows 400000 4000000 --rounds 100

The cluster has `--threads` workers of one thread each, and the one process has as many threads.
Times start with the rows in memory, as an array or as a persisted Dask array, and end with a model.
"""

import argparse
from dataclasses import asdict
from functools import partial
from types import ModuleType
from typing import Any

import dask.array as da
import numpy as np
import xgboost
import xgboost.dask
from distributed import Client, LocalCluster

import exactgbm
import exactgbm.dask
import tables
import timing
from exactgbm.dask._training import ClusterSession

PARAMS = {"objective": "binary:logistic", "max_depth": 6, "eta": 0.1}
PARTITIONS_PER_WORKER = 4
HELD_OUT_ROWS = 100_000


def spread(client: Client, *arrays: np.ndarray) -> list[da.Array]:
    """Return the arrays with their partitions dealt out evenly over the workers."""
    workers = sorted(client.nthreads())
    collections = []
    for array in arrays:
        blocks = []
        for number, block in enumerate(np.array_split(array, PARTITIONS_PER_WORKER * len(workers))):
            future = client.scatter(block, workers=[workers[number % len(workers)]], hash=False)
            blocks.append(da.from_delayed(future, block.shape, block.dtype))
        collections.append(da.concatenate(blocks))
    return collections


def fit_alone(library: ModuleType, x: Any, y: Any, options: argparse.Namespace) -> Any:
    matrix = library.QuantileDMatrix(x, y, nthread=options.threads)
    return library.train(PARAMS | {"nthread": options.threads}, matrix, options.rounds)


def fit_ours(client: Client, x: da.Array, y: da.Array, rounds: int) -> Any:
    matrix = exactgbm.dask.DaskDMatrix(client, x, y)
    return exactgbm.dask.train(client, PARAMS, matrix, rounds, progress=False)["booster"]


def fit_xgboost(client: Client, x: da.Array, y: da.Array, rounds: int) -> Any:
    matrix = xgboost.dask.DaskQuantileDMatrix(client, x, y)
    loopback = xgboost.collective.Config(tracker_host_ip="127.0.0.1")
    return xgboost.dask.train(client, PARAMS, matrix, rounds, coll_cfg=loopback)["booster"]


def compare_times(client: Client, rows: int, options: argparse.Namespace) -> dict[str, Any]:
    all_x, all_y = tables.binary(rows + HELD_OUT_ROWS)
    x, y, test_x, test_y = all_x[:rows], all_y[:rows], all_x[rows:], all_y[rows:]
    on_cluster = client, *spread(client, x, y), options.rounds
    work = {
        "exactgbm": partial(fit_alone, exactgbm, x, y, options),
        "exactgbm.dask": partial(fit_ours, *on_cluster),
        "xgboost": partial(fit_alone, xgboost, x, y, options),
        "xgboost.dask": partial(fit_xgboost, *on_cluster),
    }
    chosen = {name: fit for name, fit in work.items() if name.split(".")[0] in options.libraries}
    timings = timing.alternate(chosen, options.repeats)
    if "exactgbm" in timings:
        models = [timings[name].result.save_raw() for name in ("exactgbm", "exactgbm.dask")]
        if models[0] != models[1]:
            raise SystemExit("the cluster's model differs from that of one process")
    for library in options.libraries:
        alone, cluster = timings[library].seconds, timings[f"{library}.dask"]
        p = cluster.result.inplace_predict(test_x)
        loss = -np.mean(np.log(np.where(test_y == 1, p, 1 - p)))
        figures = f"{alone:.1f}", f"{cluster.seconds:.1f}", f"{cluster.seconds / alone:.2f}"
        timing.print_row([library, f"{rows:,}", *figures, f"{loss:.4f}"])
    return {"rows": rows, "seconds": {name: its.runs for name, its in timings.items()}}


def count_traffic(client: Client, rows: int, options: argparse.Namespace) -> dict[str, Any]:
    """Count what the first worker sends. Its first round also agrees on the bins."""
    matrix = exactgbm.dask.DaskDMatrix(client, *spread(client, *tables.binary(rows)))
    run = ClusterSession(client, exactgbm.Booster(PARAMS), matrix)
    try:
        run.start()
        run.advance()
        first = asdict(run.traffic)
        for _ in range(options.rounds - 1):
            run.advance()
    finally:
        run.stop()
    tree = {
        name: (total - first[name]) / (options.rounds - 1)
        for name, total in asdict(run.traffic).items()
    }
    sizes = tree["sum_bytes"], tree["gather_bytes"], first["sum_bytes"] + first["gather_bytes"]
    counts = f"{tree['exchanges']:.1f}", f"{tree['steps']:.1f}"
    timing.print_row([f"{rows:,}", *counts, *(f"{size / 1e6:.2f}" for size in sizes)])
    return {"rows": rows, "first_round": first, "per_tree": tree}


def main() -> None:
    parser = timing.make_parser(__doc__)
    libraries = ["exactgbm", "xgboost"]
    parser.add_argument("--rows", type=int, nargs="+", default=[4_000_000], help="of 28 features")
    parser.add_argument("--rounds", type=int, default=100, help="boosting rounds (100)")
    parser.add_argument("--libraries", nargs="+", choices=libraries, default=libraries)
    parser.add_argument("--traffic", action="store_true", help="count messages instead of time")
    options = timing.parse(parser)
    if options.traffic and options.rounds < 2:
        parser.error("--traffic needs at least two rounds")

    if options.traffic:
        print("What one worker sends for a tree, and for the first round with its preparation.\n")
        timing.print_header("Rows", "Exchanges", "Steps", "Sums, MB", "Gathers, MB", "First, MB")
    else:
        timing.print_header("Library", "Rows", "One process, s", "Dask, s", "Ratio", "Log loss")
    cluster = LocalCluster(
        n_workers=options.threads,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        env={"EXACTGBM_SIMD": exactgbm._core.active_simd()},
    )
    with cluster, Client(cluster) as client:
        measure = count_traffic if options.traffic else compare_times
        timing.write_json(options, [measure(client, rows, options) for rows in options.rows])


if __name__ == "__main__":
    main()
