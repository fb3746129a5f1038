"""Check the statistics of find_cutoffs on tables with known answers.

    python bench/cutoffs.py --tables 200
    python bench/cutoffs.py --settings jumps waves --tables 20

A jump is found if a row names its feature and sign, within 2% of the rows or covering it. The
shares covered count a jump that was not found as a miss. The time is over that of training 100
rounds. Each gets one thread, and `--threads` tables run side by side.
"""

import multiprocessing
import time
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import exactgbm as egb
import timing
from cutoff_tables import GROUPS, SETTINGS

TIMED_TABLES = 6


def judge(setting: str, seed: int) -> dict[str, Any]:
    table = SETTINGS[setting](np.random.default_rng([zlib.crc32(setting.encode()), seed]))
    params = {"objective": table.objective, "nthread": 1}
    calls = {"cutoffs": egb.find_cutoffs} | (
        {"training": partial(egb.train, num_boost_round=100)} if seed % 1000 < TIMED_TABLES else {}
    )
    seconds, results = {}, {}
    for name, call in calls.items():
        start = time.process_time()
        results[name] = call(params, egb.DMatrix(table.x, table.y, weight=table.weight))
        seconds[name] = time.process_time() - start
    rows, matches = list(results["cutoffs"].itertuples()), []
    for feature, place, size in table.jumps:
        column = table.x[:, feature]
        own = [its for its in rows if its.feature == f"f{feature}" and its.jump * size > 0]
        row = min(own, key=lambda its: abs(its.threshold - place), default=None)
        covers = row is not None and row.low <= place <= row.high
        if row and (
            covers or abs(np.mean(column < row.threshold) - np.mean(column < place)) < 0.02
        ):
            rows.remove(row)
            matches.append((True, covers, row.jump_low <= size <= row.jump_high))
        else:
            matches.append((False, False, False))
    ratio = seconds["cutoffs"] / seconds["training"] if "training" in seconds else None
    return {"matches": matches, "is_false": bool(rows), "time": ratio}


def main() -> None:
    parser = timing.make_parser(__doc__)
    parser.add_argument("--settings", nargs="+", choices=[*GROUPS, *SETTINGS], default=list(GROUPS))
    parser.add_argument("--tables", type=int, default=200, help="for each setting (200)")
    parser.add_argument("--first", type=int, default=0, help="the first seed, in thousands (0)")
    options = timing.parse(parser)
    timing.print_header(
        "Setting", "Found", "Place covered", "Size covered", "Anything else reported", "Time"
    )
    seeds, results = [1000 * options.first + its for its in range(options.tables)], []
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(options.threads, spawn, threadpool_limits, (1,)) as pool:
        for setting in (name for its in options.settings for name in GROUPS.get(its, [its])):
            judged = list(pool.map(partial(judge, setting), seeds))
            matches = [match for its in judged for match in its["matches"]]
            shares = [f"{its:.1%}" for its in np.mean(matches, axis=0)] if matches else [""] * 3
            false, ratio = (
                np.mean([its["is_false"] for its in judged]),
                median(its["time"] for its in judged if its["time"]),
            )
            timing.print_row([setting, *shares, f"{false:.1%}", f"{ratio:.1f}"])
            results.append({"setting": setting, "shares": shares, "false": false, "time": ratio})
    timing.write_json(options, results)


if __name__ == "__main__":
    main()
