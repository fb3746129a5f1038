"""Model files, behind `Booster.save_model`, `save_raw` and `load_model`.

Each format has a function that turns a `Model` into bytes and, if it can be loaded, one that turns
a parsed document into a `Model`. Where the other library would predict something else, they either
raise ValueError or report a caveat, which the user gets as a warning.
"""

import os
import warnings
from collections.abc import Callable
from functools import partial

from .._basics.files import FilePath, read_bytes
from .._basics.type_name import type_name
from .._model.model import Model
from .._params.domains import Choice
from .._params.table import checked
from . import foreign, native, onnx_writer
from .document import Caveat, parse_json
from .xgboost import reader as xgboost_reader
from .xgboost import ubjson
from .xgboost import writer as xgboost_writer

BYTES = (bytes, bytearray, memoryview)
_WRITERS: dict[str, Callable[[Model, Caveat], bytes]] = {
    "json": lambda model, _: native.write(model),
    "xgboost": xgboost_writer.write,
    "xgboost-codes": partial(xgboost_writer.write, category_names=False),
    "ubj": xgboost_writer.write_ubjson,
    "onnx": onnx_writer.write,
    "onnx-class": partial(onnx_writer.write, with_class=True),
}


def write(model: Model, format: str, path: FilePath | None = None) -> bytes:
    """Return the content of a file in the named format, which its `path` should suit."""
    caveats: list[str] = []
    content = _WRITERS[checked("format", format, Choice(*_WRITERS))](model, caveats.append)
    _warn(caveats if path is None else foreign.name_caveats(path, format) + caveats)
    return content


def write_for_tools(model: Model) -> bytearray:
    """Return the file from which `to_xgboost` makes XGBoost's objects."""
    caveats: list[str] = []
    content = xgboost_writer.write_for_tools(model, caveats.append)
    _warn(caveats)
    return bytearray(content)


def read(content: bytes) -> Model:
    """Return the model in an untrusted file, whose content tells its format."""
    model, caveats = _read(content)
    _warn(caveats)
    return model


def load(source: FilePath | bytes | bytearray) -> Model:
    """Like `read`, for a path or for bytes as a user gave them. Errors name the source."""
    if isinstance(source, BYTES):
        content, name = bytes(source), "these bytes"
    elif isinstance(source, str | os.PathLike):
        content, name = read_bytes(source), repr(os.fspath(source))
    else:
        hint = "; pass its save_raw()" if hasattr(source, "save_raw") else ""
        raise TypeError(f"a model is loaded from a path or bytes, not {type_name(source)}{hint}")
    try:
        model, caveats = _read(content)
    except ValueError as error:
        raise ValueError(f"cannot load a model from {name}: {error}") from None
    _warn(caveats)
    return model


def _read(content: bytes) -> tuple[Model, list[str]]:
    if (model := native.read_as_written(content)) is not None:
        return model, []
    foreign.check_opening(content)
    document = ubjson.parse(content) if ubjson.recognises(content) else parse_json(content)
    if native.recognises(document):
        return native.read(document), []
    if not xgboost_reader.recognises(document):
        raise ValueError(foreign.describe(document))
    caveats: list[str] = []
    return xgboost_reader.read(document, caveats.append), caveats


def _warn(caveats: list[str]) -> None:
    for caveat in dict.fromkeys(caveats):
        warnings.warn(caveat, stacklevel=4)
