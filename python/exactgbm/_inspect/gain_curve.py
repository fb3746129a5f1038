"""The gain at every threshold of one feature in one node."""

import operator
from typing import NamedTuple

from .._data.dataset import Dataset
from .._data.schema import Schema
from .._data.targets import Floats
from .._model.model import Model
from .._params.parsing import ParamsLike
from .._train.gradients import BoundObjective
from .dumps import feature_name
from .replay import Replay


class GainCurve(NamedTuple):
    """A feature's thresholds in a node, ascending, and the gain (12) at each.

    Missing values go to the better side. A gain is NaN where `min_child_weight` or a monotone
    constraint rules the threshold out.
    """

    thresholds: Floats
    gains: Floats


def gain_curve(
    model: Model,
    data: Dataset,
    place: tuple[int, int, int | str],
    obj: BoundObjective | None,
    params: ParamsLike | None,
) -> GainCurve:
    """Return the curve at `place`: a tree, a node and a feature."""
    tree, node = map(operator.index, place[:2])
    feature = numeric_feature(model.schema, place[2])
    if not 0 <= tree < len(model.forest):
        raise ValueError(f"there is no tree {tree} among the model's {len(model.forest)}")
    replay = Replay(model, data, obj, params)
    replayed = next(replay.rounds(sum(entry.end <= tree for entry in model.rounds)))
    nodes = len(replayed.trees[tree - replayed.first_tree])
    if not 0 <= node < nodes:
        raise ValueError(f"there is no node {node} among the {nodes} of tree {tree}")
    request = replayed.request(tree - replayed.first_tree)
    return GainCurve(*replay.replayer.gain_curve(request, node, feature))


def numeric_feature(schema: Schema, feature: int | str) -> int:
    """Return the position of a feature that has thresholds, given by name or by position."""
    if isinstance(feature, str):
        names = [feature_name(schema.names, index) for index in range(schema.features)]
        if feature not in names:
            raise ValueError(f"the model has no feature {feature!r}")
        feature = names.index(feature)
    feature = operator.index(feature)
    if not 0 <= feature < schema.features:
        raise ValueError(f"there is no feature {feature} among the model's {schema.features}")
    if schema.type_of(feature).is_categorical:
        raise ValueError(f"{schema.describe(feature)} is categorical, so it has no thresholds")
    return feature
