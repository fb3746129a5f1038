"""Dask clusters on loopback, and tables cut into partitions."""

import gc
import importlib
import itertools
import time
from contextlib import contextmanager

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
from distributed import Client, LocalCluster


@contextmanager
def local_client(workers, is_default=True, **options):
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    settings = {"scheduler_kwargs": scheduler, "threads_per_worker": 1}
    if options.get("protocol") != "inproc://":
        settings["host"] = "127.0.0.1"
    with (
        LocalCluster(n_workers=workers, **settings, **options) as cluster,
        Client(cluster, set_as_default=is_default) as client,
    ):
        yield client


def spread(values, cuts):
    """A Dask array or frame with a new partition at each of the rows `cuts`."""
    edges = [0, *cuts, len(values)]
    if not hasattr(values, "iloc"):
        return da.from_array(values, chunks=(tuple(np.diff(edges).tolist()), *values.shape[1:]))
    parts = [values.iloc[begin:end] for begin, end in itertools.pairwise(edges)]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(lambda part: part, parts, meta=parts[0][:0], enforce_metadata=False)


def leftovers(client, kinds=("Link", "Session", "Booster")):
    """What the workers still hold of trainings, once they have settled.

    Objects of these `kinds` must go without waiting for a garbage collection.
    """

    def find(dask_worker):
        types = [type(its) for its in gc.get_objects() if type(its).__name__ in kinds]
        found = [kind.__name__ for kind in types if kind.__module__.startswith("exactgbm")]
        found += [key for key in dask_worker.state.tasks if "exactgbm-train" in str(key)]
        found += [op for op in dask_worker._comms.values() if op == "exactgbm-link"]
        return found + list(importlib.import_module("exactgbm.dask._mailbox")._mailboxes)

    deadline = time.monotonic() + 15
    while any((found := client.run(find)).values()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return list(itertools.chain(*found.values()))
