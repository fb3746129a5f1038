"""What a Booster holds: a model that may not exist yet, and the parameters of its next round."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .. import _core
from .._basics.threads import useful_threads
from .._data.dataset import Dataset
from .._params.parsing import Params, check_combination
from .._params.table import TABLE, Scope
from . import prediction
from .model import (
    Model,
    check_attribute,
    check_fits,
    count_outputs,
    new_model,
    without_findings,
)
from .recipe import Recipe


class BoosterState:
    """Change it through its methods, which keep the predictor of single rows in step."""

    def __init__(self, params: Params, model: Model | None = None) -> None:
        self.params = params  # replaced, never changed, so that sessions notice
        self.model = model
        self.attributes = {} if model is None else model.attributes  # the model's own dict
        self.example: Dataset | None = None  # gives a shape to predictions before the first round
        self.row_predictors: list[Callable[[Any], Any]] = []  # at most one
        self.position_bias: list[float] = []  # of the last round, if it was estimated

    @property
    def rounds(self) -> int:
        return 0 if self.model is None else len(self.model.rounds)

    def trained(self) -> Model:
        # `load` drops the example, so that is read before the model.
        params, example, model = self.params, self.example, self.model
        if model is not None:
            return model
        if example is None:
            raise ValueError("this booster has no model yet: train it, or call load_model")
        check_combination(params, custom_objective=False)
        outputs = count_outputs(params, example.targets)
        return new_model(params, example.training_schema(), outputs)

    def view(self) -> "BoosterState":
        """Return a state to read from, which shares this one's model and misses a later `load`."""
        view = BoosterState.__new__(BoosterState)
        view.__dict__ = vars(self).copy()
        return view

    def threads(self) -> int:
        return useful_threads(self.params.get("nthread", 0))

    def new_context(self) -> _core.Context:
        return _core.Context(self.threads())

    def new_row_predictor(self) -> Callable[[Any], Any]:
        # Another thread's change replaces the list, and so never leaves a predictor of the past.
        kept = self.row_predictors
        predictor = prediction.row_predictor(self.trained(), self.params)
        kept[:] = [predictor]
        return predictor

    def copy(self) -> "BoosterState":
        view = self.view()
        copy = BoosterState(view.params, view.model and view.model.copy())
        if view.model is None:
            copy.attributes, copy.example = dict(view.attributes), view.example
        return copy

    def with_part(self, part: Model) -> "BoosterState":
        """Return the state of some of the model's rounds."""
        return BoosterState(self.params | part.latest_params(), part)

    def load(self, model: Model) -> None:
        """Replace the model, and the attributes, by those of a file."""
        params = self.params
        if self.model is not None:  # the other parameters belonged to the model that goes
            params = {p.name: params[p.name] for p in TABLE[Scope.RUN] if p.name in params}
        params = model.latest_params() | params
        check_fits(params, model)
        former = self.view()  # freeing it might let another thread in
        vars(self).update(vars(BoosterState(params, model)))  # in one step, for other threads
        del former

    def start_growing(self, model: Model) -> None:
        """Take the model that the next rounds join. It gets the attributes set so far."""
        model.attributes = self.attributes
        self.params, self.model = model.latest_params() | self.params, model
        self.example, self.row_predictors = None, []

    def add_round(self, trees: list[_core.Tree], recipe: Recipe | None) -> None:
        try:
            self.trained().add_round(trees, recipe)
        finally:  # Ctrl-C may come once the round is in
            self.row_predictors = []

    def merge_params(self, params: Params) -> None:
        merged = self.params | params
        if self.model is not None:
            check_fits(merged, self.model)
        self.params, self.row_predictors = merged, []

    def forget_params(self, *names: str) -> None:
        self.params = {name: value for name, value in self.params.items() if name not in names}

    def set_attributes(self, attributes: Mapping[str, Any]) -> None:
        """Store values as text. None deletes one."""
        texts = {key: str(value) for key, value in attributes.items() if value is not None}
        for key, text in texts.items():
            check_attribute(key, text, self.rounds)
        for key in attributes.keys() - texts.keys():
            self.attributes.pop(key, None)
        self.attributes.update(texts)
        self.row_predictors = []

    def forget_findings(self) -> None:
        for key in self.attributes.keys() - without_findings(self.attributes).keys():
            del self.attributes[key]
        self.row_predictors = []

    def rename_features(self, names: Sequence[str] | None) -> None:
        if self.model is None:
            raise ValueError("before training, set feature_names on the DMatrix")
        self.model.schema = self.model.schema.renamed(names)
        self.row_predictors = []
