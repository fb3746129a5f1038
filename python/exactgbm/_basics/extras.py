"""Optional libraries, imported on use."""

import importlib
from typing import Any

# The message names these, and not the extras, since no package index has exactgbm.
REQUIREMENTS = {
    "dask": "dask[array,dataframe,distributed]>=2025.5",
    "graphviz": "graphviz",
    "onnx": "onnx>=1.17",
    "pandas": "pandas>=2.2",
    "plot": "matplotlib>=3.8",
    "shap": "shap>=0.46",
    "sklearn": "scikit-learn>=1.6",
    "xgboost": "xgboost>=3.2",
}


def require(module: str, extra: str, purpose: str) -> Any:
    """Import `module`, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        command = f'python -m pip install "{REQUIREMENTS[extra]}"'
        raise ImportError(f"{purpose} needs {module}. Install it with: {command}") from error
