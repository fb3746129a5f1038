"""What `get_categories` returns."""

from collections.abc import Sequence
from typing import Any

from .._data.schema import Schema
from .._inspect.dumps import feature_name


class Categories:
    """The levels of each feature. As `feature_types`, it says which features are categorical."""

    def __init__(self, schema: Schema) -> None:
        self.feature_types = [
            "c" if schema.type_of(at).is_categorical else "q" for at in range(schema.features)
        ]
        self._levels = [
            (
                feature_name(schema.names, at),
                list(schema.type_of(at).levels) if kind == "c" else None,
            )
            for at, kind in enumerate(self.feature_types)
        ]

    def empty(self) -> bool:
        """Whether no feature is categorical."""
        return "c" not in self.feature_types

    def to_arrow(self) -> list[tuple[str, Any]]:
        """Each feature's name, with None or its levels in the order of the codes. Needs pyarrow."""
        import pyarrow

        return [
            (name, None if levels is None else pyarrow.array(levels))
            for name, levels in self._levels
        ]


def as_feature_types(given: Any) -> Sequence[str] | None:
    """Levels are matched by name anyway, so only the kinds matter."""
    if isinstance(given, Categories):
        return None if given.empty() else given.feature_types
    return given
