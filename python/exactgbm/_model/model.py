"""A trained model as data: what every file format reads into and writes from."""

import copy
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._basics.limits import check_output_count
from .._data.schema import Schema
from .._data.targets import Targets
from .._params.objectives import OBJECTIVES
from .._params.parsing import Params, objective_params, value_of
from .recipe import Recipe

Margins = NDArray[np.float64]  # C-contiguous, of shape (outputs, rows)

BEST_ROUND_ATTRIBUTES = ("best_iteration", "best_score")
AUTO_ATTRIBUTE, INTERVALS_ATTRIBUTE = "auto", "intervals"


class Round(NamedTuple):
    """The forest's trees [begin, end), and how they were grown: None if that is not known."""

    begin: int
    end: int
    recipe: Recipe | None


@dataclass
class Model:
    """The sum (1), and what it takes to feed it, transform it and grow it again."""

    schema: Schema
    objective: str
    objective_params: Params  # as at the first round
    intercepts: list[float]  # margins, one for each output
    attributes: dict[str, str] = field(default_factory=dict)
    # Whether rounds were cut out before some that remain, dropped by dart, or averaged. They were
    # then fitted to other margins, and cannot be replayed.
    has_gaps: bool = False
    # The tree parameters that an imported file tells.
    IMPORTABLE: ClassVar = ("max_delta_step", "num_parallel_tree")
    imported_params: Params = field(default_factory=dict)
    # Whether it was trained on a sparse matrix's absent zeros. No file may tell dense from sparse.
    saw_absent_zeros: bool = False
    # Of the features whose levels a file left out, those that were "text" or "int64".
    withheld_types: dict[int, str] = field(default_factory=dict)
    # Whether each row's quantiles are sorted, so that they never cross. Earlier models' were not.
    sorts_quantiles: bool = False
    rounds: list[Round] = field(init=False, default_factory=list)
    forest: _core.Forest = field(init=False)
    has_split: bool = field(init=False, default=False)

    def __post_init__(self) -> None:
        self.forest = _core.Forest(self.schema.features, self.outputs)

    @property
    def outputs(self) -> int:
        return len(self.intercepts)

    @property
    def quantile_order(self) -> list[int]:
        """The outputs from the lowest quantile to the highest, if predictions are sorted so."""
        alphas = self.objective_params["quantile_alpha"] if self.sorts_quantiles else ()
        return sorted(range(len(alphas)), key=alphas.__getitem__)

    def uncrossed(self, margins: Margins) -> Margins:
        """Return the margins with each row's quantiles in order; they may be the same array."""
        if not self.sorts_quantiles:
            return margins
        result = np.empty_like(margins)
        result[self.quantile_order] = np.sort(margins, axis=0)
        return result

    def add_round(self, trees: list[_core.Tree], recipe: Recipe | None) -> None:
        begin = len(self.forest)
        entry = Round(begin, begin + len(trees), recipe)
        # No bytecode runs between the two appends, so Ctrl-C cannot come between them.
        appends: list[Any] = [self.forest.append, self.rounds.append]
        list(map(operator.call, appends, (trees, entry)))
        self.has_split = self.has_split or max(map(len, trees)) > 1

    def trees_by_round(self) -> list[list[_core.Tree]]:
        """Return a copy of every round's trees, output by output."""
        rounds = self.rounds[:]
        trees = self.forest.trees()
        return [trees[begin:end] for begin, end, _ in rounds]

    def trees(self) -> list[_core.Tree]:
        return [tree for trees in self.trees_by_round() for tree in trees]

    def select(self, numbers: Iterable[int]) -> "Model":
        """Return a model of the given rounds alone. It has no best round."""
        return self._selection(numbers, self.trees_by_round())

    def part(self, rounds: int | slice) -> "Model":
        """Like `select`, for an index or a slice as a user gave it."""
        numbers = range(len(self.rounds))
        if not isinstance(rounds, slice):
            if not -len(numbers) <= operator.index(rounds) < len(numbers):
                raise IndexError(f"there is no round {rounds} among {len(numbers)}")
            return self.select([numbers[rounds]])
        if max(abs(rounds.start or 0), abs(rounds.stop or 0)) > len(numbers):
            raise IndexError(f"the slice reaches beyond the model's {len(numbers)} rounds")
        # As in XGBoost and in iteration_range, an end of 0 is the model's end.
        chosen = numbers[rounds.start : rounds.stop or None : rounds.step]
        if not chosen or chosen.step < 0:
            raise ValueError("a slice must hold at least one round, in ascending order")
        return self.select(chosen)

    def each_round(self) -> Iterator["Model"]:
        trees = self.trees_by_round()
        return (self._selection([number], trees) for number in range(len(trees)))

    def _selection(self, numbers: Iterable[int], trees: list[list[_core.Tree]]) -> "Model":
        selection = copy.copy(self)
        selection.attributes = without_findings(self.attributes)
        selection.rounds, selection.has_split = [], False
        selection.forest = _core.Forest(self.schema.features, self.outputs)
        selection.forest.round_to_float32 = self.forest.round_to_float32
        for place, number in enumerate(numbers):
            selection.add_round(trees[number], self.rounds[number].recipe)
            selection.has_gaps |= place != number
        return selection

    def copy(self) -> "Model":
        duplicate = self.select(range(len(self.rounds)))
        duplicate.attributes = dict(self.attributes)
        return duplicate

    def latest_params(self) -> Params:
        """Return the parameters that further rounds inherit."""
        recipe = self.rounds[-1].recipe if self.rounds else None
        latest = recipe.params if recipe else self.imported_params
        return {"objective": self.objective} | self.objective_params | latest

    def round_range(self, iteration_range: tuple[int, int] | None = None) -> tuple[int, int]:
        """Return the rounds [first, last) that predict: by default, those up to the best."""
        count = len(self.rounds)
        if iteration_range is None:
            best = self.attributes.get("best_iteration")
            return 0, count if best is None else int(best) + 1
        try:
            first, last = map(operator.index, iteration_range)
        except (TypeError, ValueError):
            raise TypeError(
                f"iteration_range must be a pair of integers; got {iteration_range!r}"
            ) from None
        last = last or count
        if not 0 <= first <= last <= count:
            raise ValueError(
                f"iteration_range must be a range within the model's {count} rounds; "
                f"got {iteration_range!r}"
            )
        return first, last

    def tree_range(self, iteration_range: tuple[int, int] | None = None) -> tuple[int, int]:
        """Return the trees [begin, end) of `round_range`."""
        first, last = self.round_range(iteration_range)
        return (self.rounds[first].begin, self.rounds[last - 1].end) if first < last else (0, 0)

    def base_scores(self) -> NDArray[np.float64]:
        """Return the intercepts as `base_score` would give them."""
        margins = np.array(self.intercepts)
        if OBJECTIVES[self.objective].link in ("sigmoid", "exp", "ascending"):
            return _core.transform(self.objective, margins[:, None])[:, 0]
        return margins

    def start_margins(self, rows: int, base_margin: Margins | None = None) -> Margins:
        """Return new margins before the first tree. A `base_margin` replaces the intercepts."""
        margins = np.empty((self.outputs, rows))
        if base_margin is not None:
            if rows and len(base_margin) != self.outputs:
                raise ValueError(
                    f"base_margin has {len(base_margin)} column(s), "
                    f"but the model has {self.outputs} output(s)"
                )
            margins[:] = base_margin.reshape(margins.shape)
        elif self.outputs == 1:
            margins.fill(self.intercepts[0])
        else:
            margins.T[:] = self.intercepts
        return margins


