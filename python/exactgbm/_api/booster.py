"""The trained model, as users handle it."""

import math
import os
from collections.abc import Iterator, Sequence
from typing import Any, Self

from numpy.typing import NDArray

from .. import _formats
from .._basics.extras import require
from .._basics.files import FilePath, write_atomically
from .._basics.type_name import type_name
from .._data.dataset import Dataset
from .._data.targets import read_base_margin
from .._inspect import dumps, summary
from .._inspect.gain_curve import GainCurve, gain_curve
from .._inspect.importance import IMPORTANCE_TYPE, importance
from .._inspect.trace import ObjectiveTrace, objective_trace
from .._model import prediction
from .._model.model import Model
from .._model.reading import read_table
from .._model.state import BoosterState
from .._params.domains import Choice
from .._params.leftovers import Caller
from .._params.parsing import ParamsLike, parse
from .._params.table import checked
from .._train.stepper import Stepper
from .._xgboost.dot import Style, as_dot
from .._xgboost.methods import BoosterMethods
from .dmatrix import DMatrix, dataset_of, unwrapped
from .functions import CustomMetric, CustomObjective, Evals, bound, evaluation_sets


class Booster(BoosterMethods):
    """A model of boosted trees. `train` returns one, and `Booster(model_file=...)` loads one.

    Several threads may predict with one booster at once, also while another calls `load_model`.

    Args:
        params: As for `train`. Only `nthread` and `unseen_categories` matter for prediction.
        cache: For a loop of one's own around `update` or `boost`: the first DMatrix lets the
            booster predict before its first round.
        model_file: A path, the bytes of a file, or a booster to copy.
    """

    def __init__(
        self,
        params: ParamsLike | None = None,
        cache: Sequence[DMatrix] | None = None,
        model_file: "ModelSource | None" = None,
    ) -> None:
        if isinstance(params, (str, os.PathLike, *_formats.BYTES)):
            raise TypeError("params must be a dict; to load a model, use Booster(model_file=...)")
        self._hold(BoosterState({}))
        if isinstance(model_file, Booster):
            self._hold(state_of(model_file).copy())
            if self._state.example is None:
                self._state.trained()  # refuses a booster that has nothing to copy
        elif model_file is not None:
            self.load_model(model_file)
        elif cache:
            if not isinstance(cache[0], DMatrix):
                raise TypeError(f"cache must hold DMatrix objects, not {type_name(cache[0])}")
            self._state.example = dataset_of(cache[0])
        self._state.merge_params(parse(params, Caller("Booster")))

    def _hold(self, state: BoosterState) -> None:
        self._state: BoosterState = state
        self._stepper = Stepper(state)

    def __repr__(self) -> str:
        model = self._state.model
        return f"<Booster: {summary.as_text(model) if model else 'untrained'}>"

    def _repr_html_(self) -> str | None:
        return summary.as_html(self._state.model) if self._state.model else None

    # Prediction

    def predict(
        self,
        data: Any,
        *,
        output_margin: bool = False,
        pred_leaf: bool = False,
        pred_contribs: bool = False,
        approx_contribs: bool = False,
        pred_interactions: bool = False,
        validate_features: bool = True,
        training: bool = False,
        iteration_range: tuple[int, int] | None = None,
        strict_shape: bool = False,
    ) -> NDArray[Any]:
        """Return float64 predictions of shape (rows,), or (rows, outputs) if there are several.

        Args:
            data: A DMatrix, or anything that DMatrix takes. NaN is missing, and so are unseen
                categories unless the parameter `unseen_categories` is "error".
            output_margin: Return the sum of the trees, before the objective's transform.
            pred_leaf: Return each row's leaf in each tree, as int32 of shape (rows, trees).
            pred_contribs: Return SHAP values of shape (rows, [outputs,] features + 1), which sum to
                the margin. The last column is the bias.
            approx_contribs: Not supported: SHAP values are always exact.
            pred_interactions: Return SHAP interaction values, with the last axis twice.
            validate_features: Refuse a table that lacks one of the model's feature names. If False,
                such a table is read by position.
            training: Without effect, as for XGBoost's tree booster.
            iteration_range: Use the rounds [first, last), where a `last` of 0 means the end. By
                default all rounds or, after early stopping, those up to the best.
            strict_shape: Keep the axis of outputs even if there is one. Leaves then have the shape
                (rows, rounds, outputs, parallel trees).
        """
        model, context = self._state.trained(), self._state.new_context()
        if approx_contribs:
            raise ValueError("approx_contribs is not supported; pred_contribs alone is exact")
        if pred_leaf + pred_contribs + pred_interactions > 1:
            raise ValueError("give only one of pred_leaf, pred_contribs and pred_interactions")
        data = unwrapped(data)
        table = read_table(model, self._state.params, data, validate_features)
        if pred_leaf:
            return prediction.leaves(model, table, iteration_range, context, strict_shape)
        base_margin = data.targets.base_margin if isinstance(data, Dataset) else None
        if pred_contribs or pred_interactions:
            return prediction.shap_values(
                model,
                table,
                base_margin,
                iteration_range,
                context,
                interactions=pred_interactions,
                strict_shape=strict_shape,
            )
        return prediction.values(
            model,
            table,
            base_margin,
            iteration_range,
            context,
            transform=not output_margin,
            strict_shape=strict_shape,
        )

    def inplace_predict(
        self,
        data: Any,
        *,
        iteration_range: tuple[int, int] | None = None,
        predict_type: str = "value",
        missing: float | None = math.nan,
        validate_features: bool = True,
        base_margin: Any = None,
        strict_shape: bool = False,
    ) -> NDArray[Any]:
        """Like `predict`, with `missing` and `base_margin` as DMatrix takes them.

        `predict_type` is "value" or "margin".
        """
        model = self._state.trained()
        if predict_type not in ("value", "margin"):
            raise ValueError(f'predict_type must be "value" or "margin"; got {predict_type!r}')
        data = unwrapped(data)
        table = read_table(model, self._state.params, data, validate_features, missing)
        if base_margin is not None:
            base_margin = read_base_margin(base_margin, table.rows)
        elif isinstance(data, Dataset):
            base_margin = data.targets.base_margin
        return prediction.values(
            model,
            table,
            base_margin,
            iteration_range,
            self._state.new_context(),
            transform=predict_type == "value",
            strict_shape=strict_shape,
        )

    def predict_row(self, row: Any) -> Any:
        """Predict one row, given as a 1-D array, a sequence or a dict by name, for serving.

        Returns what `predict` would: a float, or a float64 array if there are several outputs.
        """
        kept = self._state.row_predictors
        return (kept[0] if kept else self._state.new_row_predictor())(row)

    # Training round by round

    def set_param(self, params: ParamsLike | str | None, value: Any = None) -> None:
        """Set parameters for later rounds and predictions: a dict, pairs, or a name and a value."""
        given = {params: value} if isinstance(params, str) else params
        self._state.merge_params(parse(given, Caller("set_param")))

    def update(
        self, dtrain: DMatrix, iteration: int | None = None, fobj: CustomObjective | None = None
    ) -> None:
        """Add one round. `fobj` is `train`'s `obj`. `iteration` is unused: rounds count themselves.

        The booster holds on to `dtrain` until `reset`.
        """
        self._stepper.add_round(dataset_of(dtrain), bound(fobj, dtrain))

    def boost(self, dtrain: DMatrix, iteration: int, grad: Any, hess: Any) -> None:
        """Add one round from g and h, of shape (rows,) or (rows, outputs)."""
        self.update(dtrain, iteration, lambda *_: (grad, hess))

    def eval_set(
        self,
        evals: Evals,
        iteration: int = 0,
        feval: CustomMetric | None = None,
        output_margin: bool = True,
    ) -> str:
        """Score all rounds on (DMatrix, name) pairs, as "[iteration]\\tname-metric:value...".

        `feval` is `train`'s `custom_metric`; it receives margins if `output_margin`.
        """
        scores = self._stepper.scores(evaluation_sets(evals, feval, output_margin=output_margin))
        fields = (f"\t{name}-{metric}:{value!r}" for name, metric, value in scores)
        return f"[{iteration}]{''.join(fields)}"

    def eval(self, data: DMatrix, name: str = "eval", iteration: int = 0) -> str:
        """Like `eval_set`, for one DMatrix."""
        return self.eval_set([(data, name)], iteration)

    def reset(self) -> Self:
        """Let go of the data that `update` and `eval_set` hold on to."""
        self._stepper.reset()
        return self

    # Attributes

    def attr(self, key: str) -> str | None:
        """Return the text stored with the model under `key`, or None."""
        return self._state.attributes.get(key)

    def attributes(self) -> dict[str, str]:
        """Return a copy of all the attributes."""
        return dict(self._state.attributes)

    def set_attr(self, /, **attributes: Any) -> None:
        """Store values with the model, as text. None deletes one."""
        self._state.set_attributes(attributes)

    def _after_early_stopping(self, key: str) -> str:
        if (text := self.attr(key)) is None:
            raise AttributeError(f"{key} is only defined after early stopping")
        return text

    @property
    def best_iteration(self) -> int:
        """The round, from 0, with the best score. Only after early stopping."""
        return int(self._after_early_stopping("best_iteration"))

    @best_iteration.setter
    def best_iteration(self, iteration: int) -> None:
        self.set_attr(best_iteration=iteration)

    @property
    def best_score(self) -> float:
        """The score of `best_iteration`. Only after early stopping."""
        return float(self._after_early_stopping("best_score"))

    @best_score.setter
    def best_score(self, score: float) -> None:
        self.set_attr(best_score=score)

    @property
    def feature_names(self) -> list[str] | None:
        """The names of the features, or None. Can be set."""
        return None if self._state.model is None else self._state.model.schema.feature_names

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        self._state.rename_features(names)

    @property
    def feature_types(self) -> list[str] | None:
        """For each feature "c" if categorical, else "float"; None for a plain array."""
        return None if self._state.model is None else self._state.model.schema.feature_types

    def num_features(self) -> int:
        """Return the number of features."""
        return self._state.trained().schema.features

    def num_boosted_rounds(self) -> int:
        """Return the number of rounds, those after the best one included."""
        return self._state.rounds

    # Copies and files

    def __getitem__(self, rounds: int | slice) -> Self:
        """Return a booster of these rounds and the intercept. It has no best round."""
        return self._with(self._state.with_part(self._state.trained().part(rounds)))

    def __iter__(self) -> Iterator[Self]:
        parts = self._state.trained().each_round()
        return (self._with(self._state.with_part(part)) for part in parts)

    def _with(self, state: BoosterState) -> Self:
        other = type(self).__new__(type(self))
        other._hold(state)
        return other

    def copy(self) -> Self:
        """Return an independent copy."""
        return self._with(self._state.copy())

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        state = self._state.view()
        return {
            "params": state.params,
            "model": state.model and _formats.write(state.model, "json"),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        model = None if state["model"] is None else _formats.read(state["model"])
        self._hold(BoosterState(state["params"], model))

    def save_model(self, fname: FilePath, *, format: str = "json") -> None:
        """Write the model to a file. An earlier file stays whole until the new one is complete.

        `format` is "json" (exactgbm's own), XGBoost's "xgboost" (JSON), "ubj" (UBJSON) or
        "xgboost-codes" (JSON without the names of categories), "onnx", or "onnx-class" (which also
        gives a classifier's label). All but the first hold the rounds that `predict` uses by
        default, and warn of input on which they would predict something else; see docs/exchange.md.
        """
        write_atomically(fname, _formats.write(self._state.trained(), format, fname))

    def save_raw(self, raw_format: str = "json", *, format: str | None = None) -> bytearray:
        """Return what `save_model` would write. `raw_format` is XGBoost's name for `format`."""
        return bytearray(_formats.write(self._state.trained(), format or raw_format))

    def load_model(self, fname: FilePath | bytes | bytearray) -> None:
        """Replace the model by that of a file, or of its bytes. A bad one raises ValueError.

        The content tells exactgbm's JSON from XGBoost's JSON and UBJSON.
        """
        self._state.load(_formats.load(fname))
        self._stepper.reset()

    # Inspection. These cover all rounds, those after the best one too.

    def get_dump(
        self, fmap: FilePath = "", with_stats: bool = False, dump_format: str = "text"
    ) -> list[str]:
        """Return each tree as "text", "json" or "dot". Numbers read back to the same float64.

        `fmap` is a file of feature names in XGBoost's layout. `with_stats` adds gains and covers.
        """
        checked("dump_format", dump_format, Choice("text", "json", "dot"))
        model = self._state.trained()
        names = dumps.names_for(model, fmap)
        if dump_format == "dot":
            return [
                as_dot(tree, model.schema, names, with_stats, Style()) for tree in model.trees()
            ]
        return dumps.of_each_tree(model, names, with_stats, dump_format)

    def dump_model(
        self, fout: Any, fmap: FilePath = "", with_stats: bool = False, dump_format: str = "text"
    ) -> None:
        """Write `get_dump` to a path or an open text file. A dump cannot be loaded."""
        text = dumps.joined(self.get_dump(fmap, with_stats, dump_format), dump_format)
        if hasattr(fout, "write"):
            fout.write(text)
        else:
            write_atomically(fout, text.encode())

    def trees_to_dataframe(self, fmap: FilePath = "") -> Any:
        """Return a pandas table with a row for each node, in XGBoost's columns.

        A row goes to `Yes` if its value is below `Split`, or among the names in `Category`. A leaf
        has the `Feature` "Leaf" and its value in `Gain`.
        """
        pandas = require("pandas", "pandas", "trees_to_dataframe")
        model = self._state.trained()
        names = dumps.names_for(model, fmap)
        rows, option = dumps.table_rows(model, names), "mode.string_storage"
        # Arrow's strings cannot hold a lone surrogate, which a name can.
        storage = pandas.get_option(option) if "".join(names or ()).isprintable() else "python"
        with pandas.option_context(option, storage):
            return pandas.DataFrame(list(rows), columns=list(dumps.TABLE_COLUMNS))

    def get_score(self, fmap: FilePath = "", importance_type: str = "weight") -> dict[str, float]:
        """Return the importance of each feature that some split uses, by name.

        "weight" counts its splits. "gain" and "cover" average their gains and H, and "total_gain"
        and "total_cover" add them up.
        """
        checked("importance_type", importance_type, IMPORTANCE_TYPE)
        model = self._state.trained()
        names, scores = dumps.names_for(model, fmap), importance(model, importance_type)
        return {dumps.feature_name(names, feature): score for feature, score in scores.items()}

    def get_fscore(self, fmap: FilePath = "") -> dict[str, float]:
        """Return the number of splits on each feature, by name."""
        return self.get_score(fmap)

    def objective_trace(
        self,
        dtrain: DMatrix,
        *,
        obj: CustomObjective | None = None,
        params: ParamsLike | None = None,
    ) -> ObjectiveTrace:
        """Return each round's objective (3), the drop that (9) predicted, and the actual drop.

        The model is replayed on its training data; `obj` and `params` are as for `audit`.
        """
        return objective_trace(
            self._state.trained(), dataset_of(dtrain), bound(obj, dtrain), params
        )

    def gain_curve(
        self,
        dtrain: DMatrix,
        tree: int,
        node: int,
        feature: int | str,
        *,
        obj: CustomObjective | None = None,
        params: ParamsLike | None = None,
    ) -> GainCurve:
        """Return a numeric feature's thresholds at one node, and the gain (12) at each.

        `tree` and `node` are numbered as in `trees_to_dataframe`; `feature` is a name or a
        position. The model is replayed on its training data; `obj` and `params` are as for `audit`.
        """
        model, data = self._state.trained(), dataset_of(dtrain)
        return gain_curve(model, data, (tree, node, feature), bound(obj, dtrain), params)


ModelSource = Booster | FilePath | bytes | bytearray


def state_of(booster: Booster) -> BoosterState:
    """The one way for the rest of the package to reach what a Booster holds."""
    return booster._state


def view_of(booster: Booster) -> Booster:
    """For reading in several steps: a booster that keeps this model if another thread loads one."""
    return booster._with(booster._state.view())


def model_of(booster: Booster) -> Model:
    return state_of(booster).trained()
