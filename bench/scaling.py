"""Simulate the speed-up from more threads than this machine has, data preparation included.

python bench/scaling.py --cases million diamonds mine.parquet --threads 8 16 64 --json out.json
python bench/scaling.py --cases million --threads 2 --real  # check the forecast on two cores

Training plans for each number of threads, but runs every task on one core and times it. A loop
counts as the greatest load after giving each task to the least loaded thread, plus 3 µs, and serial
time counts in full. That leaves out memory bandwidth and the traffic between cores, so real
machines do worse.
"""

import argparse
import json
import statistics
from pathlib import Path
from unittest import mock

import cases
import contenders
import timing
from exactgbm import _core


def seconds(case: cases.Case, threads: int, *, simulated: bool) -> float:
    """Return the time of one training, on the clock that simulated threads hold back."""
    _core.simulate_threads(simulated)
    try:
        with mock.patch("exactgbm._basics.threads.processors", lambda: threads):
            start = _core.simulated_seconds()
            model = contenders.CONTENDERS["bounded"](case, threads)
            end = _core.simulated_seconds()
            del model  # freeing it is not part of the run
            return end - start
    finally:
        _core.simulate_threads(False)


def speedups(case: cases.Case, ways: list[tuple[int, bool]], repeats: int) -> list[float]:
    """Time one thread and each of the ways in turn, and return the ratios of the medians."""
    runs = [
        [seconds(case, threads, simulated=simulated) for threads, simulated in [(1, False), *ways]]
        for _ in range(repeats)
    ]
    one, *others = map(statistics.median, zip(*runs, strict=True))
    return [one / other for other in others]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    cases.add_options(parser, ["scaling"])
    parser.add_argument("--threads", type=int, nargs="+", default=[8, 16, 64], help="(8 16 64)")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each (3)")
    parser.add_argument("--real", action="store_true", help="also time that many real threads")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    options = parser.parse_args()
    ways = [(threads, True) for threads in options.threads]
    ways += [(threads, False) for threads in options.threads if options.real]

    print(f"processor: {timing.processor()}, instruction set: {_core.active_simd()}\n")
    print("Speed-up over one thread. A simulated one ignores memory and traffic between cores.\n")
    titles = [f"{threads}, {'simulated' if simulated else 'real'}" for threads, simulated in ways]
    timing.print_header("Case", "Rows × features", *titles)
    results = []
    for case in cases.chosen(options):
        found = dict(zip(ways, speedups(case, ways, options.repeats), strict=True))
        timing.print_row([case.name, case.shape, *(f"{found[way]:.2f}" for way in ways)])
        results += [
            {"case": case.name, "threads": threads, "speedup": found[threads, True]}
            for threads in options.threads
        ]
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
