"""The numbers that the trees would see for an input."""

import numpy as np

from exactgbm._api.dmatrix import DMatrix, dataset_of, unwrapped
from exactgbm._data.dataset import as_table
from exactgbm._data.read import read_for_model


def as_matrix(cells, features):
    return np.column_stack(list(cells.columns(list(range(features)))))


def schema_of(data, **options):
    return dataset_of(DMatrix(data, **options)).training_schema()


def stored(data, **options):
    """What a DMatrix holds."""
    matrix = data if isinstance(data, DMatrix) else DMatrix(data, **options)
    return as_matrix(dataset_of(matrix).features.cells, matrix.num_col())


def seen_by(schema, data, **options):
    """What a model reads, which must not depend on whether the input went through a DMatrix."""
    direct = as_matrix(read_for_model(data, schema, schema.missing, validate=True), schema.features)
    features = dataset_of(DMatrix(data, missing=schema.missing, **options)).features
    wrapped = as_matrix(features.aligned(schema).recoded(schema), schema.features)
    np.testing.assert_array_equal(direct, wrapped)
    return direct


def table_for(data, schema, **options):
    """The table that a model with this schema would predict from."""
    return as_table(unwrapped(data), schema, **options)
