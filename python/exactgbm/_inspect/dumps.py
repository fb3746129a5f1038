"""Trees as text, JSON and tables in XGBoost's layouts."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .. import _core
from .._basics.files import FilePath
from .._data.schema import Schema
from .._formats.native import spell_threshold
from .._model.model import Model

TABLE_COLUMNS = (
    *("Tree", "Node", "ID", "Feature", "Split", "Yes", "No"),
    *("Missing", "Gain", "Cover", "Category"),
)
_PLAIN_NAME = re.compile(r"[\w.\-]+( [\w.\-]+)*")


class Split(NamedTuple):
    """A row takes `yes` if x < threshold or, where there are `categories`, if x is among them."""

    feature: int
    threshold: float
    categories: list[Any] | None
    yes: int
    no: int
    missing: int
    gain: float


class Node(NamedTuple):
    id: int
    depth: int
    value: float
    cover: float
    split: Split | None


def walk(tree: _core.Tree, schema: Schema) -> Iterator[Node]:
    """Yield the nodes depth first, the left child before the right one."""
    arrays = {name: array.tolist() for name, array in tree.arrays().items()}
    pending = [(0, 0)]
    while pending:
        index, depth = pending.pop()
        left, split = arrays["left"][index], None
        if left >= 0:
            split = _split(arrays, index, schema)
            pending += [(left + 1, depth + 1), (left, depth + 1)]
        yield Node(index, depth, arrays["value"][index], arrays["cover"][index], split)


def _split(arrays: dict[str, list[Any]], index: int, schema: Schema) -> Split:
    left, feature, gain = arrays["left"][index], arrays["feature"][index], arrays["gain"][index]
    missing = left if arrays["missing_left"][index] else left + 1
    if not arrays["categorical"][index]:
        return Split(feature, arrays["threshold"][index], None, left, left + 1, missing, gain)
    begin, end = arrays["category_starts"][index : index + 2]
    levels = schema.type_of(feature).levels
    categories = [levels[code] for code in arrays["categories"][begin:end]]
    return Split(feature, math.nan, categories, left + 1, left, missing, gain)


def feature_name(names: Sequence[str] | None, feature: int) -> str:
    return names[feature] if names else f"f{feature}"


def _quoted(name: Any) -> str:
    """Quote a name that could be taken for part of the dump's syntax, or would break its line."""
    text = str(name)
    if _PLAIN_NAME.fullmatch(text):
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def of_each_tree(model: Model, names: Sequence[str] | None, stats: bool, layout: str) -> list[str]:
    """`layout` is "text" or "json"."""
    dump = _as_text if layout == "text" else _as_json
    return [dump(tree, model.schema, names, stats) for tree in model.trees()]


def joined(dumps: list[str], layout: str) -> str:
    """Return the dumps of all trees as the text of one file."""
    if layout == "json":
        return "[\n" + ",\n".join(dumps) + "\n]\n"
    if layout == "dot":
        return "".join(f"{dump}\n" for dump in dumps)
    return "".join(f"booster[{number}]:\n{dump}" for number, dump in enumerate(dumps))


def _as_text(tree: _core.Tree, schema: Schema, names: Sequence[str] | None, stats: bool) -> str:
    lines = []
    for node in walk(tree, schema):
        if split := node.split:
            test = f"<{split.threshold!r}"
            if split.categories is not None:
                test = ":{" + ",".join(map(_quoted, split.categories)) + "}"
            line = f"[{_quoted(feature_name(names, split.feature))}{test}] "
            line += f"yes={split.yes},no={split.no},missing={split.missing}"
            line += f",gain={split.gain!r}" if stats else ""
        else:
            line = f"leaf={node.value!r}"
        line += f",cover={node.cover!r}" if stats else ""
        lines.append("\t" * node.depth + f"{node.id}:{line}\n")
    return "".join(lines)


def _as_json(tree: _core.Tree, schema: Schema, names: Sequence[str] | None, stats: bool) -> str:
    # The nesting is written by hand, because json.dumps recurses and trees can be very deep.
    parts: list[str] = []
    open_splits, after_leaf = 0, False
    for node in walk(tree, schema):
        if after_leaf:
            parts.append("]}" * (open_splits - node.depth) + ",\n")
        text = json.dumps(_json_members(node, names, stats), allow_nan=False)
        parts.append(text[:-1] + ', "children": [\n' if node.split else text)
        open_splits, after_leaf = node.depth, node.split is None
    return "".join(parts) + "]}" * open_splits


def _json_members(node: Node, names: Sequence[str] | None, stats: bool) -> dict[str, Any]:
    members: dict[str, Any] = {"nodeid": node.id}
    if split := node.split:
        condition = [split.threshold] if split.categories is None else split.categories
        condition = [spell_threshold(x) if isinstance(x, float) else x for x in condition]
        members |= {
            "depth": node.depth,
            "split": feature_name(names, split.feature),
            "split_condition": condition[0] if split.categories is None else condition,
            "yes": split.yes,
            "no": split.no,
            "missing": split.missing,
        }
        members |= {"gain": split.gain} if stats else {}
    else:
        members["leaf"] = node.value
    return members | ({"cover": node.cover} if stats else {})


def table_rows(model: Model, names: Sequence[str] | None) -> Iterator[tuple[Any, ...]]:
    """Yield a row of `TABLE_COLUMNS` for each node."""
    for number, tree in enumerate(model.trees()):
        for node in sorted(walk(tree, model.schema), key=lambda node: node.id):
            place = (number, node.id, f"{number}-{node.id}")
            if split := node.split:
                test = (feature_name(names, split.feature), split.threshold)
                children = (f"{number}-{child}" for child in (split.yes, split.no, split.missing))
                yield (*place, *test, *children, split.gain, node.cover, split.categories)
            else:
                yield (*place, "Leaf", *[math.nan] * 4, node.value, node.cover, None)


def names_for(model: Model, fmap: FilePath) -> Sequence[str] | None:
    """Return the names in the file `fmap` or, if that is empty, the model's own."""
    return _read_feature_map(fmap, model.schema.features) if fmap else model.schema.names


def _read_feature_map(path: Any, features: int) -> list[str]:
    """Return the names in a file of XGBoost's lines: position, name and type."""
    with open(path, encoding="utf-8-sig") as file:
        lines = [line.strip() for line in file if line.strip()]
    names = []
    for position, line in enumerate(lines):
        fields = re.fullmatch(r"(\d+)\s+(.+?)\s+\S+", line)
        if not fields or fields[1] != str(position):
            raise ValueError(f"fmap: expected '{position} <name> <type>', but found {line[:80]!r}")
        names.append(fields[2])
    if len(names) != features:
        raise ValueError(f"fmap names {len(names)} features, but the model has {features}")
    return names
