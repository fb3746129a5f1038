"""Every node that the core grows agrees with the NumPy brute force."""

from dataclasses import asdict

import numpy as np
import pytest

from brute_force import Node, Rules, best_gains, check_tree, listed_levels, predict, slack, walk
from growing import PLAIN, SEARCHES, by_path, grow, grow_tree
from random_problems import COLUMNS, make_categories, make_columns, ranks

RULES = {
    "defaults": {},
    "unregularised": PLAIN,
    "gamma, lambda and eta": {"gamma": 0.7, "reg_lambda": 5.0, "eta": 0.3},
    "min_child_weight": {"min_child_weight": 37.5},
    "alpha": {"alpha": 4.0},
    "max_delta_step": {"max_delta_step": 0.4},
    "unlimited depth": {"max_depth": 0, "gamma": 0.15},
    "monotone": {"monotone_constraints": [1, -1, 0, 1, 0], "max_depth": 5},
    "interactions": {"interaction_constraints": [[0, 1], [1, 2, 4]], "max_depth": 5},
    "rare categories": {"min_category_rows": 9.7},
    "all at once": {
        "alpha": 1.0,
        "gamma": 0.05,
        "max_delta_step": 0.9,
        "min_child_weight": 6.0,
        "min_category_rows": 4.3,
        "monotone_constraints": [-1, 1, 1, 0, 0],
        "interaction_constraints": [[0, 1, 4], [2, 3, 4]],
    },
}


def on_grid(values):
    """Round so that every sum is exact, and ties are true ties in NumPy too."""
    return np.round(values * 2**20) / 2**20


def make_root(seed, rows=400, categories=7, all_subsets=False, **rules):
    """Four numeric features, of kinds that rotate with the seed, and a categorical one."""
    rng = np.random.default_rng(seed)
    kinds = [list(COLUMNS)[(3 * seed + i) % len(COLUMNS)] for i in range(3)]
    x = np.column_stack([make_columns(rng, rows, kinds), make_categories(rng, rows, categories)])
    effects = np.sin(3 * np.column_stack([ranks(column) for column in x.T]) + rng.normal(size=5))
    g = on_grid(effects @ rng.normal(size=5) / 2 + rng.normal(size=rows) / 2)
    h = on_grid(rng.uniform(0.2, 2, rows)) if seed % 2 else np.ones(rows)
    return Node(x, g, h, [0, 0, 0, 0, categories], Rules(**rules), all_subsets)


def tree_for(root, **changes):
    return grow_tree(root.x, root.g, root.h, levels=root.levels, **asdict(root.rules) | changes)


def restricted(root, rows):
    return Node(root.x[rows], root.g[rows], root.h[rows], root.levels, root.rules)


@pytest.mark.parametrize("seed", range(7))
@pytest.mark.parametrize("rules", RULES)
def test_every_node_holds_the_best_split_and_weight(rules, seed):
    root = make_root(seed, **RULES[rules])
    tree = tree_for(root)
    assert len(tree["left"]) > 1
    check_tree(tree, root)


@pytest.mark.parametrize("seed", range(7))
@pytest.mark.parametrize("storage", ["zeros", "missing"])
@pytest.mark.parametrize("rules", ["unregularised", "all at once"])
def test_sparse_columns_hold_the_best_splits(rules, storage, seed):
    root = make_root(seed, **RULES[rules])
    absent = np.random.default_rng(seed).random(root.x.shape) < [0.1, 0.5, 0.9, 0.98, 0.5]
    root.x[absent] = 0 if storage == "zeros" else np.nan
    check_tree(tree_for(root, storage=storage), root)


@pytest.mark.parametrize("seed", range(3))
def test_gradients_off_the_grid_lose_nothing_that_matters(seed):
    root = make_root(seed, rows=1500, max_depth=3)
    root.g[:] *= np.pi * 1e-7
    root.h[:] *= np.random.default_rng(seed).uniform(0.5, 1, 1500)
    check_tree(tree_for(root), root)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "rules", [{}, {"reg_lambda": 0.0}, {"alpha": 2.0}, {"min_category_rows": 12.3}], ids=str
)
def test_no_subset_of_categories_beats_the_chosen_one(rules, seed):
    root = make_root(seed, categories=9, all_subsets=True, min_child_weight=0.0, **rules)
    root.g[:] += on_grid(np.sin(7 * np.nan_to_num(root.x[:, 4], nan=-1)))
    tree = tree_for(root)
    assert tree["categorical"].any()
    check_tree(tree, root)


def test_the_guard_keeps_only_the_light_categories_that_stand_out():
    root = make_root(0, rows=600, categories=40, max_depth=3, min_category_rows=300.0)
    root.x[:, 4] = np.arange(600) % 40
    root.g[:] += 4 * np.isin(root.x[:, 4], [3, 17])
    tree = tree_for(root)
    assert tree["categorical"][0] and list(listed_levels(tree, 0)) == [3, 17]
    assert root.pooled(4).mean() > 0.8
    check_tree(tree, root)


def test_hundreds_of_categories_split_by_their_order():
    root = make_root(1, rows=1500, categories=700, max_depth=3)
    tree = tree_for(root)
    assert len(tree["categories"]) > 128
    check_tree(tree, root)


@pytest.mark.parametrize("storage", ["dense", "zeros"])
@pytest.mark.parametrize("search", SEARCHES)
def test_rows_with_negative_curvature_sit_out_but_get_their_leaf(search, storage):
    root = make_root(2)
    root.h[::3] = -1
    settings = asdict(root.rules) | {"split_search": search, "storage": storage}
    (tree,), margins, _ = grow(root.x, root.g, root.h, levels=root.levels, **settings)
    check_tree(tree, restricted(root, root.h > 0))
    np.testing.assert_array_equal(margins, predict(tree, root.x))


