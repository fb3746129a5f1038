"""Trees in the language of Graphviz."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .. import _core
from .._data.schema import Schema
from .._inspect.dumps import Node, feature_name, walk


@dataclass(frozen=True)
class Style:
    yes_color: str = "#0000FF"
    no_color: str = "#FF0000"
    graph: Mapping[str, object] = field(default_factory=lambda: {"rankdir": "TB"})
    splits: Mapping[str, object] = field(default_factory=dict)
    leaves: Mapping[str, object] = field(default_factory=dict)


def as_dot(
    tree: _core.Tree, schema: Schema, names: Sequence[str] | None, stats: bool, style: Style
) -> str:
    lines = [f"graph {_listed({key: value})}" for key, value in style.graph.items()]
    for node in walk(tree, schema):
        look = style.splits if node.split else style.leaves
        lines.append(f"{node.id} {_listed({'label': _label(node, names, stats), **look})}")
        if split := node.split:
            for child, answer, color in (
                (split.yes, "yes", style.yes_color),
                (split.no, "no", style.no_color),
            ):
                label = answer + ", missing" * (child == split.missing)
                lines.append(f"{node.id} -> {child} {_listed({'label': label, 'color': color})}")
    return "digraph {\n" + "".join(f"    {line}\n" for line in lines) + "}"


def _label(node: Node, names: Sequence[str] | None, stats: bool) -> str:
    lines = [f"leaf={node.value!r}"]
    if split := node.split:
        levels = split.categories
        test = (
            f"<{split.threshold!r}" if levels is None else ":{" + ",".join(map(str, levels)) + "}"
        )
        lines = [feature_name(names, split.feature) + test, *[f"gain={split.gain!r}"] * stats]
    return "\n".join([*lines, *[f"cover={node.cover!r}"] * stats])


def _listed(attributes: Mapping[str, object]) -> str:
    pairs = (
        f"{key if key.isidentifier() else _quoted(key)}={_quoted(value)}"
        for key, value in attributes.items()
    )
    return f"[ {' '.join(pairs)} ]"


def _quoted(value: object) -> str:
    """Graphviz reads escapes and HTML entities even within quotes."""
    text = (
        str(value)
        .replace("\\", "\\\\")
        .replace('"', '\\"')
        .replace("&", "&amp;")
        .replace("\n", "\\n")
    )
    return '"' + "".join(its if its.isprintable() else "\ufffd" for its in text) + '"'
