# cython: language_level=3, auto_pickle=False
"""Scoring and objectives for compiled code, without the GIL. cython_api.pxd declares them."""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer

import numpy as np

from exactgbm._api.booster import Booster, model_of
from exactgbm._api.dmatrix import DMatrix, dataset_of

__all__ = ["Scorer"]


cdef extern from "bindings/row_entry.h":
    const char* EXACTGBM_ROW_ENTRY_CAPSULE

    ctypedef struct RowEntry:
        void (*predict)(const RowEntry*, const double*, double*) noexcept nogil


cdef class Scorer:
    """Scorer(booster, *, output_margin=False, iteration_range=None)

    A booster's trees as they are now, for `predict` in Cython code. The options are those of
    `Booster.predict`. A row has `features` values, and gives `outputs` predictions.
    """

    def __cinit__(self, booster, *, output_margin=False, iteration_range=None):
        if not isinstance(booster, Booster):
            raise TypeError(f"a Scorer takes a Booster, not {type(booster).__name__}")
        model = model_of(booster)
        begin, end = model.tree_range(iteration_range)
        objective = None if output_margin else model.objective
        ascending = model.quantile_order if objective else ()
        self._capsule = model.forest.row_entry(begin, end, model.intercepts, objective, ascending)
        self._entry = PyCapsule_GetPointer(self._capsule, EXACTGBM_ROW_ENTRY_CAPSULE)
        self._schema = model.schema
        self.features, self.outputs = model.schema.features, model.outputs

    def encode(self, row):
        """Turn a row for `Booster.predict_row` into the float64 array that `predict` reads."""
        return self._schema.encode_row(row)

    cdef void predict(self, const double* row, double* predictions) noexcept nogil:
        cdef const RowEntry* entry = <const RowEntry*>self._entry
        entry.predict(entry, row, predictions)


cdef double* start_of(object array) except? NULL:
    """Return the first cell of a C-ordered float64 array, or NULL for None."""
    if array is None or array.size == 0:
        return NULL
    cdef const double[::1] cells = array.reshape(-1)
    return <double*>&cells[0]


cdef object in_c_order(object array):
    return None if array is None else np.ascontiguousarray(array, dtype=np.float64)


@cython.final
@cython.internal
cdef class CompiledObjective:
    """A C function in the shape of `train`'s `obj`."""

    cdef ObjectiveFunction function
    cdef void* data
    cdef object owner

    def __call__(self, margins, dtrain):
        if self.function == NULL:
            raise ValueError("the objective's function is NULL")
        if not isinstance(dtrain, DMatrix):
            raise TypeError(f"dtrain must be a DMatrix, not {type(dtrain).__name__}")
        margins, rows, targets = in_c_order(margins), dtrain.num_row(), dataset_of(dtrain).targets
        if margins.ndim > 2 or len(margins) != rows:
            raise ValueError(f"margins of the shape {margins.shape} do not fit {rows} rows")
        labels = None if targets.label is None else in_c_order(targets.label.T)
        weights = in_c_order(targets.row_weights())
        # Training refuses NaN, and so names any row that the function has left out.
        g, h = np.full_like(margins, np.nan), np.full_like(margins, np.nan)

        cdef ObjectiveBatch batch
        batch.rows = rows
        batch.outputs = margins.shape[1] if margins.ndim == 2 else 1
        batch.label_columns = 0 if labels is None else labels.shape[1]
        batch.margins, batch.g, batch.h = start_of(margins), start_of(g), start_of(h)
        batch.labels, batch.weights = start_of(labels), start_of(weights)
        with nogil:
            status = self.function(&batch, self.data)
        if status != 0:
            raise RuntimeError(f"the compiled objective returned the status {status}")
        return g, h


cdef object make_objective(ObjectiveFunction function, void* data, object owner):
    cdef CompiledObjective objective = CompiledObjective()
    objective.function, objective.data, objective.owner = function, data, owner
    return objective