def new_model(
    params: Params, schema: Schema, outputs: int, intercepts: list[float] | None = None
) -> Model:
    """Return a model without trees. Its intercepts come from `base_score` unless they are given."""
    intercepts = intercepts or _given_intercepts(params, outputs)
    own = objective_params(params)
    model = Model(schema, value_of(params, "objective"), own, intercepts)
    model.sorts_quantiles = len(own.get("quantile_alpha", ())) > 1
    return model


def _given_intercepts(params: Params, outputs: int) -> list[float]:
    scores = params.get("base_score", [0.5])
    if len(scores) not in (1, outputs):
        raise ValueError(f"base_score has {len(scores)} values, but there are {outputs} output(s)")
    objective = value_of(params, "objective")
    margins = [_core.link(objective, score) for score in scores] * (outputs // len(scores))
    return (
        _core.ascending_margins(margins) if OBJECTIVES[objective].link == "ascending" else margins
    )


def check_fits(params: Params, model: Model) -> None:
    """Refuse parameters that would change the meaning of a trained model's margins."""
    fixed = {"objective": model.objective} | model.objective_params
    for name in ("objective", "num_class", "quantile_alpha", "expectile_alpha"):
        if name in fixed and params[name] != fixed[name]:
            raise ValueError(
                f"{name} cannot change from {fixed[name]!r} to {params[name]!r} in a trained model"
            )
    if "base_score" in params and _given_intercepts(params, model.outputs) != model.intercepts:
        raise ValueError("base_score cannot change in a trained model; use base_margin instead")


def count_outputs(params: Params, targets: Targets, model: Model | None = None) -> int:
    """Return the number of margins a row, which must agree with `num_target` and with `model`."""
    source = OBJECTIVES[value_of(params, "objective")].outputs_from
    columns = None if targets.label is None else len(targets.label)
    if source == "num_class":
        outputs: int = params["num_class"]
    elif source is not None:
        outputs = len(params[source])
    else:
        outputs = columns or params.get("num_target") or (model.outputs if model else 1)
    check_output_count(outputs)
    if columns and params.get("num_target", columns) != columns:
        raise ValueError(f"num_target is {params['num_target']}, but label has {columns} column(s)")
    if model and outputs != model.outputs:
        raise ValueError(f"the model has {model.outputs} output(s), but the data needs {outputs}")
    return outputs


def alphas_in(params: Params) -> list[float]:
    """Return the quantiles or expectiles that are predicted, if any are."""
    return params.get("quantile_alpha") or params.get("expectile_alpha") or []


def check_outputs(params: Params, outputs: int) -> None:
    """Refuse a number of outputs that the objective's parameters contradict."""
    needed = params.get("num_class") or len(alphas_in(params)) or outputs
    if outputs != needed:
        raise ValueError(f"there are {outputs} output(s) for {needed} classes or quantiles")


def without_findings(attributes: dict[str, str]) -> dict[str, str]:
    """Leave out what holds only for the very rounds that a fit ended with."""
    stale = set(BEST_ROUND_ATTRIBUTES)
    if attributes.get(AUTO_ATTRIBUTE, "").startswith('{"chosen"'):  # else they are the user's own
        stale |= {AUTO_ATTRIBUTE, INTERVALS_ATTRIBUTE}
    return {key: text for key, text in attributes.items() if key not in stale}


def check_attribute(key: str, text: str, rounds: int) -> None:
    """Refuse a best round or score that the model could not use."""
    if key == "best_iteration" and not (text.isdecimal() and len(text) < 20 and int(text) < rounds):
        raise ValueError(f"best_iteration must be one of the {rounds} rounds; got {text[:40]!r}")
    if key == "best_score":
        try:
            float(text)
        except ValueError:
            raise ValueError(f"best_score must be a number; got {text[:40]!r}") from None
