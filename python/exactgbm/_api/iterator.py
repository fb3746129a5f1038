"""The base class for feeding a table in batches."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

from .._data.batches import Batch
from .._train.progress import Progress


class DataIter(ABC):
    """A source of batches for `QuantileDMatrix` and `ExtMemQuantileDMatrix`, which read it twice.

    Args:
        cache_prefix: A folder, or the start of a path in one. The table is then kept in files
            there, which vanish with the matrix.
        release_data, on_host, min_cache_page_bytes: Accepted for XGBoost's sake, and without
            effect.
    """

    cache_prefix: str | os.PathLike[str] | None = None

    def __init__(
        self,
        cache_prefix: str | os.PathLike[str] | None = None,
        release_data: bool = True,
        *,
        on_host: bool = True,
        min_cache_page_bytes: int | None = None,
    ) -> None:
        self.cache_prefix = cache_prefix

    @abstractmethod
    def next(self, input_data: Callable[..., None]) -> bool:
        """Call `input_data(data=..., label=...)` with the next batch and return True, or False.

        `input_data` also takes `DMatrix`'s `weight`, `base_margin`, `group`, `qid`, label bounds,
        `feature_names` and `feature_types`.
        """

    @abstractmethod
    def reset(self) -> None:
        """Go back to the first batch. Every pass must give the same rows in the same order."""


def one_pass(iterator: DataIter, bar: Progress) -> Iterator[Batch]:
    """Yield each batch before the next is asked for, so that an iterator may reuse its arrays."""
    given: list[Batch] = []

    def input_data(
        *by_position: Any,
        data: Any = None,
        label: Any = None,
        weight: Any = None,
        base_margin: Any = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_names: Any = None,
        feature_types: Any = None,
    ) -> None:
        if by_position or data is None:
            raise TypeError("Keyword arguments are needed, as in input_data(data=X, label=y)")
        if given:
            raise ValueError("next() must call input_data only once")
        given.append(
            {
                "data": data,
                "label": label,
                "weight": weight,
                "base_margin": base_margin,
                "group": group,
                "qid": qid,
                "lower": label_lower_bound,
                "upper": label_upper_bound,
                "feature_names": feature_names,
                "feature_types": feature_types,
            }
        )

    iterator.reset()
    while goes_on := iterator.next(input_data):
        if not given:
            raise ValueError(f"next() returned {goes_on!r} without calling input_data")
        yield given.pop()
        bar.advance()
    if given:
        raise ValueError(f"next() gave a batch but returned {goes_on!r}; it must then return True")
