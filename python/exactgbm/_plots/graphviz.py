"""`to_graphviz`."""

from collections.abc import Mapping
from typing import Any

from .._api.booster import model_of
from .._api.holder import booster_of
from .._basics.extras import require
from .._basics.files import FilePath
from .._inspect.dumps import names_for
from .._params.domains import Integer
from .._params.table import checked
from .._xgboost.dot import Style, as_dot


def to_graphviz(
    booster: Any,
    *,
    fmap: FilePath = "",
    num_trees: int | None = None,
    rankdir: str | None = None,
    yes_color: str | None = None,
    no_color: str | None = None,
    condition_node_params: Mapping[str, Any] | None = None,
    leaf_node_params: Mapping[str, Any] | None = None,
    with_stats: bool = False,
    tree_idx: int = 0,
    **kwargs: Any,
) -> Any:
    """Return one tree of a booster or a fitted estimator as a `graphviz.Source`.

    Args:
        num_trees: An older name for `tree_idx`.
        condition_node_params, leaf_node_params: Graphviz's attributes for splits and for leaves.
        kwargs: Its attributes for the graph, as `rankdir` is one.
    """
    graphviz = require("graphviz", "graphviz", "to_graphviz")
    model = model_of(booster_of(booster))
    trees = model.trees()
    place = checked(
        "tree_idx", tree_idx if num_trees is None else num_trees, Integer(0, len(trees) - 1)
    )
    style = Style(
        yes_color or Style.yes_color,
        no_color or Style.no_color,
        {"rankdir": rankdir or "TB", **kwargs.pop("graph_attrs", {}), **kwargs},
        condition_node_params or {},
        leaf_node_params or {},
    )
    return graphviz.Source(
        as_dot(trees[place], model.schema, names_for(model, fmap), with_stats, style)
    )
