"""Hand-made trees: equations (10) and (12) in fractions, ties, thresholds and missing values."""

from fractions import Fraction

import numpy as np
import pytest

from growing import PLAIN, grow_tree

nan, inf = np.nan, np.inf
LARGEST, SMALLEST = np.finfo(float).max, 5e-324


def stump(x, y, h=None, **settings):
    """Fit y from a margin of zero by squared error, with weights h."""
    g = -np.array(y, float) * (1 if h is None else np.array(h))
    return grow_tree(x, g, h, **PLAIN | {"max_depth": 1} | settings)


def rule(tree):
    return tree["threshold"][0], "left" if tree["missing_left"][0] else "right"


def test_a_tree_worked_out_in_fractions():
    # x   1   2   3   4   5       lambda = 2, gamma = 1/4, eta = 1/2
    # g  -4  -3   1   2   6
    # h   1   2   1   3   1
    # The root has G = 2 and H = 8, so G²/(H+λ) = 2/5. Its four thresholds have
    # G_L²/(H_L+λ) + G_R²/(H_R+λ) = 16/3 + 4, 49/5 + 81/7, 6 + 32/3 and 16/9 + 12: the second wins.
    root_gain = (Fraction(49, 5) + Fraction(81, 7) - Fraction(2, 5)) / 2 - Fraction(1, 4)
    # On the left, 16/3 + 9/4 < 49/5. On the right, 1/3 + 32/3 < 81/7 < 3/2 + 12.
    right_gain = (Fraction(3, 2) + 12 - Fraction(81, 7)) / 2 - Fraction(1, 4)
    assert (root_gain, right_gain) == (Fraction(1433, 140), Fraction(5, 7))
    # Below that, 1/3 + 4/5 < 3/2.
    weights = [Fraction(-2, 10), Fraction(7, 5), Fraction(-9, 7), Fraction(-3, 6), Fraction(-6, 3)]

    x, g, h = [1, 2, 3, 4, 5], [-4, -3, 1, 2, 6], [1, 2, 1, 3, 1]
    tree = grow_tree(x, g, h, reg_lambda=2, gamma=0.25, eta=0.5)
    assert tree["left"].tolist() == [1, -1, 3, -1, -1]
    assert tree["threshold"][[0, 2]].tolist() == [2.5, 4.5]
    assert tree["cover"].tolist() == [8, 3, 5, 4, 1]
    assert tree["value"].tolist() == [float(weight / 2) for weight in weights]
    np.testing.assert_allclose(tree["gain"][[0, 2]], [float(root_gain), 5 / 7], rtol=2e-15)
    assert grow_tree(x, g, h, reg_lambda=2, gamma=1)["left"].tolist() == [1, -1, -1]


@pytest.mark.parametrize(("gamma", "nodes"), [(np.nextafter(1, 0), 3), (1, 1)])
def test_a_split_needs_a_gain_above_zero(gamma, nodes):
    assert len(stump([0, 1], [-1, 1], gamma=gamma)["left"]) == nodes


@pytest.mark.parametrize(("least", "threshold"), [(1, 0.5), (2, 1.5), (np.nextafter(2, 3), 2.5)])
def test_a_child_may_weigh_exactly_min_child_weight(least, threshold):
    tree = stump(range(6), [9, 0, 0, 0, 0, 0], min_child_weight=least)
    assert tree["threshold"][0] == threshold


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (2, 0, 1)])
def test_the_lowest_of_tied_features_wins(order):
    x = np.arange(1000.0)
    columns = np.column_stack([x % 2, x, -x, x >= 373])
    assert stump(columns[:, [0, *(1 + np.array(order))]], x >= 373)["feature"][0] == 1


