"""Measure time, and peak memory beyond the caller's data, each run in a new process. Needs Linux.

    python bench/memory.py
    python bench/memory.py --cases wide-sparse --contenders bounded xgboost-exact
    python bench/memory.py --cases million ten-million --contenders bounded xgboost-hist lightgbm

With several cases, it also shows how both grow from the first case.
"""

import multiprocessing
import pickle
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from unittest import mock

import cases
import contenders
import timing
from exactgbm import _core


def status_bytes(field: str) -> int:
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return 1024 * int(fields[field].split()[0])


def fit(path: Path, name: str, threads: int, simd: str) -> tuple[float, int]:
    """Return the seconds that training takes, and the most bytes that it adds to the process."""
    _core.force_simd(simd)
    with path.open("rb") as file:
        case = pickle.load(file)
    resident, start = status_bytes("VmRSS"), time.perf_counter()
    with mock.patch(
        "exactgbm._basics.threads.processors", lambda: threads
    ):  # even beyond the cores
        contenders.CONTENDERS[name](case, threads)
    return time.perf_counter() - start, status_bytes("VmHWM") - resident


def measure(
    case: cases.Case, names: list[str], threads: int, repeats: int
) -> dict[str, tuple[float, float]]:
    spawn = multiprocessing.get_context("spawn")
    runs: dict[str, list[tuple[float, int]]] = {name: [] for name in names}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "case"
        with path.open("wb") as file:
            pickle.dump(case, file, protocol=5)  # which loads arrays without a second copy
        for name in names * repeats:
            with ProcessPoolExecutor(1, mp_context=spawn) as pool:
                runs[name].append(
                    pool.submit(fit, path, name, threads, _core.active_simd()).result()
                )
    return {
        name: (median(s for s, _ in pairs), median(b for _, b in pairs))
        for name, pairs in runs.items()
    }


def main() -> None:
    parser = timing.make_parser(__doc__)
    cases.add_options(parser, ["million"])
    contenders.add_options(parser, ["bounded", "xgboost-exact", *contenders.HISTOGRAM])
    options = timing.parse(parser)

    timing.print_header(
        "Case", "Contender", "Seconds", "MB", "Bytes a stored cell", "Time grows", "Memory grows"
    )
    results = []
    first: dict[str, tuple[float, float]] = {}
    for case in cases.chosen(options):
        names = contenders.able(options.contenders, case)
        for name, (seconds, peak) in measure(case, names, options.threads, options.repeats).items():
            results.append(
                {"case": case.name, "contender": name, "seconds": seconds, "bytes": peak}
            )
            first_seconds, first_peak = first.setdefault(name, (seconds, peak))
            figures = [f"{seconds:.2f}", f"{peak / 1e6:.0f}", f"{peak / case.x.size:.1f}"]
            growth = [f"{seconds / first_seconds:.2f}", f"{peak / first_peak:.2f}"]
            timing.print_row([case.name, name, *figures, *growth])
    timing.write_json(options, results)


if __name__ == "__main__":
    main()
