"""One tree as boxes and lines.

"Along" is the direction from the root to the leaves, and "across" the other one. Each subtree gets
a strip across that is as broad as its own box or its children's strips, so nothing can overlap.
Lengths are in points, at the full font size.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._api.booster import model_of
from .._api.holder import booster_of
from .._basics.files import FilePath
from .._data.schema import Schema
from .._inspect.dumps import Node, Split, feature_name, names_for, walk
from .._params.domains import Choice, Integer
from .._params.table import checked
from .canvas import fitted, literal, new_axes, threshold_text

_FONT_SIZE = 9
_MAX_BOXES = 1023
_MAX_INCHES = 60
_MAX_CATEGORIES = 6
_MARGIN = 8
_PADDING = 12  # a box's frame and the gap to its neighbour
_ELBOW = 12  # from a column of boxes to where the lines fork
_FILLS = {"split": "#eaf0f7", "positive": "#fde3d3", "negative": "#d5e8dc", "cut": "#f2f2f2"}


@dataclass
class _Box:
    """A node's text, and that on the line which leads to it."""

    depth: int
    text: Any
    edge_text: Any
    children: list["_Box"] = field(default_factory=list)
    breadth: float = 0
    across: float = 0


def plot_tree(
    booster: Any,
    ax: Any = None,
    *,
    tree_idx: int = 0,
    num_trees: int | None = None,
    max_depth: int | None = 6,
    rankdir: str | None = "LR",
    with_stats: bool = False,
    fmap: FilePath = "",
) -> Any:
    """Draw one tree, and return the `Axes`. It needs no Graphviz.

    Args:
        booster: A booster or a fitted estimator.
        ax: Where to draw; the text shrinks to fit. By default a new figure of the size it takes.
        tree_idx: The tree's number, as in `get_dump`.
        num_trees: XGBoost's older name for `tree_idx`.
        max_depth: Subtrees from this depth on are drawn as one box each; None for no limit.
        rankdir: "LR" for the root on the left, or "TB" for the root on top.
        with_stats: Add each node's number, gain (12) and cover.
        fmap: As for `Booster.get_dump`.
    """
    model = model_of(booster_of(booster))
    trees = model.trees()
    if not trees:
        raise ValueError("the model has no tree to plot")
    number = tree_idx if num_trees is None else num_trees
    number = checked("tree_idx", number, Integer(0, len(trees) - 1))
    depth = math.inf if max_depth is None else checked("max_depth", max_depth, Integer(0))
    is_sideways = checked("rankdir", rankdir or "LR", Choice("LR", "TB")) == "LR"
    nodes = _visible(list(walk(trees[number], model.schema)), depth)
    if len(nodes) > _MAX_BOXES:
        raise ValueError(f"{len(nodes):,} boxes are too many to draw; lower max_depth")

    is_own = ax is None
    ax = new_axes("plot_tree") if is_own else ax
    ax.set_axis_off()
    boxes = _make_boxes(ax, nodes, model.schema, names_for(model, fmap), with_stats)
    width, height = np.add(_arrange(ax, boxes, is_sideways), 2 * _MARGIN)
    if is_own:
        shrink = min(1, 72 * _MAX_INCHES / max(width, height))
        ax.figure.set_layout_engine("none")
        ax.figure.set_size_inches(width * shrink / 72, height * shrink / 72 + 0.4)
        # The strip above is for a title.
        ax.set_position((0, 0, 1, 1 - 0.4 / ax.figure.get_figheight()))
    ax.set(xlim=(-_MARGIN, width - _MARGIN), ylim=(height - _MARGIN, -_MARGIN))
    room = ax.get_window_extent().size * 72 / ax.figure.dpi
    scale = min(room[0] / width, room[1] / height, 1.5)
    for box in boxes:
        box.text.set_fontsize(_FONT_SIZE * scale)
        box.edge_text.set_fontsize((_FONT_SIZE - 1) * scale)
    return ax


def _visible(nodes: list[Node], max_depth: float) -> list[tuple[Node, int]]:
    """Return the nodes to draw, depth first, each with the number of leaves that it hides."""
    visible: list[tuple[Node, int]] = []
    for node in nodes:
        if node.depth <= max_depth:
            visible.append((node, 0))
        elif node.split is None:
            visible[-1] = visible[-1][0], visible[-1][1] + 1
    return visible


