"""`DMatrix(path)`, for a text file that is named as XGBoost wants it, or one of `save_binary`."""

import io
import os
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from .._basics.extras import require
from .._basics.files import FilePath, read_bytes
from .._data.dataset import Dataset
from .._params.domains import Choice, Integer
from .._params.table import checked
from . import binary_data

_XGBOOSTS_OPENING = b"\x01\xab\xff\xff"


def read_file(
    source: FilePath, missing: Any, names: Any, types: Any, threads: int, **targets: Any
) -> Dataset:
    """The `targets` that are given replace those of the file."""
    path, options = _split(os.fspath(source))
    content, given = (
        read_bytes(path),
        {name: its for name, its in targets.items() if its is not None},
    )
    try:
        if not options:
            dataset = _read_binary(content, missing)
            dataset.update(names, types, None, **given)
            return dataset
        layout, text = (
            checked("format", options.pop("format", None) or "", Choice("libsvm", "csv")),
            content.decode("utf-8-sig"),
        )
        cells, found = (
            _read_libsvm(text, options, names) if layout == "libsvm" else _read_csv(text, options)
        )
        if options:
            raise ValueError(f"the option {next(iter(options))!r} is unknown")
        if "group" in given:
            found.pop("qid", None)
        dataset = Dataset.read(cells, missing, names, types, threads, **found | given)
    except UnicodeDecodeError:
        raise ValueError(
            f"cannot read {path!r}: it is not text in UTF-8; unpack it, or save it so"
        ) from None
    except ValueError as error:
        raise ValueError(f"cannot read {path!r}: {error}") from None
    dataset.features = replace(dataset.features, is_open_ended=layout == "libsvm")
    return dataset


def _split(source: str) -> tuple[str, dict[str, str]]:
    path, mark, query = source.rpartition("?")
    if not mark or "=" not in query or os.path.exists(source):
        return source, {}
    return path, dict(parse_qsl(query, keep_blank_values=True))


def _read_binary(content: bytes, missing: Any) -> Dataset:
    if content.startswith(_XGBOOSTS_OPENING):
        raise ValueError("it is a binary DMatrix of XGBoost's, which only XGBoost can read")
    if not content.startswith(binary_data.OPENING):
        raise ValueError(
            "save_binary did not write it; for text, add ?format=libsvm or ?format=csv"
        )
    if missing is not None and not np.isnan(missing):
        raise ValueError("missing= cannot apply, since the file's gaps are marked already")
    return binary_data.read(content)


def _read_libsvm(text: str, options: dict[str, str], names: Any) -> tuple[Any, dict[str, Any]]:
    datasets = require("sklearn.datasets", "sklearn", "reading LIBSVM files")
    first = checked("indexing_mode", options.pop("indexing_mode", 0), Integer(-1, 1))
    lines = "\n".join(text.splitlines()).encode()
    try:
        cells, label, qid = datasets.load_svmlight_file(
            io.BytesIO(lines),
            n_features=None if names is None else len(names),
            zero_based="auto" if first < 0 else not first,
            query_id=True,
        )
    except (ValueError, OverflowError) as error:
        raise ValueError(f"it is not in the LIBSVM format: {error}") from None
    return cells, {"label": label} | ({"qid": qid} if len(qid) else {})


def _read_csv(text: str, options: dict[str, str]) -> tuple[Any, dict[str, Any]]:
    lines = [line for line in text.splitlines() if line.strip()]
    if not lines:
        raise ValueError("it has no rows")
    try:
        cells = np.loadtxt(
            lines,
            delimiter=options.pop("delimiter", ","),
            quotechar='"',
            comments=None,
            ndmin=2,
            converters=lambda cell: float(cell.strip() or "nan"),
        )
    except ValueError as error:
        raise ValueError(
            f"{str(error).rstrip('.')}. It must hold only numbers, with no header, between commas "
            "or the &delimiter= that you name. Read any other table with pandas"
        ) from None
    columns = {
        name: checked(
            f"{name}_column", options.pop(f"{name}_column"), Integer(0, cells.shape[1] - 1)
        )
        for name in ("label", "weight")
        if f"{name}_column" in options
    }
    return np.delete(cells, list(columns.values()), axis=1), {
        name: cells[:, at] for name, at in columns.items()
    }
