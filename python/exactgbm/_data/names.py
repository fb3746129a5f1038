"""Feature names: checking them, and finding a model's features among an input's columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any


def as_name(header: Any) -> str:
    """A column header as text. The parts of a pandas MultiIndex are joined as in XGBoost."""
    return " ".join(map(str, header)) if isinstance(header, tuple) else str(header)


def describe(names: Sequence[str] | None, feature: int) -> str:
    return f"column {feature}" if names is None else f"column {names[feature]!r}"


def checked_names(headers: Iterable[Any] | None, features: int) -> tuple[str, ...] | None:
    if headers is None:
        return None
    if isinstance(headers, str | bytes | set | frozenset) or not isinstance(headers, Iterable):
        raise TypeError(f"feature_names must be a list of names, not {type(headers).__name__}")
    names = tuple(map(as_name, headers))
    if len(names) != features:
        raise ValueError(f"there are {len(names)} feature names for {features} features")
    _refuse_repeats(names)
    return names


def _refuse_repeats(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise ValueError(f"feature names must be unique, but {count} columns are named {name!r}")


def locate(
    wanted: Sequence[str] | None,
    features: int,
    given: Sequence[str] | None,
    columns: int,
    *,
    validate: bool = True,
) -> list[int] | None:
    """The input's column for each of the model's features, or None if they line up already."""
    if wanted is not None and given is not None and wanted != given:
        position = {name: column for column, name in enumerate(given)}
        absent = [name for name in wanted if name not in position]
        if not absent:
            needed = set(wanted)
            _refuse_repeats([name for name in given if name in needed])
            return [position[name] for name in wanted]
        if validate:
            more = f" and {len(absent) - 10} more" if len(absent) > 10 else ""
            listed = ", ".join(map(repr, absent[:10]))
            raise ValueError(f"the data lacks columns that the model needs: {listed}{more}")
    if columns != features:
        raise ValueError(f"the model has {features} features, but the data has {columns}")
    return None
