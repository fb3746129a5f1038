"""Grows trees in the core from given gradients, and lays them out for comparison."""

import numpy as np
import scipy.sparse

from exactgbm import _core

SEARCHES = ("bounded", "enumerate")
PLAIN = {"eta": 1.0, "reg_lambda": 0.0, "min_child_weight": 0.0, "min_category_rows": 0.0}


def make_table(x, storage):
    """Store x as "dense", or as CSR that leaves out its "zeros" or its "missing" values."""
    if storage == "dense":
        return _core.Table.dense(np.asfortranarray(x))
    stored, absent = (x != 0, 0.0) if storage == "zeros" else (~np.isnan(x), np.nan)
    pattern = scipy.sparse.csr_array(stored)
    starts, features = pattern.indptr.astype(np.int64), pattern.indices.astype(np.int32)
    return _core.Table.sparse(starts, features, x[stored], x.shape[1], absent)


def grow(x, g, h=None, *, levels=None, storage="dense", threads=1, round_index=0, **settings):
    """Return one round's trees as dicts of arrays, the margins that they add, and the counters."""
    x = np.asarray(x, float).reshape(len(g), -1)
    g, h = (np.array([values], float) for values in (g, np.ones(len(g)) if h is None else h))
    params = _core.TreeParams()
    for name, value in settings.items():
        setattr(params, name, value)
    context = _core.Context(threads)
    columns = _core.Columns(make_table(x, storage), levels or [0] * x.shape[1], context)
    trainer, margins = _core.Trainer(columns, context), np.zeros_like(g)
    trees = trainer.boost_custom(params, round_index, margins, g, h)
    return [tree.arrays() for tree in trees], margins[0], trainer.stats()


def grow_tree(x, g, h=None, **settings):
    """Return the tree that both searches grow, byte for byte."""
    (bounded,), (enumerated,) = (grow(x, g, h, split_search=s, **settings)[0] for s in SEARCHES)
    for name, array in enumerated.items():
        assert bounded[name].tobytes() == array.tobytes(), f"the searches differ in {name}"
    return bounded


def by_path(tree, index=0, path=""):
    """Map each node's path from the root, such as "LRL", to its index."""
    left = tree["left"][index]
    if left < 0:
        return {path: index}
    return {path: index} | by_path(tree, left, path + "L") | by_path(tree, left + 1, path + "R")
