"""Types of the compiled core. Margins have the shape (outputs, rows)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Runtime and tables

def active_simd() -> str: ...
def force_simd(name: str, /) -> None: ...
def supported_simd() -> list[str]: ...

class Context:
    def __init__(self, threads: int, peers: Any = None) -> None: ...
    @property
    def shared_seconds(self) -> float: ...

def count_teams(threads: int, trainings: int, cells: int) -> int: ...
def simulate_threads(on: bool) -> None: ...
def simulated_seconds() -> float: ...
def copied_by_column(values: NDArray[Any], context: Context) -> NDArray[Any]: ...

class TableCopy:
    def __init__(self, values: NDArray[Any], context: Context) -> None: ...
    @property
    def shrunk_columns(self) -> int: ...
    def expand(self, context: Context) -> list[NDArray[np.float32]]: ...

class Table:
    @staticmethod
    def dense(values: NDArray[Any]) -> Table: ...
    @staticmethod
    def of_columns(columns: list[NDArray[Any]]) -> Table: ...
    @staticmethod
    def sparse(
        row_starts: NDArray[np.int64],
        entry_features: NDArray[np.int32],
        values: NDArray[Any],
        features: int,
        absent: float,
    ) -> Table: ...
    @property
    def rows(self) -> int: ...
    @property
    def features(self) -> int: ...

# Trees and forests

class Tree:
    @property
    def output(self) -> int: ...
    def __len__(self) -> int: ...
    def scaled(self, factor: float) -> Tree: ...
    def arrays(self) -> dict[str, NDArray[Any]]: ...
    @staticmethod
    def from_arrays(output: int, features: int, **arrays: NDArray[Any] | list[Any]) -> Tree: ...

def split_features(trees: list[Tree]) -> set[int]: ...
def rounds_to_json(rounds: list[list[Tree]]) -> bytes: ...
def rounds_from_json(
    text: bytes, begin: int, features: int, levels: dict[int, int]
) -> tuple[list[list[Tree]], int] | None: ...

class Forest:
    round_to_float32: bool
    def __init__(self, features: int, outputs: int) -> None: ...
    @property
    def features(self) -> int: ...
    @property
    def outputs(self) -> int: ...
    def __len__(self) -> int: ...
    def append(self, trees: list[Tree]) -> None: ...
    def trees(self) -> list[Tree]: ...
    def add_margins(
        self,
        table: Table,
        margins: NDArray[np.float64],
        begin: int,
        end: int,
        context: Context,
        method: str = "fastest",
    ) -> None: ...
    def contributions(
        self, table: Table, begin: int, end: int, context: Context
    ) -> NDArray[np.float64]: ...
    def interactions(
        self, table: Table, begin: int, end: int, context: Context
    ) -> NDArray[np.float64]: ...
    def contributions_against(
        self,
        rows: tuple[Table, NDArray[np.float64], NDArray[np.float64]],
        background: tuple[Table, NDArray[np.float64], NDArray[np.float64]],
        rescales: bool,
        is_softmax: bool,
        begin: int,
        end: int,
        context: Context,
    ) -> NDArray[np.float64]: ...
    def row_entry(
        self,
        begin: int,
        end: int,
        intercepts: list[float],
        objective: str | None,
        ascending: Sequence[int] = (),
    ) -> object: ...
    def leaves(self, table: Table, begin: int, end: int, context: Context) -> NDArray[np.int32]: ...

# Objectives and metrics

def objective_names() -> list[str]: ...
def objective_traits(name: str) -> dict[str, Any]: ...
def metric_names() -> list[str]: ...
def default_metric(name: str, params: dict[str, Any]) -> str: ...
def link(name: str, base_score: float) -> float: ...
def ascending_margins(predictions: list[float]) -> list[float]: ...
def transform(name: str, margins: NDArray[np.float64]) -> NDArray[np.float64]: ...

class _ObjectiveBase: ...

class Objective(_ObjectiveBase):
    def __init__(
        self,
        name: str,
        params: dict[str, Any],
        rows: int,
        label: NDArray[np.float64] | NDArray[np.float32] | None = None,
        weight: NDArray[np.float64] | None = None,
        lower: NDArray[np.float64] | None = None,
        upper: NDArray[np.float64] | None = None,
        group_starts: NDArray[np.int64] | None = None,
        kept: NDArray[np.int64] | None = None,
    ) -> None: ...
    @property
    def outputs(self) -> int: ...
    @property
    def refits_leaves(self) -> bool: ...
    def intercepts(self, context: Context) -> list[float]: ...
    def gradients(
        self, margins: NDArray[np.float64], context: Context
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
    def steady_gradients(
        self, margins: NDArray[np.float64], context: Context
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], list[float]]: ...
    def loss(self, margins: NDArray[np.float64], context: Context) -> float: ...
    def learn_position_bias(
        self, margins: NDArray[np.float64], context: Context
    ) -> list[float]: ...
    def refit(
        self, output: int, rows: NDArray[np.uint32], margins: NDArray[np.float64]
    ) -> float: ...

class Metric:
    def __init__(
        self,
        name: str,
        objective_name: str | None,
        params: dict[str, Any],
        rows: int,
        label: NDArray[np.float64] | NDArray[np.float32] | None = None,
        weight: NDArray[np.float64] | None = None,
        lower: NDArray[np.float64] | None = None,
        upper: NDArray[np.float64] | None = None,
        group_starts: NDArray[np.int64] | None = None,
        kept: NDArray[np.int64] | None = None,
    ) -> None: ...
    def evaluate(self, margins: NDArray[np.float64], context: Context) -> float: ...

# Training

class Columns:
    def __init__(
        self,
        table: Table,
        levels: list[int],
        context: Context,
        allocate: Callable[[int], NDArray[np.uint8]] | None = None,
    ) -> None: ...
    @staticmethod
    def of_copy(copy: TableCopy, levels: list[int], context: Context) -> Columns: ...

class TreeParams:
    eta: float
    gamma: float
    reg_lambda: float
    alpha: float
    max_delta_step: float
    min_child_weight: float
    min_child_rows: int
    sampling_method: str
    min_category_rows: float
    max_depth: int
    max_leaves: int
    num_parallel_tree: int
    post_prune: bool
    grow_policy: str
    split_search: str
    subsample: float
    colsample_bytree: float
    colsample_bylevel: float
    colsample_bynode: float
    feature_weights: list[float]
    seed: int
    monotone_constraints: list[int]
    interaction_constraints: list[list[int]]

class Trainer:
    def __init__(
        self, columns: Columns, context: Context, row_ranges: list[tuple[int, int]] = ...
    ) -> None: ...
    def boost(
        self, params: TreeParams, round: int, margins: NDArray[np.float64], objective: Objective
    ) -> list[Tree]: ...
    def boost_custom(
        self,
        params: TreeParams,
        round: int,
        margins: NDArray[np.float64],
        g: NDArray[np.float64],
        h: NDArray[np.float64],
    ) -> list[Tree]: ...
    def stats(self) -> dict[str, float]: ...

# Replaying

def refreshed(
    tree: Tree,
    leaves: NDArray[np.int32],
    g: NDArray[np.float64],
    h: NDArray[np.float64],
    params: TreeParams,
    changes_values: bool,
    /,
) -> Tree: ...
def pruned(tree: Tree, max_depth: int, /) -> Tree: ...

class ReplayRequest:
    def __init__(
        self,
        tree: Tree,
        params: TreeParams,
        round: int,
        parallel_tree: int,
        g: NDArray[np.float64],
        h: NDArray[np.float64],
    ) -> None: ...

class Replayer:
    def __init__(self, columns: Columns, context: Context, /) -> None: ...
    def root(self, request: ReplayRequest, /) -> tuple[float, float, float]: ...
    def audit(
        self, request: ReplayRequest, /
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
    def gain_curve(
        self, request: ReplayRequest, node: int, feature: int, /
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
