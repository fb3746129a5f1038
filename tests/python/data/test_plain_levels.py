"""The short cut for levels that are plain strings or integers."""

import numpy as np
import pytest

from exactgbm._data import columns


@pytest.mark.parametrize(
    "dictionary", [["b", "é", "B", "", "a"], [5, -1, 2**70, 0, 3], ["b", "a", "b", "c", "d"]]
)
def test_the_short_cut_gives_the_column_of_the_long_way(dictionary, monkeypatch):
    codes = np.array([4, 0, -1, 2, 1, 0])
    quick = columns.category_column(codes, dictionary, "x", is_own=True)
    monkeypatch.setattr(columns, "_sorted_if_plain", lambda *_: None)
    plain = columns.category_column(codes, dictionary, "x", is_own=True)
    assert (quick.type, quick.own_codes) == (plain.type, plain.own_codes)
    np.testing.assert_array_equal(quick.values, plain.values, strict=True)