def _make_boxes(
    ax: Any, nodes: list[tuple[Node, int]], schema: Schema, names: Any, with_stats: bool
) -> list[_Box]:
    style = {"ha": "center", "va": "center", "in_layout": False, "color": "black"} | literal()
    boxes: list[_Box] = []
    parents: dict[int, tuple[_Box, Split]] = {}
    for node, hidden in nodes:
        if hidden:
            caption, fill = f"… {hidden:,} leaves", "cut"
        elif node.split:
            caption, fill = _question(node.split, schema, names), "split"
        else:
            caption, fill = f"{node.value:.4g}", "positive" if node.value > 0 else "negative"
        if with_stats:
            gain = f", gain {node.split.gain:.4g}" if node.split else ""
            caption += f"\nnode {node.id}{gain}, cover {node.cover:.6g}"
        frame = {"boxstyle": "round,pad=0.35", "fc": _FILLS[fill], "ec": "0.55", "lw": 0.6}
        text = ax.text(0, 0, caption, size=_FONT_SIZE, bbox=frame, **style)
        parent, split = parents.get(node.id, (None, None))
        answer = "" if split is None else _answer(split, node.id)
        backing = {"fc": "white", "ec": "none", "boxstyle": "square,pad=0.1"}
        edge_text = ax.text(0, 0, answer, size=_FONT_SIZE - 1, bbox=backing, **style)
        boxes.append(box := _Box(node.depth, text, edge_text))
        if parent is not None:
            parent.children.insert(0 if answer.startswith("yes") else 1, box)
        if node.split:
            parents[node.split.yes] = parents[node.split.no] = box, node.split
    return boxes


def _question(split: Split, schema: Schema, names: Any) -> str:
    name = fitted(feature_name(names, split.feature), 24)
    if split.categories is not None:
        listed = [fitted(level, 20, lines=1) for level in split.categories[:_MAX_CATEGORIES]]
        if more := len(split.categories) - len(listed):
            listed.append(f"{more:,} more")
        test = "in {" + listed[0] if listed else "in {"
        for level in listed[1:]:
            is_full = len(test.rpartition("\n")[2] + level) > 20
            test += (",\n" if is_full else ", ") + level
        test += "}"
    elif split.threshold == -math.inf:
        test = "is missing" if split.missing == split.yes else "< -inf"
    else:
        test = f"< {threshold_text(split.threshold, schema.type_of(split.feature).kind)}"
    return f"{name} {test}" if len(name + test) < 24 else f"{name}\n{test}"


def _answer(split: Split, child: int) -> str:
    answer = "yes" if child == split.yes else "no"
    is_obvious = split.threshold == -math.inf and split.missing == split.yes
    return f"{answer}, missing" if child == split.missing and not is_obvious else answer


def _arrange(ax: Any, boxes: list[_Box], is_sideways: bool) -> tuple[float, float]:
    """Place the boxes, which are in depth-first order, draw the lines, and return the size."""

    def turned(first: Any, second: Any) -> tuple[Any, Any]:
        """From (along, across) to (x, y), and back."""
        return (first, second) if is_sideways else (second, first)

    def extent(text: Any) -> tuple[float, float]:
        return turned(*(text.get_window_extent().size * 72 / ax.figure.dpi + _PADDING))

    lengths, edge_length = np.zeros(max(box.depth for box in boxes) + 1), 0.0
    for box in reversed(boxes):
        (length, breadth), edge = extent(box.text), extent(box.edge_text)
        box.breadth = max(breadth, edge[1], sum(child.breadth for child in box.children))
        lengths[box.depth], edge_length = max(lengths[box.depth], length), max(edge_length, edge[0])
    starts = np.cumsum([0, *(lengths + _ELBOW + edge_length)])
    middles = starts[:-1] + lengths / 2

    boxes[0].across = boxes[0].breadth / 2
    points = []
    for box in boxes:
        box.text.set_position(turned(middles[box.depth], box.across))
        strip = box.across - sum(child.breadth for child in box.children) / 2
        for child in box.children:
            child.across, strip = strip + child.breadth / 2, strip + child.breadth
            fork = starts[child.depth] - edge_length - _ELBOW / 2
            points += [(middles[box.depth], box.across), (fork, box.across), (fork, child.across)]
            points += [(middles[child.depth], child.across), (math.nan, math.nan)]
            child.edge_text.set_position(turned(fork + _ELBOW / 3 + edge_length / 2, child.across))
    if points:
        ax.plot(*turned(*np.transpose(points)), color="0.55", linewidth=0.8)
    return turned(starts[-2] + lengths[-1], boxes[0].breadth)
