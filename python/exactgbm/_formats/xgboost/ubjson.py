"""Universal Binary JSON (draft 12), XGBoost's default encoding. The parser trusts nothing.

A value is a one-byte marker and a big-endian payload. A container may open with `$` and the marker
that all its items share, then with `#` and their count; without a count, `]` or `}` closes it.
"""

import struct
from typing import Any

import numpy as np

from ..document import without_repeats

_MAX_DEPTH = 32  # XGBoost's files nest 8 deep
_INTEGERS = {b"i": "b", b"U": "B", b"I": "h", b"l": "i", b"L": "q"}
_NUMBERS = _INTEGERS | {b"d": "f", b"D": "d"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}
# XGBoost reads a tree's arrays only in these types.
_ARRAY_TYPES = {
    **dict.fromkeys(("base_weights", "loss_changes", "split_conditions", "sum_hessian"), b"d"),
    **dict.fromkeys(
        (
            "left_children",
            "right_children",
            "parents",
            "split_indices",
            "categories",
            "categories_nodes",
            "offsets",
            "feature_segments",
            "sorted_idx",
        ),
        b"l",
    ),
    **dict.fromkeys(("categories_segments", "categories_sizes"), b"L"),
    **dict.fromkeys(("default_left", "split_type"), b"U"),
}


def encode(value: Any, marker: bytes | None = None) -> bytes:
    """Return a model's document, which holds no floats outside the typed arrays."""
    if isinstance(value, dict):
        markers = _ARRAY_TYPES | {"values": b"i" if "offsets" in value else b"L"}
        members = (encode(key)[1:] + encode(its, markers.get(key)) for key, its in value.items())
        return b"".join([b"{", *members, b"}"])
    if isinstance(value, str):
        return b"S" + encode(len(value.encode())) + value.encode()
    if isinstance(value, int):
        return b"L" + struct.pack(">q", value)
    if marker is None:
        return b"".join([b"[#", encode(len(value)), *map(encode, value)])
    with np.errstate(over="ignore"):  # to infinity, as is meant
        items = np.array(value).astype(">" + _NUMBERS[marker])
    return b"[$" + marker + b"#" + encode(len(value)) + items.tobytes()


def recognises(content: bytes) -> bool:
    """Whether it opens an object in a way that JSON text, in any encoding, cannot."""
    return content[:1] == b"{" and content[1:2] in (*_INTEGERS, b"#")


def parse(content: bytes) -> Any:
    """Return what `json.loads` would for the same document."""
    parser = _Parser(content)
    try:
        document = parser.value(parser.take(1), depth=0)
        if parser.place < len(content):
            raise ValueError("bytes follow the document's end")
    except ValueError as error:
        raise ValueError(f"its UBJSON is damaged near byte {parser.place}: {error}") from None
    return document


class _Parser:
    def __init__(self, content: bytes) -> None:
        self.content, self.place = content, 0

    def take(self, size: int) -> bytes:
        if self.place + size > len(self.content):
            raise ValueError("it is cut short")
        self.place += size
        return self.content[self.place - size : self.place]

    def skip(self, marker: bytes) -> bool:
        found = self.content.startswith(marker, self.place)
        self.place += found
        return found

    def numbers(self, marker: bytes, count: int) -> list[Any]:
        layout = f">{count}{_NUMBERS[marker]}"
        return list(struct.unpack(layout, self.take(struct.calcsize(layout))))

    def length(self) -> int:
        marker = self.take(1)
        if marker not in _INTEGERS:
            raise ValueError(f"a length cannot have the type {marker!r}")
        length: int = self.numbers(marker, 1)[0]
        # Every item takes a byte at least, so memory stays proportional to the file's size.
        if not 0 <= length <= len(self.content) - self.place:
            raise ValueError(f"it is cut short, or the length {length} is wrong")
        return length

    def text(self) -> str:
        return self.take(self.length()).decode()

    def value(self, marker: bytes, depth: int) -> Any:
        if marker in _NUMBERS:
            return self.numbers(marker, 1)[0]
        if marker in _CONSTANTS:
            return _CONSTANTS[marker]
        if marker == b"S":
            return self.text()
        if marker not in (b"[", b"{"):
            raise ValueError(f"the type {marker!r} is not supported")
        if depth == _MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        if marker == b"[" and self.skip(b"$"):
            shared = self.take(1)
            if shared not in _NUMBERS or self.take(1) != b"#":
                raise ValueError("a typed array must hold numbers, and give their count")
            return self.numbers(shared, self.length())
        return self.container(depth + 1, is_object=marker == b"{")

    def container(self, depth: int, *, is_object: bool) -> Any:
        count = self.length() if self.skip(b"#") else None
        closing = b"}" if is_object else b"]"
        items: list[Any] = []
        while not (self.skip(closing) if count is None else len(items) == count):
            key = self.text() if is_object else None
            value = self.value(self.take(1), depth)
            items.append((key, value) if is_object else value)
        return without_repeats(items) if is_object else items
