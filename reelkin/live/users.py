"""Rows for users: the build's, and after them those who came live."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Offsets, Rows
from reelkin.base.ids import IdMap, Texts, find_id
from reelkin.base.kernels import kernel

_Bytes = NDArray[np.uint8]
_END = ord("\n")  # no id holds one
_FULL = 0.7  # the share of a hash table's slots that may be in use


class UserRows:
    """One thread may add users while others look them up.

    The new ids lie end to end under an open-addressing hash table, at about 12 bytes each beyond their text. A dict
    would take 120 MB for a million.
    """

    def __init__(self, built: IdMap) -> None:
        self._built = built
        self._added = 0
        self._table = np.empty(0, np.uint8), np.zeros(1, np.int32), np.zeros(1, np.int32)  # text, offsets, slots

    def __len__(self) -> int:
        return len(self._built) + self._added

    def ids(self) -> list[str]:
        """By row."""
        added, (text, offsets, _) = self._added, self._table
        return [*self._built, *Texts(text, offsets[: added + 1].astype(np.int64))]

    def added_row(self, user: str) -> int | None:
        """For a user whom the build lacks."""
        if not self._added:
            return None
        number = _look_up(*self._table, user.encode())[0]
        return len(self._built) + number - 1 if number else None

    def row(self, user: str) -> int | None:
        row = self._built.row(user)
        return self.added_row(user) if row is None else row

    def add(self, users: Sequence[str]) -> Rows:
        """The rows of these users. Those who have none get the next."""
        lines, rows = "\n".join([*users, ""]).encode(), np.empty(len(users), np.int32)
        self._reserve(len(users), len(lines))
        self._added = _add(self._built.data, self._built.offsets, *self._table, self._added, lines, rows)
        return rows

    def _reserve(self, count: int, size: int) -> None:
        text, offsets, slots = self._table
        used, count = offsets.item(self._added), self._added + count
        if used + size > len(text):
            text = _grown(text[:used], used + size)
        if count >= len(offsets):
            offsets = _grown(offsets[: self._added + 1], count + 1)
        if count >= _FULL * len(slots):
            slots = np.zeros(1 << int(count / _FULL).bit_length(), np.int32)
            _index(text[:used].tobytes(), text, offsets, slots, self._added)
        self._table = text, offsets, slots


def _grown(values: NDArray[Any], least: int) -> NDArray[Any]:
    grown = np.empty(least + least // 8, values.dtype)
    grown[: len(values)] = values
    return grown


@kernel
def _look_up(text: _Bytes, offsets: Rows, slots: Rows, wanted: bytes) -> tuple[int, int, int]:
    """The id's number, counted from 1, or 0 if it has none; its slot, or the free one for it; and its tag.

    There are 2 ** k slots. Each holds a number in its k low bits and, above them, a tag: more bits of the id's hash,
    which spare most comparisons.
    """
    code, low_bits = 0, len(slots) - 1
    for byte in wanted:
        code = ((code ^ (code >> 15)) + byte) * 0x61C88647 & 0xFFFFFFFF
    slot, tag = code * len(slots) >> 32, code * len(slots) & 0x7FFFFFFF
    while slots[slot]:
        number = slots[slot] & low_bits
        if slots[slot] - number == tag and offsets[number] - offsets[number - 1] == len(wanted):
            same = True
            for at, byte in enumerate(wanted):
                same &= text[offsets[number - 1] + at] == byte
            if same:
                return number, slot, tag
        slot = (slot + 1) & low_bits
    return 0, slot, tag


@kernel
def _index(ids: bytes, text: _Bytes, offsets: Rows, slots: Rows, count: int) -> None:
    for row in range(count):
        _, slot, tag = _look_up(text, offsets, slots, ids[offsets[row] : offsets[row + 1]])
        slots[slot] = tag + row + 1


@kernel
def _add(
    built_text: _Bytes,
    built_offsets: Offsets,
    text: _Bytes,
    offsets: Rows,
    slots: Rows,
    added: int,
    lines: bytes,
    rows: Rows,
) -> int:
    """Fills `rows`, and returns how many ids have now been added."""
    built, stop = len(built_offsets) - 1, -1
    for at in range(len(rows)):
        start = stop = stop + 1
        while lines[stop] != _END:
            stop += 1
        user = lines[start:stop]
        rows[at] = find_id(built_text, built_offsets, user)
        if rows[at] == built:
            number, slot, tag = _look_up(text, offsets, slots, user)
            if not number:
                for place, byte in enumerate(user):
                    text[offsets[added] + place] = byte
                offsets[added + 1] = offsets[added] + len(user)
                number = added = added + 1
                slots[slot] = tag + number
            rows[at] = built + number - 1
    return added
