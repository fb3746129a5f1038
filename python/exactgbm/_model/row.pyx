# cython: language_level=3, auto_pickle=False
"""Prediction for one row, with as little as possible between the call and the trees.

`Schema.encode_row` defines what a row means. The common cases are read here, to the same values,
and all others are left to it.
"""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport NAN, fabs, isnan
from libc.string cimport strcmp

from numpy import dtype, empty, ndarray

from exactgbm._data.doubts import FAR_DATE, NEAR_DATE
from exactgbm._data.scalars import Kind, marker_in


cdef extern from "bindings/row_entry.h":
    const char* EXACTGBM_ROW_ENTRY_CAPSULE

    ctypedef struct RowEntry:
        void (*predict)(const RowEntry*, const double*, double*) noexcept nogil


cdef object array_type = ndarray
cdef object absent = object()
cdef double near_date = NEAR_DATE, far_date = FAR_DATE


cdef inline bint is_usual_date(double seconds) noexcept:
    return near_date <= fabs(seconds) < far_date


cdef int copy_array(object row, Py_ssize_t features, double* values) except -1:
    """Copy a 1-D float32 or float64 array of the right length. Return its item size, or else 0."""
    cdef Py_buffer view
    cdef Py_ssize_t i
    cdef int size = 0
    try:
        PyObject_GetBuffer(row, &view, PyBUF_RECORDS_RO)
    except ValueError:  # dates and durations have no buffer
        return 0
    cdef bint fits = view.ndim == 1 and view.shape[0] == features
    if fits and strcmp(view.format, b"d") == 0:
        size = sizeof(double)
        for i in range(features):
            values[i] = (<double*>(<char*>view.buf + i * view.strides[0]))[0]
    elif fits and strcmp(view.format, b"f") == 0:
        size = sizeof(float)
        for i in range(features):
            values[i] = (<float*>(<char*>view.buf + i * view.strides[0]))[0]
    PyBuffer_Release(&view)
    return size