@pytest.mark.parametrize("rows", [4, 5000])
def test_the_highest_of_tied_thresholds_wins(rows):
    x, edge = np.arange(rows), rows // 4
    assert stump(x, (x < edge) | (x >= rows - edge))["threshold"][0] == rows - edge - 0.5


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        pytest.param([1, 2, 3, 4, nan], [-1, -1, 0, 1, 1], (2.5, "right"), id="right ascends"),
        pytest.param([1, 2, nan], [-1, 0, 1], (1.5, "right"), id="right before presence"),
        pytest.param([1, 2, nan], [-1, 1, 0], (1.5, "right"), id="right before left"),
        pytest.param([1, 2, nan], [0, -1, 1], (-inf, "left"), id="presence before left"),
        pytest.param([1, 2, 3, 4, nan], [-1, 0, 1, 1, -1], (2.5, "left"), id="left descends"),
    ],
)
def test_ties_with_missing_values_follow_the_scan_order(x, y, expected):
    assert rule(stump(x, y)) == expected


def test_ties_depend_on_the_node_and_not_on_missing_values_elsewhere():
    x = [[0, 1], [0, 2], [0, 3], [0, 4], [1, nan], [1, 2.2]]
    tree = stump(x, [1, 0, 0, 1, 50, 50], max_depth=2)
    assert (tree["feature"][1], tree["threshold"][1]) == (1, 3.5)


@pytest.mark.parametrize(
    ("a", "b", "threshold"),
    [
        (1, 2, 1.5),
        (-3, 3, 0),
        (1, 1 + 2**-52, 1 + 2**-52),
        (1 + 2**-52, 1 + 2**-51, 1 + 2**-51),
        (0, SMALLEST, SMALLEST),
        (-SMALLEST, 0, 0),
        (SMALLEST, 3 * SMALLEST, 2 * SMALLEST),
        (2.0**1023, 1.5 * 2.0**1023, 1.25 * 2.0**1023),
        (-LARGEST, LARGEST, 0),
        (-inf, 5, 5),
        (5, inf, inf),
        (-inf, inf, inf),
    ],
)
@pytest.mark.parametrize("storage", ["dense", "zeros"])
def test_the_threshold_is_the_midpoint_or_else_the_upper_neighbour(a, b, threshold, storage):
    tree = stump([b, a], [1, 0], storage=storage)
    assert tree["threshold"][0] == threshold
    assert tree["value"][1:].tolist() == [0, 1]


def test_neighbours_are_those_of_the_node():
    x = [[0, 0], [0, 10], [1, 1], [1, 9]]
    tree = stump(x, [0, 1, 50, 50], max_depth=2)
    assert tree["threshold"][1] == 5


def test_the_two_zeros_are_one_value():
    assert len(stump([-0.0, 0.0], [0, 1])["left"]) == 1


@pytest.mark.parametrize(("h", "side"), [([2, 1], "left"), ([1, 2], "right"), ([1, 1], "left")])
def test_unseen_missing_values_follow_the_heavier_child(h, side):
    assert rule(stump([0, 1], [0, 1], h)) == (0.5, side)


@pytest.mark.parametrize("direction", [-1, 1])
def test_presence_is_free_of_monotone_constraints(direction):
    tree = stump([1, 2, nan], [0, 0, 1], monotone_constraints=[direction])
    assert rule(tree) == (-inf, "left")


@pytest.mark.parametrize("label", [0.1, 1 / 3, 1e9 + 0.1, 1e-200])
def test_rounding_noise_makes_no_split(label):
    rng = np.random.default_rng(0)
    x, h = rng.normal(size=(3000, 3)), rng.exponential(size=3000)
    assert len(stump(x, np.full(3000, label), h)["left"]) == 1


def test_no_curvature_and_no_lambda_give_a_weight_of_zero():
    tree = grow_tree([0, 1, 2], [1, -2, 3], [0, 0, 0], **PLAIN)
    assert tree["value"].tolist() == [0]


def test_one_huge_label_does_not_erase_a_small_signal():
    x = np.arange(200_000)
    y = np.where(x == 0, 1e10, x >= 123_456)
    tree = stump(x, y, max_depth=2)
    assert tree["threshold"][[0, 2]].tolist() == [0.5, 123_455.5]
    assert tree["value"][3:].tolist() == [0, 1]
