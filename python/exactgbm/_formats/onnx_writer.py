"""Models as ONNX graphs that compute in float64, so that no threshold or leaf is rounded.

input -> missing values and category codes -> TreeEnsemble -> + intercepts -> link -> prediction
"""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._basics.extras import require
from .._data.scalars import TIME_UNITS, Kind, Level, marker_in
from .._data.schema import Schema
from .._model.classes import stored_classes
from .._model.model import Model
from .._params.objectives import OBJECTIVES
from .document import Caveat
from .levels import are_utf8, as_bytes, is_utf8, wide_type

_ML = "ai.onnx.ml"
# The oldest versions whose TreeEnsemble gives float64: those of ONNX 1.16.
_ML_OPSET, _IR_VERSION = 5, 10
# The opset, and the first onnxruntime that loads the file. Releases 1.21 and 1.22 misread sets of
# categories, or hang on them. No operator needs opset 23, but it makes those releases refuse.
_VERSIONS, _VERSIONS_FOR_CATEGORIES = (21, "1.21"), (23, "1.23")
_BRANCH_LT, _BRANCH_MEMBER = 1, 6
_LEAST_ASCENT = 1e-6  # as in csrc/objective/link.h
_OUTPUTS = ("prediction", "margin")
_DTYPES: dict[str | None, Any] = {None: np.float64, "int64": np.int64, "text": object}
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+)?")


class _Names(NamedTuple):
    """A feature's type of input, and the code of each level that the trees tell from missing."""

    dtype: Any
    codes: dict[Level, int]


class _Graph:
    """Collects nodes. A value is known by its name, and constants are given as arrays."""

    def __init__(self, taken: set[str]) -> None:
        self.onnx = require("onnx", "onnx", "exporting to ONNX")
        self.nodes: list[Any] = []
        self.inputs: list[Any] = []
        self._taken = taken

    def describe(self, name: str, dtype: Any, shape: list[Any]) -> Any:
        helper = self.onnx.helper
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return helper.make_tensor_value_info(name, kind, shape)

    def input(self, name: str, dtype: Any, columns: int) -> str:
        self.inputs.append(self.describe(name, dtype, ["rows", columns]))
        return name

    def input_names(self) -> list[str]:
        return [its.name for its in self.inputs]

    def add(
        self, operator: str, *inputs: Any, name: str = "", domain: str = "", **attributes: Any
    ) -> str:
        sources = [
            source if isinstance(source, str) else self.add("Constant", value=np.asarray(source))
            for source in inputs
        ]
        if not name:
            name = f"{operator}_{len(self.nodes)}"
            while name in self._taken:
                name += "_"
        for key, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[key] = self.onnx.numpy_helper.from_array(value)
        node = self.onnx.helper.make_node(operator, sources, [name], domain=domain, **attributes)
        self.nodes.append(node)
        return name

    def sort_rows(self, source: str, width: int) -> str:
        name = self.add("TopK", source, np.array([width], np.int64), axis=1, largest=0)
        self.nodes[-1].output.append(f"{name}_places")
        return name

    def cast(self, source: str, dtype: Any) -> str:
        return self.add(
            "Cast", source, to=self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        )


