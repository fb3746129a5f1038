"""Checking each split of a model against the best one that enumeration finds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._data.targets import Floats
from .replay import Replay


@dataclass(frozen=True, repr=False, eq=False)
class Audit:
    """Every node of a model, with its gain (12) and the best gain that enumeration finds there.

    Each field is an array with one entry for each node. A leaf's `gain` is 0, and so is the
    `best_gain` of a node that had no split to make.
    """

    tree: NDArray[np.intp]
    node: NDArray[np.intp]
    gain: Floats
    best_gain: Floats

    @property
    def regret(self) -> Floats:
        """Each node's shortfall, relative to the larger of its two gains' magnitudes."""
        scale = np.maximum(np.abs(self.best_gain), np.abs(self.gain))
        shortfall = np.maximum(self.best_gain - self.gain, 0)
        return np.divide(shortfall, scale, out=np.zeros_like(scale), where=scale > 0)

    @property
    def max_regret(self) -> float:
        """The largest relative shortfall: 0 if every split is the best one that exists."""
        return float(self.regret.max(initial=0))

    def __repr__(self) -> str:
        short = f"{np.count_nonzero(self.regret):,} of {len(self.node):,} nodes fall short"
        return f"<Audit: {short}, max_regret={self.max_regret:.3g}>"


def audit_replay(replay: Replay) -> Audit:
    none = np.empty(0, np.intp)
    parts: list[tuple[Any, ...]] = [(none, none, np.empty(0), np.empty(0))]
    for replayed in replay.rounds():
        for place, tree in enumerate(replayed.trees):
            gain, best = replay.replayer.audit(replayed.request(place))
            leaves = tree.arrays()["left"] < 0
            if _stopped_by_limit(leaves, replayed.params):
                best[leaves] = 0
            nodes = np.arange(len(tree))
            parts.append((np.full_like(nodes, replayed.first_tree + place), nodes, gain, best))
    return Audit(*map(np.concatenate, zip(*parts, strict=True)))


def _stopped_by_limit(leaves: NDArray[np.bool_], params: _core.TreeParams) -> bool:
    """Whether `max_leaves` may be why the leaves were not split; pruning hides that it was."""
    full = np.count_nonzero(leaves) >= params.max_leaves
    return params.max_leaves > 0 and bool(full or params.post_prune)
