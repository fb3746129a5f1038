"""The parameters that one round was grown with, as a model records them."""

from collections.abc import Collection
from dataclasses import dataclass

from .. import _core
from .._data.schema import Schema
from .._params.domains import suggest
from .._params.parsing import Params, objective_params, value_of
from .._params.table import TABLE, Scope

TREE_PARAMETERS = tuple(p for p in TABLE[Scope.TREE] if p.name != "min_split_loss")


@dataclass(frozen=True)
class Recipe:
    """All that shaped a round's trees apart from the data, and nothing that did not."""

    params: Params  # every tree parameter and the objective's own; features by position
    custom_objective: bool = False

    @staticmethod
    def of(
        params: Params,
        schema: Schema,
        *,
        custom_objective: bool = False,
        ordered: Collection[int] = (),
    ) -> "Recipe":
        """Fill in the defaults and find the constrained features.

        Of the categorical features, only those in `ordered` may have a monotone constraint.
        """
        full = {parameter.name: value_of(params, parameter.name) for parameter in TREE_PARAMETERS}
        full["seed"] %= 2**64
        full["monotone_constraints"] = _directions(full["monotone_constraints"], schema)
        for feature in constrained_features(full, schema):
            if schema.type_of(feature).is_categorical and feature not in ordered:
                raise ValueError(
                    f"monotone_constraints cannot apply to {schema.describe(feature)}: its "
                    "categories have no order. Make it an ordered categorical or, on Dask, numbers"
                )
        if len(full["feature_weights"]) not in (0, schema.features):
            count = len(full["feature_weights"])
            raise ValueError(f"feature_weights has {count} values for {schema.features} features")
        full["interaction_constraints"] = _groups(full["interaction_constraints"], schema)
        return Recipe(full | objective_params(params), custom_objective)

    def tree_params(self, features: int, split_search: str) -> _core.TreeParams:
        result = _core.TreeParams()
        for parameter in TREE_PARAMETERS:
            name = parameter.name
            setattr(result, "reg_lambda" if name == "lambda" else name, self.params[name])
        if directions := self.params["monotone_constraints"]:
            result.monotone_constraints = directions + [0] * (features - len(directions))
        result.split_search = split_search
        return result


def constrained_features(params: Params, schema: Schema) -> list[int]:
    """Return the positions of the features that have a monotone constraint."""
    directions = _directions(value_of(params, "monotone_constraints"), schema)
    return [feature for feature, direction in enumerate(directions) if direction]


def _positions(parameter: str, features: Collection[str | int], schema: Schema) -> list[int]:
    names = schema.names if any(isinstance(feature, str) for feature in features) else None
    by_name = {name: position for position, name in enumerate(names or ())}
    positions = []
    for feature in features:
        if isinstance(feature, str) and feature not in by_name:
            hint = suggest(feature, by_name) if by_name else "The features have no names."
            raise ValueError(f"{parameter} names the unknown feature {feature!r}. {hint}".rstrip())
        if isinstance(feature, int) and feature >= schema.features:
            raise ValueError(
                f"{parameter} refers to position {feature}; there are {schema.features} features"
            )
        positions.append(by_name[feature] if isinstance(feature, str) else feature)
    return positions


def _directions(given: dict[str | int, int] | list[int], schema: Schema) -> list[int]:
    """Return each feature's direction, up to the last one that is constrained."""
    by_feature = given if isinstance(given, dict) else dict(enumerate(given))
    positions = _positions("monotone_constraints", by_feature, schema)
    if len(set(positions)) < len(positions):
        raise ValueError("monotone_constraints gives a feature both by name and by position")
    directions = {}
    for position, direction in zip(positions, by_feature.values(), strict=True):
        if direction:
            directions[position] = direction
    return [directions.get(position, 0) for position in range(max(directions, default=-1) + 1)]


def _groups(given: list[list[str | int]], schema: Schema) -> list[list[int]]:
    members = list({feature: None for group in given for feature in group})
    position = dict(
        zip(members, _positions("interaction_constraints", members, schema), strict=True)
    )
    groups = {tuple(sorted({position[feature] for feature in group})) for group in given}
    return [list(group) for group in sorted(groups)]
