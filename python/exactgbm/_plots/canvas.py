"""Axes to draw on, and users' names and numbers as captions."""

import datetime as dt
import math
import unicodedata
from contextlib import suppress
from typing import Any

from .._basics.extras import require
from .._data.scalars import Kind

# matplotlib's font has no Chinese, Japanese or Korean. Linux, macOS and Windows have these.
_MORE_FONTS = (
    *("Noto Sans CJK JP", "IPAexGothic", "Droid Sans Fallback"),
    *("Hiragino Sans", "Arial Unicode MS"),
    *("Yu Gothic", "Microsoft YaHei", "Malgun Gothic"),
)


def new_axes(purpose: str, size: tuple[float, float] | None = None) -> Any:
    pyplot = require("matplotlib.pyplot", "plot", purpose)
    return pyplot.subplots(figsize=size, layout="constrained")[1]


def literal() -> dict[str, Any]:
    """Return the properties with which matplotlib draws a text as it is, in any script."""
    from matplotlib import font_manager, rcParams

    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [*rcParams["font.family"], *(name for name in _MORE_FONTS if name in installed)]
    return {"parse_math": False, "usetex": False, "fontfamily": fonts}


def fitted(name: Any, width: int, lines: int = 2) -> str:
    """Wrap a name to so many lines of so many letters. If it is too long, its middle goes."""
    text = "".join(its if its.isprintable() or its == "\u3000" else " " for its in str(name))
    rows: list[str] = []
    while _width(text) > width and len(rows) < lines - 1:
        row = _start(text, width)
        cut = max(row.rfind(" "), row.rfind("_")) + 1
        row = row[:cut] if cut > len(row) // 2 else row
        rows.append(row.rstrip())
        text = text[len(row) :]
    if _width(text) > width:  # long names tend to differ at the end
        text = _start(text, width // 3) + "…" + _start(text[::-1], width - width // 3 - 1)[::-1]
    return "\n".join([*rows, text])


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _start(text: str, width: int) -> str:
    start = text[:width]
    while _width(start) > width:
        start = start[:-1]
    return start


def threshold_text(value: float, kind: Kind) -> str:
    """Six digits, but never so few that the threshold between two integers is lost."""
    if kind is Kind.DATETIME:
        with suppress(OverflowError):
            return f"{dt.datetime(1970, 1, 1) + dt.timedelta(seconds=value)} UTC"
    whole_digits = len(f"{abs(value):.0f}") if math.isfinite(value) else 0
    digits = max(6, whole_digits + 1) if whole_digits <= 16 else 6
    return f"{value:.{digits}g}" + (" s" if kind in (Kind.DURATION, Kind.DATETIME) else "")