@cython.final
cdef class RowReader:
    """Turns a row into the values that the trees compare.

    `settle` receives any doubts. A level that is like no known one is a doubt only if `strict`.
    """

    cdef object schema, settle
    cdef bint strict
    cdef list datetimes
    cdef bytes is_datetime  # for each feature
    cdef Py_ssize_t features
    cdef tuple names
    cdef dict codes  # for each feature with named categories, their codes by name
    cdef bint numbers_are_names
    cdef double marker, float32_marker  # NaN if nothing else stands for a missing value

    def __cinit__(self, schema, settle=None, strict=False):
        self.settle, self.strict, self.datetimes = settle, strict, schema.datetimes
        flags = bytearray(schema.features)
        for feature in self.datetimes:
            flags[feature] = True
        self.is_datetime = bytes(flags)
        self.schema, self.features, self.names = schema, schema.features, schema.names
        self.codes = {f: its.codes for f, its in schema.types.items() if its.kind is Kind.CATEGORY}
        self.numbers_are_names = bool(self.codes) and not schema.xgboost_conventions
        self.marker = NAN if schema.missing is None else schema.missing
        self.float32_marker = marker_in(dtype("float32"), self.marker)

    cdef int read(self, object row, double* values) except -1:
        if type(row) is array_type and self.read_array(row, values):
            return 0
        if type(row) is dict and self.read_dict(row, values):
            return 0
        if type(row) in (list, tuple) and len(row) == self.features:
            for feature in range(self.features):
                values[feature] = self.read_cell(feature, row[feature])
            return 0
        cdef list doubts = []
        copy_array(self.schema.encode_row(row, doubts), self.features, values)
        if doubts and self.settle is not None:
            self.settle(doubts)
        return 0

    cdef double ask_schema(self, Py_ssize_t feature, object cell) except? -1:
        cdef list doubts = []
        cdef double value = self.schema.encode_cell(feature, cell, doubts)
        if doubts and self.settle is not None:
            self.settle(doubts)
        return value

    cdef bint read_array(self, object row, double* values) except -1:
        cdef Py_ssize_t feature
        cdef int size = copy_array(row, self.features, values)
        cdef double marker = self.marker if size == sizeof(double) else self.float32_marker
        if size == 0:
            return False
        if not isnan(marker):
            for feature in range(self.features):
                if values[feature] == marker:
                    values[feature] = NAN
        if self.numbers_are_names:
            for feature in self.codes:
                values[feature] = self.read_cell(feature, values[feature])
        for feature in self.datetimes:
            if not is_usual_date(values[feature]):
                values[feature] = self.read_cell(feature, values[feature])
        return True

    cdef bint read_dict(self, dict row, double* values) except -1:
        if self.names is None:
            return False
        for feature in range(self.features):
            cell = row.get(self.names[feature], absent)
            if cell is absent:
                return False
            values[feature] = self.read_cell(feature, cell)
        return True

    cdef double read_cell(self, Py_ssize_t feature, object cell) except? -1:
        cdef int overflow = 0
        cdef double number
        if cell is None:
            return NAN
        if type(cell) is not str:
            if isinstance(cell, float):
                number = cell
            elif type(cell) is int or type(cell) is bool:
                number = <double>PyLong_AsLongLongAndOverflow(cell, &overflow)
                if overflow:
                    return self.ask_schema(feature, cell)
            else:
                return self.ask_schema(feature, cell)
            if isnan(number) or number == self.marker:
                return NAN
            if (<const char*>self.is_datetime)[feature] and not is_usual_date(number):
                return self.ask_schema(feature, cell)
            if not self.numbers_are_names or feature not in self.codes:
                return number
        cdef dict codes = self.codes.get(feature)
        code = None if codes is None else codes.get(cell)
        if code is not None:
            return code
        if codes is not None and type(cell) is str and not self.strict:
            if self.schema.types[feature].is_stranger(cell):
                return NAN
        return self.ask_schema(feature, cell)


@cython.final
cdef class RowPredictor:
    """Predicts single rows with the trees from `begin` to `end`, as they are now.

    `objective` names the link, or is None for margins. With `argmax`, the result is a class.
    """

    cdef object capsule
    cdef const RowEntry* entry
    cdef RowReader reader
    cdef Py_ssize_t features, outputs
    cdef bint argmax

    def __cinit__(
        self, forest, begin, end, intercepts, objective, schema,
        *, argmax=False, ascending=(), settle=None, strict=False,
    ):
        if schema.features != forest.features:
            raise ValueError(f"the trees have {forest.features} features, not {schema.features}")
        self.capsule = forest.row_entry(begin, end, intercepts, objective, ascending)
        self.entry = <RowEntry*>PyCapsule_GetPointer(self.capsule, EXACTGBM_ROW_ENTRY_CAPSULE)
        self.reader = RowReader(schema, settle, strict)
        self.features, self.outputs, self.argmax = forest.features, forest.outputs, argmax

    def __call__(self, row):
        # Each call has its own space, because Python code in the reader may let another thread in.
        cdef double* values = <double*>PyMem_Malloc((self.features + self.outputs) * sizeof(double))
        if values == NULL:
            raise MemoryError()
        try:
            self.reader.read(row, values)
            self.entry.predict(self.entry, values, values + self.features)
            return self.result(values + self.features)
        finally:
            PyMem_Free(values)

    cdef object result(self, const double* predictions):
        cdef Py_ssize_t k, best = 0
        cdef Py_buffer view
        if self.argmax:
            for k in range(self.outputs):
                if predictions[k] > predictions[best]:
                    best = k
            return <double>best
        if self.outputs == 1:
            return predictions[0]
        array = empty(self.outputs)
        PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO)
        for k in range(self.outputs):
            (<double*>view.buf)[k] = predictions[k]
        PyBuffer_Release(&view)
        return array
