from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactgbm._api.booster import Booster

__all__ = ["Scorer"]

class Scorer:
    def __init__(
        self,
        booster: Booster,
        *,
        output_margin: bool = False,
        iteration_range: tuple[int, int] | None = None,
    ) -> None: ...
    @property
    def features(self) -> int: ...
    @property
    def outputs(self) -> int: ...
    def encode(self, row: Any) -> NDArray[np.float64]: ...