def write(model: Model, caveat: Caveat, *, with_class: bool = False) -> bytes:
    """Return a graph of the rounds that `predict` uses by default."""
    schema = model.schema
    graph = _Graph(set(schema.names or ()))
    for feature, its in sorted(schema.types.items()):
        if unit := TIME_UNITS.get(its.kind):
            caveat(f"ONNX has no {its.kind} values; give {schema.describe(feature)} in {unit}")
    trees = model.trees()[slice(*model.tree_range())]
    needed = _needed_codes(schema, trees)
    named = {
        feature: _names(model, feature, needed.get(feature, ()), caveat)
        for feature in schema.categorical
        if schema.types[feature].kind is Kind.CATEGORY
    }
    cells = _add_inputs(graph, schema, named)
    if model.forest.round_to_float32:
        cells = graph.cast(graph.cast(cells, np.float32), np.float64)
    sums = graph.add("TreeEnsemble", cells, domain=_ML, **_ensemble(trees, model.outputs))
    margin = graph.add("Add", sums, model.intercepts, name="margin")
    linked = _add_link(graph, model, margin)
    if model.sorts_quantiles:
        linked = graph.add(
            "Gather",
            graph.sort_rows(linked, model.outputs),
            np.argsort(model.quantile_order),
            axis=1,
        )
    graph.add("Identity", linked, name="prediction")

    helper = graph.onnx.helper
    widths = (1 if OBJECTIVES[model.objective].predicts_class else model.outputs, model.outputs)
    outputs = [
        graph.describe(name, np.float64, ["rows", width])
        for name, width in zip(_OUTPUTS, widths, strict=True)
    ]
    if with_class:
        outputs.append(_add_class(graph, model, margin))
    opset, least = _VERSIONS_FOR_CATEGORIES if needed else _VERSIONS
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "exactgbm", graph.inputs, outputs),
        producer_name="exactgbm",
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", opset), helper.make_opsetid(_ML, _ML_OPSET)],
    )
    helper.set_model_props(proto, {"least_onnxruntime_version": least})
    proto.doc_string = f"Needs onnxruntime {least} or later."
    content: bytes = proto.SerializeToString()
    return content


def _needed_codes(schema: Schema, trees: list[_core.Tree]) -> dict[int, Sequence[int]]:
    """Return, for each feature with a categorical split, the codes that need their names.

    A level that no split lists goes left, so it can count as missing unless those ever go right.
    """
    listed: dict[int, set[int]] = {}
    whole = set()
    for tree in trees if schema.categorical else ():
        arrays = tree.arrays()
        splits = np.flatnonzero(np.isin(arrays["feature"], schema.categorical))
        for node in splits.tolist():
            feature = int(arrays["feature"][node])
            begin, end = arrays["category_starts"][node : node + 2]
            listed.setdefault(feature, set()).update(arrays["categories"][begin:end].tolist())
            if not (arrays["categorical"][node] and arrays["missing_left"][node]):
                whole.add(feature)
    return {
        feature: range(len(schema.types[feature].levels)) if feature in whole else sorted(codes)
        for feature, codes in listed.items()
    }


def _names(model: Model, feature: int, needed: Sequence[int], caveat: Caveat) -> _Names:
    levels, column = model.schema.types[feature].levels, model.schema.describe(feature)
    wide = wide_type(levels) if levels else model.withheld_types.get(feature)
    if needed and wide == "text":
        if not are_utf8(levels):
            raise ValueError(
                f"ONNX has no type that holds all the categories of {column}; "
                "convert them to text before training"
            )
        if as_bytes(levels) or all(_DATE.fullmatch(str(level)) for level in levels):
            caveat(
                f"ONNX knows the categories of {column} only as text in the form "
                f"{levels[needed[0]]!r}, and takes any other spelling for missing"
            )
    return _Names(_DTYPES[wide], {levels[code]: code for code in needed})


def _add_inputs(graph: _Graph, schema: Schema, named: dict[int, _Names]) -> str:
    """Return the matrix that the trees read: one input if it can hold all, else one a feature."""
    dtypes = {feature: names.dtype for feature, names in named.items()}
    # An imported model takes the numbers in a matrix for codes, so names need inputs of their own.
    if any(its is not np.float64 for its in dtypes.values()) or (
        named and schema.xgboost_conventions
    ):
        columns = []
        for feature, name in enumerate(_input_names(schema)):
            column = graph.input(name, dtypes.get(feature, np.float64), 1)
            if dtypes.get(feature, np.float64) is np.float64:
                column = _without_marker(graph, column, schema.missing)
            if schema.type_of(feature).is_categorical:
                column = _coded(graph, column, named.get(feature))
            columns.append(column)
        return graph.add("Concat", *columns, axis=1)

    matrix = graph.input("input", np.float64, schema.features)
    matrix = _without_marker(graph, matrix, schema.missing)
    if not schema.categorical:
        return matrix
    coded = [
        _coded(graph, graph.add("Gather", matrix, [feature], axis=1), named.get(feature))
        for feature in schema.categorical
    ]
    order = np.arange(schema.features, dtype=np.int64)
    order[schema.categorical] = schema.features + np.arange(len(coded))
    return graph.add("Gather", graph.add("Concat", matrix, *coded, axis=1), order, axis=1)


