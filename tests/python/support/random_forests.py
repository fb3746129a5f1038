"""Hand-built and random trees, and a NumPy predictor that shares no code with the core."""

from itertools import accumulate

import numpy as np
import scipy.sparse

from exactgbm import _core

# Values at which a comparison can go wrong: signs of zero, infinities, and the ends of float32.
AWKWARD = np.array(
    [0.0, -0.0, np.inf, -np.inf, 1e-49, -1e-49, 1e300, -1e300, 0.1, float(np.float32(0.1)), 1, 2]
)


def tree_arrays(nodes):
    """Turn a list of nodes, each a dict of what differs from a leaf, into a tree's arrays."""
    leaf = {"left": -1, "feature": -1, "threshold": 0.0, "value": 0.0, "gain": 0.0, "cover": 1.0}
    leaf["missing_left"] = False
    arrays = {name: [node.get(name, leaf[name]) for node in nodes] for name in leaf}
    listed = [node.get("categories", []) for node in nodes]
    arrays["categorical"] = ["categories" in node for node in nodes]
    arrays["category_starts"] = [0, *accumulate(map(len, listed))]
    arrays["categories"] = [level for levels in listed for level in levels]
    return arrays


def make_tree(nodes, features, output=0):
    return _core.Tree.from_arrays(output, features, **tree_arrays(nodes))


def make_forest(trees, features, outputs=1):
    forest = _core.Forest(features, outputs)
    forest.append(trees)
    return forest


def random_tree(rng, features, depth, *, output=0, levels=0, stop=0.15):
    """With `levels`, the even features are categorical in most of their splits."""
    nodes, depths = [{}], [0]
    for node, level in zip(nodes, depths, strict=True):
        node.update(value=rng.normal(), cover=rng.uniform(0.1, 5))
        if level == depth or (level > 1 and rng.random() < stop):
            continue
        feature = int(rng.integers(features))
        node.update(left=len(nodes), feature=feature, missing_left=rng.random() < 0.5)
        if levels and feature % 2 == 0 and rng.random() < 0.9:
            node["categories"] = np.unique(rng.integers(levels, size=rng.integers(8))).tolist()
        else:
            node["threshold"] = rng.choice(AWKWARD) if rng.random() < 0.1 else rng.normal()
        nodes += [{}, {}]
        depths += [level + 1] * 2
    return make_tree(nodes, features, output)


def random_forest(rng, features, trees, depth, *, outputs=1, **options):
    grown = [random_tree(rng, features, depth, output=k % outputs, **options) for k in range(trees)]
    return make_forest(grown, features, outputs)


def chain(depth, features):
    """A tree in which each split has one leaf, and x >= 1 everywhere reaches the deepest."""
    nodes = []
    for level in range(depth):
        split = {"left": 2 * level + 1, "feature": level % features, "threshold": level / depth}
        nodes += [{**split, "cover": depth - level + 1.0}, {"value": float(level)}]
    return make_tree([*nodes, {"value": float(depth)}], features)


def random_rows(rng, forest, rows, *, missing=0.1):
    """Rows that sit on the forest's thresholds and categories, beside them, and anywhere."""
    arrays = [tree.arrays() for tree in forest.trees()]
    cuts = np.concatenate([a["threshold"] for a in arrays])
    levels = np.concatenate([AWKWARD, *(a["categories"] for a in arrays)])
    pools = [cuts, np.nextafter(cuts, -np.inf), levels, AWKWARD, rng.normal(size=999)]
    shape = (rows, forest.features)
    x = np.choose(rng.integers(len(pools), size=shape), [rng.choice(p, shape) for p in pools])
    return np.where(rng.random(shape) < missing, np.nan, x)


def sparse_table(x, absent=0.0):
    csr = scipy.sparse.csr_matrix(x)
    return _core.Table.sparse(csr.indptr, csr.indices, csr.data, csr.shape[1], absent)


def goes_left(arrays, node, values):
    if arrays["categorical"][node]:
        begin, end = arrays["category_starts"][node : node + 2]
        left = ~np.isin(values, arrays["categories"][begin:end])
    else:
        left = values.astype(float) < arrays["threshold"][node]
    return np.where(np.isnan(values), arrays["missing_left"][node], left)


def reference_leaves(tree, x):
    arrays = tree.arrays()
    at = np.zeros(len(x), int)
    for node in np.flatnonzero(arrays["left"] >= 0):
        here = at == node
        at[here] = arrays["left"][node] + ~goes_left(arrays, node, x[here, arrays["feature"][node]])
    return at


def reference_margins(forest, x, start=0.0):
    margins = np.full((forest.outputs, len(x)), start)
    for tree in forest.trees():
        margins[tree.output] += tree.arrays()["value"][reference_leaves(tree, x)]
    return margins
