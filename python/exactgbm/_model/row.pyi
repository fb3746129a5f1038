from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactgbm._core import Forest
from exactgbm._data.doubts import Doubt
from exactgbm._data.schema import Schema

_Settle = Callable[[list[Doubt]], object]

class RowReader:
    def __init__(
        self, schema: Schema, settle: _Settle | None = None, strict: bool = False
    ) -> None: ...

class RowPredictor:
    def __init__(
        self,
        forest: Forest,
        begin: int,
        end: int,
        intercepts: Sequence[float],
        objective: str | None,
        schema: Schema,
        *,
        argmax: bool = False,
        ascending: Sequence[int] = (),
        settle: _Settle | None = None,
        strict: bool = False,
    ) -> None: ...
    def __call__(self, row: Any) -> float | NDArray[np.float64]: ...