def _input_names(schema: Schema) -> list[str]:
    names = schema.feature_names or [f"f{feature}" for feature in range(schema.features)]
    for feature, name in enumerate(names):
        if not name or not is_utf8(name) or name in _OUTPUTS:
            raise ValueError(
                f"{schema.describe(feature)} cannot name an ONNX input; change feature_names"
            )
    return names


def _without_marker(graph: _Graph, values: str, marker: float | None) -> str:
    if marker is None:
        return values
    # float32 data reaches the graph as float64, and its marker has been rounded on the way.
    for spelling in sorted({marker, float(marker_in(np.dtype(np.float32), marker))}):
        values = graph.add("Where", graph.add("Equal", values, spelling), math.nan, values)
    return values


def _coded(graph: _Graph, column: str, names: _Names | None) -> str:
    """Return each category's code, and NaN for all that the model does not know."""
    if names is None:
        # No split lists a fraction, but onnxruntime would cut it off.
        codes = graph.cast(graph.cast(column, np.float32), np.float64)
        return graph.add("Where", graph.add("Less", graph.add("Floor", codes), codes), -1.0, codes)
    keys = np.array(list(names.codes), names.dtype)
    if not len(keys):
        shape = graph.add("Shape", column)
        return graph.add("ConstantOfShape", shape, value=np.array([math.nan]))
    places = graph.add(
        "LabelEncoder",
        column,
        domain=_ML,
        keys_tensor=keys,
        values_tensor=np.arange(len(keys), dtype=np.int64),
        default_tensor=np.array([len(keys)], np.int64),
    )
    return graph.add("Gather", np.array([*names.codes.values(), math.nan]), places)


def _add_class(graph: _Graph, model: Model, margin: str) -> Any:
    """Return the output that holds what a classifier's `predict` would."""
    purpose, labels = OBJECTIVES[model.objective].purpose, stored_classes(model)
    if purpose not in ("binary", "multiclass"):
        raise ValueError(f"a model of the objective {model.objective} has no classes")
    if "class" in graph.input_names():
        raise ValueError("the feature 'class' has the name of the output; rename it")
    labels = np.arange(max(model.outputs, 2)) if labels is None else labels
    if purpose == "multiclass":
        place = graph.add("ArgMax", margin, axis=1, keepdims=0)
    else:
        place = graph.cast(graph.add("Greater", margin, 0.0), np.int64)
    if is_multilabel := purpose == "binary" and model.outputs > 1:
        labels = np.arange(2)
    elif purpose == "binary":
        place = graph.add("Squeeze", place, np.array([1], np.int64))
    if labels.dtype.kind not in "biuf":
        labels = labels.astype(str).astype(object)
    graph.add("Gather", labels, place, name="class")
    return graph.describe("class", labels.dtype, ["rows", *[model.outputs] * is_multilabel])


