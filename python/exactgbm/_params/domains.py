"""The domains of parameters: the values that each may take.

Each domain turns the spellings that XGBoost accepts into one plain value, which it leaves as it is
when given it again. `describe` completes the sentence "... must be".
"""

import ast
import difflib
import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


class Domain(Protocol):
    def describe(self) -> str: ...
    def convert(self, value: Any) -> Any:
        """Return the plain value, or raise ValueError or TypeError, with an optional hint."""


def suggest(word: str, choices: Iterable[str], *, cutoff: float = 0.6) -> str:
    """Return a sentence that names the choice nearest to `word`, or "" if none is near."""
    nearest = difflib.get_close_matches(word[:100].lower(), list(choices), n=1, cutoff=cutoff)
    return f"Did you mean {nearest[0]!r}?" if nearest else ""


def _number(value: Any) -> int | float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, str):
        try:
            return int(value) if value.strip().lstrip("+-").isdigit() else float(value)
        except ValueError:
            raise ValueError from None
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def _unquoted(value: Any) -> Any:
    """Read a collection that was written as text, such as "(1,0,-1)"."""
    if not isinstance(value, str):
        return value
    try:
        return ast.literal_eval(value.strip() or "()")
    except (ValueError, SyntaxError, MemoryError, RecursionError):
        raise ValueError from None


def _is_collection(value: Any) -> bool:
    is_scalar = isinstance(value, str | bytes) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not is_scalar


def _feature(value: Any) -> str | int:
    return str(value) if isinstance(value, str) else Integer(0).convert(value)


@dataclass(frozen=True)
class Real:
    low: float = -math.inf
    high: float = math.inf
    above: bool = False  # `low` itself is excluded
    below: bool = False  # `high` itself is excluded

    def describe(self) -> str:
        if self.high < math.inf:
            opening, closing = "(" if self.above else "[", ")" if self.below else "]"
            return f"a number in {opening}{self.low:g}, {self.high:g}{closing}"
        if self.low > -math.inf:
            return f"a finite number {'>' if self.above else '>='} {self.low:g}"
        return "a finite number"

    def convert(self, value: Any) -> float:
        number = float(_number(value)) + 0.0  # turns -0.0 into 0.0
        excluded = (self.above and number == self.low) or (self.below and number == self.high)
        if excluded or not (math.isfinite(number) and self.low <= number <= self.high):
            raise ValueError
        return number


@dataclass(frozen=True)
class Integer:
    low: int
    high: int = 2**31 - 1

    def describe(self) -> str:
        if self.high >= 2**64 - 1:
            return "an integer of at most 64 bits"
        return f"an integer from {self.low:,} to {self.high:,}"

    def convert(self, value: Any) -> int:
        number = _number(value)
        if not self.low <= number <= self.high or number != int(number):
            raise ValueError
        return int(number)


class Flag:
    def describe(self) -> str:
        return "true or false"

    def convert(self, value: Any) -> bool:
        spelling = str(value).strip().lower()
        if spelling not in ("true", "false", "1", "0"):
            raise ValueError
        return spelling in ("true", "1")


class Choice:
    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def describe(self) -> str:
        listed = ", ".join(f'"{choice}"' for choice in self.choices)
        return listed if len(self.choices) == 1 else f"one of {listed}"

    def convert(self, value: Any) -> str:
        if not isinstance(value, str):
            raise TypeError
        if value not in self.choices:
            raise ValueError(suggest(value, self.choices))
        return str(value)


@dataclass(frozen=True)
class Reals:
    each: Real

    def describe(self) -> str:
        return f"{self.each.describe()}, or a list of them"

    def convert(self, value: Any) -> list[float]:
        value = _unquoted(value)
        values = [self.each.convert(item) for item in (value if _is_collection(value) else [value])]
        if not values:
            raise ValueError
        return values


class Weights:
    def describe(self) -> str:
        return "a number >= 0 for each feature, not all 0"

    def convert(self, value: Any) -> list[float]:
        value = _unquoted(value)
        if not _is_collection(value) or isinstance(value, Mapping | set):
            raise TypeError
        weights = [Real(0).convert(item) for item in value]
        if weights and not any(weights):
            raise ValueError
        return weights


class Metrics:
    def __init__(self, *names: str) -> None:
        self.names = sorted({self.family(name) for name in names})

    @staticmethod
    def family(name: str) -> str:
        """Drop the argument and the trailing minus of a name such as "ndcg@5-"."""
        return name.partition("@")[0].removesuffix("-")

    def describe(self) -> str:
        return "one or a list of " + ", ".join(f'"{name}"' for name in self.names)

    def convert(self, value: Any) -> list[str]:
        names = list(value) if _is_collection(value) else [value]
        if any(callable(name) for name in names):
            raise TypeError("Pass a function as custom_metric=.")
        if not all(isinstance(name, str) for name in names):
            raise TypeError
        for name in names:
            if self.family(name) not in self.names:
                raise ValueError(suggest(name, self.names))
        return list(dict.fromkeys(map(str, names)))


class Directions:
    def describe(self) -> str:
        return "-1, 0 or 1 for each feature: a list, or a dict by name or position"

    def convert(self, value: Any) -> dict[str | int, int] | list[int]:
        value = _unquoted(value)
        direction = Integer(-1, 1).convert
        # A pandas Series is no Mapping, yet its index may name the features.
        if isinstance(value, Mapping) or hasattr(value, "items"):
            return {_feature(feature): direction(sign) for feature, sign in value.items()}
        if isinstance(value, set | frozenset):
            raise TypeError
        return [direction(sign) for sign in (value if _is_collection(value) else [value])]


class Groups:
    def describe(self) -> str:
        return "a list of lists of feature names or positions"

    def convert(self, value: Any) -> list[list[str | int]]:
        value = _unquoted(value)
        groups: list[Any] = list(value) if _is_collection(value) else [None]
        if not all(map(_is_collection, groups)):
            raise TypeError
        return [[_feature(feature) for feature in group] for group in groups]
