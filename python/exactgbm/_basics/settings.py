"""XGBoost's global settings. As there, each thread has its own."""

from collections.abc import Mapping
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any

_DEFAULTS = {"verbosity": 1, "nthread": 0, "use_rmm": False, "use_cuda_async_pool": False}
_settings: ContextVar[Mapping[str, Any]] = ContextVar(
    "settings", default=MappingProxyType(_DEFAULTS)
)

global_settings = _settings.get
replace_global_settings = _settings.set
