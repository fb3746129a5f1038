"""Telling when a column of text is hardly meant as categories.

A CSV reader makes text of a column of amounts as soon as one cell is no number. Codes made of
digits, such as postcodes, are text too, and rightly so. The rules below tell the two apart.
"""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .scalars import Level
from .schema import FeatureType

# The forms of a column are judged by this many of its levels, evenly spaced.
_SAMPLE = 500
# With fewer distinct values, reading numbers or dates as categories loses little.
_FEW, _MANY = 5, 20
# Text is nearly all unique from so many rows, with this share of distinct values, and some of them
# this long. In a short table, even codes from a limited set have few repeats, but those are short.
_UNIQUE = ((200, 0.98, 7), (500, 0.98, 0), (1000, 0.9, 0))

_SIGN, _CURRENCY = "[-+−]?", r"(?:[A-Z]{0,2}[$¢-¥₠-⃀]|(?:USD|EUR|GBP|CHF|JPY|INR|Rs\.?|kr\.?))"
_DIGITS = r"(?:(?:\d{1,3}(?:[,.'’\s]\d{2,3})*[,.'’\s]\d{3}|\d+)(?:[.,]\d*)?|[.,]\d+)"
_NUMBER = re.compile(
    rf"\(?{_SIGN}(?:{_CURRENCY}\s?)?{_SIGN}{_DIGITS}(?:[eE][-+]?\d+)?"
    rf"(?:\s?(?:%|{_CURRENCY})|\s[^\W\d]{{1,4}})?[-)]?"
)
_GAP = re.compile(r"\W*|#?n\.?/?[ad]\.?|nan|null|none|nil|missing|unknown|\\n|#.*[!?]", re.I)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:1[6-9]|2[01])\d\d"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]m)?(?:\s?(?:z|utc|gmt|[-+]\d\d:?\d*))?"
_DATE = re.compile(
    rf"(?:[a-z]{{3,9}},?\s)?(?:{_YEAR}([-/.]){_DAY}\1{_DAY}|{_YEAR}[-/](?:0[1-9]|1[0-2])"
    rf"|{_DAY}([-/.]){_DAY}\2{_YEAR}|{_DAY}/{_DAY}/\d\d|(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d"
    rf"|(?:{_DAY}[-.\s]+)?{_MONTH}[-\s]+(?:{_DAY}(?:st|nd|rd|th)?,?\s)?(?:{_YEAR}|\d\d))"
    rf"(?:(?:t|,?\s){_TIME})?|{_TIME}",
    re.I,
)
_LONGEST = 60  # No number or date is longer, and this bounds the time that a match takes.


def complaint(codes: NDArray[np.floating], found: FeatureType) -> str | None:
    """What is suspect about a column, to follow its name in a warning.

    A column that the user made categorical is doubted only if it is amounts with a stray cell.
    """
    levels = [level for level in found.levels if isinstance(level, str)]
    if not levels or len(levels) < len(found.levels):
        return None
    rows = int(np.count_nonzero(codes == codes))
    sample = [level.strip()[:_LONGEST] for level in levels[:: -(-len(levels) // _SAMPLE)]]
    sample = [text for text in sample if not _GAP.fullmatch(text)]
    dates = list(filter(_DATE.fullmatch, sample))
    if len(dates) >= max(_FEW, 0.9 * len(sample)):
        return None if found.is_declared else _of_dates(dates[0])
    numbers = list(filter(_NUMBER.fullmatch, sample))
    if len(numbers) >= max(_FEW, 0.8 * len(sample)):
        if any(text[0] == "0" and len(text) > 1 and text.isdigit() for text in numbers):
            return None  # only codes keep their leading zeros
        if said := _of_numbers(numbers, levels, codes, rows, is_declared=found.is_declared):
            return said
    if found.is_declared:
        return None
    longest = max(map(len, sample), default=0)
    if any(
        rows >= n and len(levels) >= share * rows and longest >= size for n, share, size in _UNIQUE
    ):
        return (
            f"has {len(levels):,} different texts in {rows:,} rows, such as {levels[-1]!r:.60}, so "
            "its categories will hardly come again; drop it, or make features of its parts"
        )
    return _of_twins(levels)


def stray_among_numbers(levels: Sequence[Level]) -> int | None:
    """The code of a level that is no number, and of one that stands for a gap if there is any."""
    texts = [str(level).strip()[:_LONGEST] for level in levels]
    strays = [code for code, text in enumerate(texts) if not _NUMBER.fullmatch(text)]
    return next((code for code in strays if _GAP.fullmatch(texts[code])), next(iter(strays), None))


def _of_dates(example: str) -> str:
    return (
        f"holds dates or times as text, such as {example!r}, so each is a category and later ones "
        "will count as missing; convert it to datetimes"
    )


def _of_numbers(
    numbers: list[str],
    levels: Sequence[str],
    codes: NDArray[np.floating],
    rows: int,
    *,
    is_declared: bool,
) -> str | None:
    amounts = [text for text in numbers if not text.lstrip("-+−").isdigit()]
    is_amounts, repeats = len(amounts) > len(numbers) / 10, len(levels) < rows / 2
    if is_declared and not (is_amounts and len(numbers) >= _MANY):
        return None
    stray = stray_among_numbers(levels)
    is_gap = stray is not None and bool(_GAP.fullmatch(levels[stray].strip()[:_LONGEST]))
    widths = set(map(len, numbers))
    if is_amounts:
        is_suspect = is_gap or len(numbers) >= _MANY
    elif stray is None:  # no reader makes text of these unless it is told to
        is_suspect = False
    elif len(widths) == 1 and min(widths) >= 5:  # like postcodes or account numbers
        is_suspect = not repeats
    else:
        is_suspect = len(numbers) >= (_MANY if is_gap else 2 * _MANY) or (is_gap and not repeats)
    if not is_suspect or (is_declared and stray is None):
        return None
    said = f"holds numbers as text, such as {(amounts or numbers)[-1]!r}, so each is a category"
    if stray is not None:
        said += f"; {levels[stray]!r:.60} in row {np.argmax(codes == stray)} is no number"
    return f"{said}; convert it to numbers"


def _of_twins(levels: Sequence[str]) -> str | None:
    """Case is left out here, since codes such as 'a' and 'A' often differ on purpose."""
    known: dict[str, str] = {}
    for level in levels:
        twin = known.setdefault(unicodedata.normalize("NFC", level.strip()), level)
        if twin != level and level.strip():
            return (
                f"has both {twin!a:.60} and {level!a:.60}, which are two categories; "
                "spell them alike"
            )
    return None