def _add_link(graph: _Graph, model: Model, margin: str) -> str:
    traits = OBJECTIVES[model.objective]
    if traits.link == "ascending":
        tail = graph.add("Exp", graph.add("Neg", graph.add("Abs", margin)))
        softplus = graph.add(
            "Add", graph.add("Max", margin, 0.0), graph.add("Log", graph.add("Add", tail, 1.0))
        )
        steps = graph.add(
            "Where",
            np.arange(model.outputs) == 0,
            margin,
            graph.add("Add", softplus, _LEAST_ASCENT),
        )
        return graph.add("CumSum", steps, np.int64(1))
    if traits.link == "sigmoid":
        # onnxruntime's Sigmoid loses the digits of small probabilities.
        odds = graph.add("Exp", graph.add("Neg", margin))
        return graph.add("Div", 1.0, graph.add("Add", 1.0, odds))
    if traits.link == "exp":
        return graph.add("Exp", margin)
    if traits.link == "step":
        return graph.cast(graph.add("Greater", margin, 0.0), np.float64)
    if traits.predicts_class:
        return graph.cast(graph.add("ArgMax", margin, axis=1), np.float64)
    if traits.link == "softmax":
        return graph.add("Softmax", margin, axis=1)
    return margin


def _ensemble(forest: list[_core.Tree], outputs: int) -> dict[str, Any]:
    """Return the attributes of TreeEnsemble, which numbers splits and leaves separately."""
    trees = [(tree.output, tree.arrays()) for tree in forest]
    parts: dict[str, list[Any]] = {}
    splits = leaves = 0
    for output, arrays in trees or [(0, _stump(0.0))]:
        if len(arrays["left"]) == 1:  # a root must be a split
            arrays = _stump(arrays["value"][0])
        for key, values in _tree_attributes(arrays, output, splits, leaves).items():
            parts.setdefault(key, []).append(values)
        splits, leaves = splits + len(arrays["left"]) // 2, leaves + len(arrays["left"]) // 2 + 1
    attributes: dict[str, Any] = {"n_targets": outputs}
    for key, pieces in parts.items():
        values = np.concatenate(pieces)
        is_tensor = values.dtype in (np.float64, np.uint8)
        if len(values):
            attributes[key] = values if is_tensor else values.astype(np.int64).tolist()
    return attributes


def _stump(value: float) -> dict[str, Any]:
    arrays = {name: np.zeros(3, int) for name in ("feature", "missing_left", "categorical")}
    return arrays | {
        "left": np.array([1, -1, -1]),
        "threshold": np.zeros(3),
        "value": np.full(3, value),
    }


def _tree_attributes(
    arrays: dict[str, Any], output: int, first_split: int, first_leaf: int
) -> dict[str, Any]:
    is_leaf = arrays["left"] < 0
    splits = np.flatnonzero(~is_leaf)
    ids = np.where(is_leaf, first_leaf + np.cumsum(is_leaf), first_split + np.cumsum(~is_leaf)) - 1
    weights = arrays["value"][is_leaf]
    if ids[1] == ids[2]:  # onnxruntime 1.21 to 1.23 would take the root for a leaf
        ids[is_leaf], weights = ids[is_leaf][::-1], weights[::-1]
    # The true branch is the left child, but the right one where categories are listed.
    by_category = arrays["categorical"][splits].astype(bool)
    true, false = arrays["left"][splits] + by_category, arrays["left"][splits] + ~by_category
    members = [np.empty(0)]
    for node in splits[by_category].tolist():
        begin, end = arrays["category_starts"][node : node + 2]
        if begin == end:
            raise ValueError("ONNX cannot hold a categorical split that lists no category")
        members.append(np.append(arrays["categories"][begin:end], math.nan))
    return {
        "tree_roots": [first_split],
        "nodes_modes": np.where(by_category, _BRANCH_MEMBER, _BRANCH_LT).astype(np.uint8),
        "nodes_featureids": arrays["feature"][splits],
        "nodes_splits": arrays["threshold"][splits],
        "nodes_truenodeids": ids[true],
        "nodes_trueleafs": is_leaf[true],
        "nodes_falsenodeids": ids[false],
        "nodes_falseleafs": is_leaf[false],
        "nodes_missing_value_tracks_true": arrays["missing_left"][splits] != by_category,
        "membership_values": np.concatenate(members),
        "leaf_targetids": np.full(len(splits) + 1, output),
        "leaf_weights": weights,
    }