@pytest.mark.parametrize("parallel", [1, 3])
@pytest.mark.parametrize("search", SEARCHES)
def test_sampled_trees_are_the_best_for_their_rows(search, parallel):
    root = make_root(3, num_parallel_tree=parallel)
    draw = {"subsample": 0.6, "seed": 5, "round_index": 2, "num_parallel_tree": parallel}
    # The draw ignores the data, so a tree with one leaf for each row tells which rows it took.
    numbers = np.arange(len(root.g))
    probes, _, _ = grow(numbers, -numbers, max_depth=0, **PLAIN, **draw)
    samples = [np.sort(np.rint(p["value"][p["left"] < 0] * parallel).astype(int)) for p in probes]
    assert len({sample.tobytes() for sample in samples}) == parallel

    settings = asdict(root.rules) | draw | {"split_search": search}
    trees, margins, _ = grow(root.x, root.g, root.h, levels=root.levels, **settings)
    for tree, sample in zip(trees, samples, strict=True):
        assert 200 < len(sample) < 280  # 240, within four standard deviations
        check_tree(tree, restricted(root, sample))
    np.testing.assert_array_equal(margins, sum(predict(tree, root.x) for tree in trees))


@pytest.mark.parametrize("scope", ["bytree", "bylevel", "bynode"])
def test_sampled_columns_give_the_best_split_on_offer(scope):
    root, roots_used = make_root(0, rows=300), set()

    def draw_of(index, node):
        return {"bytree": 0, "bylevel": len(node.path), "bynode": index}[scope]

    for seed in range(8):
        tree = tree_for(root, seed=seed, **{f"colsample_{scope}": 0.4})
        used = {}
        for index, node in walk(tree, root):
            features = used.setdefault(draw_of(index, node), set())
            if tree["left"][index] >= 0:
                features.add(tree["feature"][index])
                assert np.sum(best_gains(node) <= tree["gain"][index] + slack(node)) >= 2
        assert max(map(len, used.values())) <= 2
        check_tree(tree, root, lambda index, node, used=used: used[draw_of(index, node)])
        roots_used.add(tree["feature"][0])
    assert len(roots_used) > 1


def assert_cut_from(tree, whole, splits):
    """Assert that `tree` is `whole` with only the splits at these paths."""
    paths, whole_paths = by_path(tree), by_path(whole)
    assert {path for path, index in paths.items() if tree["left"][index] >= 0} == splits
    assert len(tree["left"]) == len(paths)
    for path, index in paths.items():
        for name in [
            "value",
            "cover",
            *["feature", "threshold", "missing_left"] * (path in splits),
        ]:
            assert tree[name][index] == whole[name][whole_paths[path]], (path, name)


def whole_tree(root):
    """Return the tree without a limit on leaves, checked, and its splits' gains by path."""
    tree = tree_for(root)
    check_tree(tree, root)
    return tree, {p: tree["gain"][i] for p, i in by_path(tree).items() if tree["left"][i] >= 0}


@pytest.mark.parametrize("rules", ["defaults", "monotone", "unlimited depth"])
@pytest.mark.parametrize("policy", ["depthwise", "lossguide"])
def test_a_limit_on_leaves_takes_splits_in_the_policys_order(policy, rules):
    root = make_root(5, **RULES[rules])
    whole, gains = whole_tree(root)
    taken = set()
    while ready := [path for path in gains.keys() - taken if not path or path[:-1] in taken]:
        taken.add(max(ready, key=lambda path: (-len(path) * (policy == "depthwise"), gains[path])))
        assert_cut_from(tree_for(root, grow_policy=policy, max_leaves=len(taken) + 1), whole, taken)
    assert len(taken) > 6
    assert_cut_from(tree_for(root, grow_policy=policy), whole, taken)


@pytest.mark.parametrize("seed", range(4))
def test_post_pruning_keeps_a_weak_split_only_above_a_strong_one(seed):
    root = make_root(seed, max_depth=6)
    whole, gains = whole_tree(root)
    weak_splits_kept = 0
    for gamma in np.quantile(list(gains.values()), np.linspace(0, 1, 21)) * 1.001:
        strong = [path for path, gain in gains.items() if gain > gamma]
        kept = {path[:length] for path in strong for length in range(len(path) + 1)}
        weak_splits_kept += len(kept) - len(strong)
        settings = asdict(root.rules) | {"gamma": gamma, "post_prune": True}
        (tree,), margins, _ = grow(root.x, root.g, root.h, levels=root.levels, **settings)
        assert_cut_from(tree, whole, kept)
        np.testing.assert_array_equal(margins, predict(tree, root.x))
        for path in kept:
            assert tree["gain"][by_path(tree)[path]] == pytest.approx(gains[path] - gamma)
    assert weak_splits_kept


@pytest.mark.parametrize("name", ["threshold", "value", "gain", "cover", "left"])
def test_the_brute_force_notices_a_spoiled_tree(name):
    root = make_root(0)
    tree = {key: array.copy() for key, array in tree_for(root).items()}
    index = np.flatnonzero((tree["left"] >= 0) & (tree["categorical"] == 0))[-1]
    tree[name][index] = -1 if name == "left" else tree[name][index] + 1e-4
    with pytest.raises(AssertionError):
        check_tree(tree, root)
