"""What reading input for a model noticed. Whether it matters depends on the model's splits."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .scalars import Level

# As seconds this is the year 5138, and as milliseconds 1973.
FAR_DATE = 1e11
# As seconds this is the first day of 1970, and as days it reaches to 2206.
NEAR_DATE = 86400.0
# Databases write a day of the year 9999 for "never".
_YEAR_9999 = (253370764800.0, 253402387200.0)


class Unseen(NamedTuple):
    """Levels that the model lacks, with their rows, of so many rows that are not missing."""

    feature: int
    rows_by_level: Mapping[Level, int]
    rows: int


class OddDate(NamedTuple):
    """A number given for a datetime, which is hardly a count of seconds."""

    feature: int
    number: float


Doubt = Unseen | OddDate


def is_odd_date(number: float) -> bool:
    is_far = FAR_DATE <= abs(number) < np.inf and not _YEAR_9999[0] <= number <= _YEAR_9999[1]
    return is_far or 0 < abs(number) < NEAR_DATE


def odd_dates(feature: int, numbers: NDArray[Any]) -> list[Doubt]:
    if not len(numbers):
        return []
    sizes = np.abs(numbers)
    largest = float(numbers[sizes.argmax()])
    if not math.isfinite(largest):
        largest = float(numbers[np.where(np.isfinite(sizes), sizes, 0).argmax()])
    return [OddDate(feature, largest)] if is_odd_date(largest) else []
