"""Train from mapped files under a limit on memory, beside training in memory. Needs Linux.

    python bench/external.py --rows 400000 4000000 --features 140 --rounds 20

Each run is a new process, which is fed batches. Those from files run under RLIMIT_DATA, set to what
the process holds at the start plus 64 bytes a row and 300 MB. XGBoost runs again without the limit
if it fails under it. "Own" is the peak of the memory that is not mapped from files.
"""

import multiprocessing
import resource
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import Any

import numpy as np
import xgboost

import exactgbm
import tables
import timing
from memory import status_bytes

BATCH_ROWS = 50_000
PARAMS = {"objective": "binary:logistic", "max_depth": 6, "eta": 0.1}
WAYS = {
    "exactgbm, in memory": (exactgbm, False),
    "exactgbm, from files": (exactgbm, True),
    "XGBoost hist, from files": (xgboost, True),
}


def allowance(rows: int) -> int:
    return 64 * rows + 300_000_000


def batches(library: Any, rows: int, features: int, prefix: str | None) -> Any:
    """One block of rows, shifted a little each time, so that making batches takes little time."""
    x, y = tables.binary(BATCH_ROWS)
    x = np.hstack([x, tables.normal(BATCH_ROWS, features - x.shape[1], seed=9)], dtype=np.float32)

    class Batches(library.DataIter):
        start = 0

        def reset(self) -> None:
            self.start = 0

        def next(self, input_data: Any) -> bool:
            count = min(rows - self.start, BATCH_ROWS)
            if count > 0:
                input_data(data=x[:count] + np.float32(self.start / rows / 10), label=y[:count])
                self.start += count
            return count > 0

    return Batches(cache_prefix=prefix)


def fit(way: str, rows: int, options: Any, limited: bool) -> tuple[float, int]:
    """Return the seconds, and the most bytes of its own that the process gained."""
    library, from_files = WAYS[way]
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        source = batches(library, rows, options.features, f"{folder}/c" if from_files else None)
        seen, done = [status_bytes("RssAnon")], threading.Event()

        def watch() -> None:
            while not done.wait(0.02):
                seen.append(status_bytes("RssAnon"))

        threading.Thread(target=watch, daemon=True).start()
        if limited:
            limit = status_bytes("VmData") + allowance(rows)
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
        start = time.perf_counter()
        build = library.ExtMemQuantileDMatrix if from_files else library.QuantileDMatrix
        params = PARAMS | {"nthread": options.threads}
        library.train(params, build(source, nthread=options.threads), options.rounds)
        done.set()
        return time.perf_counter() - start, max(seen) - seen[0]


def fit_apart(*arguments: Any) -> tuple[float, int]:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(fit, *arguments).result()


def measure(rows: int, options: Any) -> list[dict[str, Any]]:
    limited = {way: from_files for way, (_, from_files) in WAYS.items()}
    runs: dict[str, list[tuple[float, int]]] = {way: [] for way in WAYS}
    for way in list(WAYS) * options.repeats:
        try:
            runs[way].append(fit_apart(way, rows, options, limited[way]))
        except (MemoryError, RuntimeError, ValueError):
            if WAYS[way][0] is exactgbm:
                raise
            limited[way] = False
            runs[way].append(fit_apart(way, rows, options, False))
    results = []
    for way, pairs in runs.items():
        seconds, own = map(median, zip(*pairs, strict=True))
        limit = f"{allowance(rows) / 1e6:.0f}" if limited[way] else "failed" if WAYS[way][1] else ""
        table = f"{4 * rows * options.features / 1e6:.0f}"
        timing.print_row([f"{rows:,}", table, way, limit, f"{own / 1e6:.0f}", f"{seconds:.1f}"])
        results.append(
            {"rows": rows, "way": way, "limited": limited[way], "seconds": seconds, "bytes": own}
        )
    return results


def main() -> None:
    parser = timing.make_parser(__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[400_000, 4_000_000])
    parser.add_argument("--features", type=int, default=140, help="at least 28 (140)")
    parser.add_argument("--rounds", type=int, default=20, help="boosting rounds (20)")
    parser.add_argument("--folder", help="for the files; by default the temporary folder")
    options = timing.parse(parser)
    timing.print_header("Rows", "Table, MB", "Way", "Limit, MB", "Own, MB", "Seconds")
    timing.write_json(options, [its for rows in options.rows for its in measure(rows, options)])


if __name__ == "__main__":
    main()
