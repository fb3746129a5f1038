"""Seeded frames with columns of every type, and labels that depend on most of them."""

import numpy as np
import pandas as pd

ROWS = 120
INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
WORDS = ["Kassel", "Kiel", "Köln", "東京", "Zoë", "a", "A", " a", "a,b", 'say "x"', "\\", "😀", "~"]


def _integers(dtype):
    low, high = np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1)
    return np.array(sorted({low, low + 1, 1, 7, 40, high // 2 + 1, high - 1, high}), dtype)


# By kind of column, the values that it draws from.
NUMBERS = {dtype: _integers(dtype) for dtype in INTEGERS}
NUMBERS |= {f"float{n}": np.linspace(-2, 3, 12).astype(f"float{n}") for n in (16, 32, 64)}
NUMBERS |= {
    "bool": np.array([False, True]),
    "Int32": pd.array([-5, 0, 3, None]),
    "boolean": pd.array([False, True, None]),
    "Float64": pd.array([0.1, 0.2, None]),
}
TIMES = {
    "datetime": pd.date_range("2020-01-01", periods=6, freq="37D"),
    "duration": pd.to_timedelta([1, 60, 4000], unit="s"),
}
CATEGORIES = {f"{dtype} levels": _integers(dtype) for dtype in INTEGERS}
CATEGORIES |= {
    "small levels": np.array([1, 2, 3, 10, 500]),
    "ASCII levels": np.array([word for word in WORDS if word.isascii()], object),
    "Unicode levels": np.array(WORDS, object),
    "many levels": np.array([f"shop {number}" for number in range(70)], object),
    "bytes levels": np.array([b"a", b"bb", b"it's", "Köln".encode()], object),
    "binary levels": np.array([b"a", b"\xff\xfe", b"\x80"], object),
    "float levels": np.array([-0.5, 0.1, 2.0]),
    "bool levels": np.array([False, True]),
    "date levels": TIMES["datetime"],
    "interval levels": pd.interval_range(0, 4),
    "mixed levels": np.array([1, "one", 2], object),
}
# Categories without a categorical dtype. The numbers get the feature type "c".
UNDECLARED = {"text": np.array(WORDS[:2] + WORDS[5:8], object), "typed": np.array([1, 2, 3, 9])}
KINDS = NUMBERS | TIMES | CATEGORIES | UNDECLARED


def random_frame(seed, first, others):
    """Return a frame of the kind `first` and up to two `others`, which name their columns."""
    rng, columns, y = np.random.default_rng([seed, *first.encode()]), {}, np.zeros(ROWS)
    for kind in dict.fromkeys([first, *rng.choice(list(others), seed % 3).tolist()]):
        values = KINDS[kind][rng.permutation(len(KINDS[kind]))]
        if kind in CATEGORIES:  # some rows are missing, and often a level is unused
            places = rng.integers(-1, max(len(values) - rng.integers(2), 2), ROWS)
            columns[kind] = pd.Categorical.from_codes(places, pd.Index(values, values.dtype))
        else:
            places = rng.integers(len(values), size=ROWS)
            columns[kind] = values[places]
        if kind == first or rng.random() < 0.6:
            y += rng.normal(size=len(values) + 1)[places]
    return pd.DataFrame(columns), y


def feature_types(frame):
    return ["q" if kind in NUMBERS | TIMES else "c" for kind in frame]


def in_seconds(times):
    start = pd.Timestamp(0) if times.dtype.kind == "M" else pd.Timedelta(0)
    return (times - start).dt.total_seconds()
