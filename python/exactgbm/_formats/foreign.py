"""Files that users take for ours, and file names that promise another format than is written."""

import os
import re
from typing import Any

from .._basics.files import FilePath

_LIGHTGBM = "it is a LightGBM model, and only those of exactgbm and XGBoost can be loaded"
_CATBOOST = _LIGHTGBM.replace("LightGBM", "CatBoost")
_DUMP = "it is a dump of trees, which lacks parts of the model; use save_model, not dump_model"
_OPENINGS = {
    rb"(\xef\xbb\xbf)?tree\r?\nversion=": _LIGHTGBM,
    rb"CBM1": _CATBOOST,
    # Past its header of 136 bytes and the objective's name, this format names its booster.
    rb"binf|.{136,186}\x06\0{7}gbtree": (
        "XGBoost's old binary format is not supported; load it in XGBoost 2 or earlier, and "
        "save it under a name that ends in .json"
    ),
    rb"\x80[\x02-\x05]": "it is a pickle, not JSON; if you trust it, open it with pickle or joblib",
    rb"\x08[\x03-\x1f][\x12:]": "it is an ONNX model, which only an ONNX runtime can load",
    rb"\x1f\x8b|PK\x03\x04|BZh[1-9]|\xfd7zXZ|\x28\xb5\x2f\xfd": "it is compressed; unpack it first",
    rb"version https://git-lfs": "it is a pointer of Git LFS; fetch the file with git lfs pull",
    rb"booster\[0\]:": _DUMP,
}
_KEYS = {"tree_info": _LIGHTGBM, "oblivious_trees": _CATBOOST, "features_info": _CATBOOST}

_XGBOOST = ("xgboost", "xgboost-codes")
_FOR_XGBOOST = 'for XGBoost, pass format="xgboost" and end the name in .json'
# By suffix, the formats that suit it and the advice for the others.
_SUFFIXES = {
    ".onnx": (("onnx", "onnx-class"), 'for ONNX, pass format="onnx"'),
    ".json": (("json", *_XGBOOST), "end the name in .onnx or .ubj"),
    **dict.fromkeys((".ubj", ".ubjson"), (("ubj",), 'for XGBoost, pass format="ubj"')),
    **dict.fromkeys((".xgb", ".bst"), ((*_XGBOOST, "ubj"), _FOR_XGBOOST)),
    **dict.fromkeys(
        (".pkl", ".pickle", ".joblib", ".cbm", ".pmml", ".gz", ".zip"),
        ((), "format= writes only the formats of exactgbm, XGBoost and ONNX"),
    ),
}
_CONTENTS = {"json": "exactgbm's own JSON", "onnx": "ONNX", "onnx-class": "ONNX", "ubj": "UBJSON"}


def check_opening(content: bytes) -> None:
    """Refuse, by its name, a known kind of file that is not JSON."""
    for opening, message in _OPENINGS.items():
        if re.match(opening, content, re.DOTALL):
            raise ValueError(message)


def describe(document: Any) -> str:
    """Say what JSON is that none of the readers recognises."""
    if isinstance(document, dict) and (keys := sorted(_KEYS.keys() & document)):
        return _KEYS[keys[0]]
    first = document[0] if isinstance(document, list) and document else None
    if isinstance(first, dict) and "nodeid" in first:
        return _DUMP
    return 'it is JSON, but not a model: it lacks "format": "exactgbm" and XGBoost\'s "learner"'


def name_caveats(path: FilePath, format: str) -> list[str]:
    name = os.path.basename(os.fsdecode(path))
    suited, advice = _SUFFIXES.get(os.path.splitext(name)[1].lower(), ((format,), ""))
    if format in suited:
        return []
    content = _CONTENTS.get(format, "XGBoost's JSON")
    return [f"{name!r} will hold {content}, since format= decides and not the name; {advice}"]
