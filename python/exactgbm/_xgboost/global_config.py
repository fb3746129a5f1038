"""XGBoost's functions for settings of the whole library."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .. import _core
from .._basics.settings import global_settings, replace_global_settings
from .._basics.version import __version__
from .._params.domains import Choice, Flag
from .._params.table import BY_SPELLING, checked


def set_config(**new_config: Any) -> None:
    """Change settings for the calling thread.

    `verbosity` and `nthread` are defaults for those parameters. `use_rmm` and
    `use_cuda_async_pool` have no effect.
    """
    settings = dict(global_settings())
    for name, value in new_config.items():
        checked("a global setting", name, Choice(*settings))
        if value is not None:
            settings[name] = checked(
                name, value, BY_SPELLING[name].domain if name in BY_SPELLING else Flag()
            )
    replace_global_settings(settings)


def get_config() -> dict[str, Any]:
    """Return a copy of the settings of `set_config`."""
    return dict(global_settings())


@contextmanager
def config_context(**new_config: Any) -> Iterator[None]:
    """Like `set_config`, for the length of a `with` block."""
    former = global_settings()
    set_config(**new_config)
    try:
        yield
    finally:
        replace_global_settings(former)


def build_info() -> dict[str, Any]:
    """Return the version, the library's path, the instruction set in use, and XGBoost's flags."""
    absent = dict.fromkeys(
        ("USE_CUDA", "USE_NCCL", "USE_RMM", "USE_FEDERATED", "USE_OPENMP"), False
    )
    return absent | {
        "version": __version__,
        "libxgboost": _core.__file__,
        "simd": _core.active_simd(),
    }
