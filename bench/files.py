"""Time saving and loading a model of many small trees, beside XGBoost. Times are seconds.

Both hold the same trees. The bytes stay in memory, so that the disk plays no part.
"""

from functools import partial

import numpy as np
import xgboost

import exactgbm
import timing


def main() -> None:
    parser = timing.make_parser(__doc__)
    parser.add_argument("--trees", type=int, default=10_000, help="trees in the model (10000)")
    parser.add_argument("--depths", type=int, nargs="+", default=[1, 3, 6], help="(1 3 6)")
    options = timing.parse(parser)
    rng, threads = np.random.default_rng(0), {"nthread": options.threads}
    x = rng.normal(size=(300, 5)).astype(np.float32)
    data = exactgbm.DMatrix(x, x[:, 0] * x[:, 1] + rng.normal(size=len(x)))
    timing.print_header("Work", "exactgbm", "XGBoost, JSON", "XGBoost, UBJSON")
    results = []
    for depth in options.depths:
        params = threads | {"max_depth": depth, "eta": 0.001}
        ours = exactgbm.train(params, data, options.trees, progress=False)
        theirs = xgboost.Booster(threads, model_file=ours.save_raw("xgboost"))
        save = {"exactgbm": ours.save_raw}
        save |= {encoding: partial(theirs.save_raw, encoding) for encoding in ("json", "ubj")}
        saved = timing.alternate(save, options.repeats)
        libraries = (exactgbm, xgboost, xgboost)
        load = {
            name: partial(library.Booster, threads, model_file=saved[name].result)
            for name, library in zip(saved, libraries, strict=True)
        }
        for work, timings in (("save", saved), ("load", timing.alternate(load, options.repeats))):
            title = f"{work}, depth {depth}"
            seconds = {name: taken.seconds for name, taken in timings.items()}
            timing.print_row([title, *(f"{taken:.3f}" for taken in seconds.values())])
            results.append({"work": title, "seconds": seconds})
    timing.write_json(options, results)


if __name__ == "__main__":
    main()
