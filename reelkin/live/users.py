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

    The new ids lie end to end under an open-addressing hash table, at about 16 bytes each beyond their text. A dict
    would take 120 MB for a million.
    """

    def __init__(self, built: IdMap) -> None:
        self._built = built
        self._added = 0
        self._table = np.empty(0, np.uint8), np.zeros(1, np.int64), np.zeros(1, np.int32)  # text, offsets, slots

    def __len__(self) -> int:
        return len(self._built) + self._added

    def ids(self) -> list[str]:
        """By row."""
        added, (text, offsets, _) = self._added, self._table
        return [*self._built, *Texts(text, offsets[: added + 1])]

    def added_row(self, user: str) -> int | None:
        """For a user whom the build lacks."""
        if not self._added:
            return None
        text, offsets, slots = self._table
        number = slots.item(_slot(text, offsets, slots, user.encode()))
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
            text = _grown(text[:used], 2 * (used + size))
        if count >= len(offsets):
            offsets = _grown(offsets[: self._added + 1], 2 * count)
        if count >= _FULL * len(slots):
            slots = np.zeros(1 << int(count / _FULL).bit_length(), np.int32)
            _index(text[:used].tobytes(), text, offsets, slots, self._added)
        self._table = text, offsets, slots


def _grown(values: NDArray[Any], capacity: int) -> NDArray[Any]:
    """The spare room takes no memory until it is written to."""
    grown = np.empty(capacity, values.dtype)
    grown[: len(values)] = values
    return grown


@kernel
def _slot(text: _Bytes, offsets: Offsets, slots: Rows, wanted: bytes) -> int:
    """The slot that has this id, or else the free one for it. Slots number the ids from 1, and are a power of two."""
    code = 0
    for byte in wanted:
        code = ((code ^ (code >> 15)) + byte) * 0x61C88647 & 0xFFFFFFFF
    slot = code * len(slots) >> 32
    while slots[slot]:
        start = offsets[slots[slot] - 1]
        same = offsets[slots[slot]] - start == len(wanted)
        for at in range(len(wanted) if same else 0):
            same &= text[start + at] == wanted[at]
        if same:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _index(ids: bytes, text: _Bytes, offsets: Offsets, slots: Rows, count: int) -> None:
    for row in range(count):
        slots[_slot(text, offsets, slots, ids[offsets[row] : offsets[row + 1]])] = row + 1


@kernel
def _add(
    built_text: _Bytes,
    built_offsets: Offsets,
    text: _Bytes,
    offsets: Offsets,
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
            slot = _slot(text, offsets, slots, user)
            if not slots[slot]:
                for place, byte in enumerate(user):
                    text[offsets[added] + place] = byte
                offsets[added + 1] = offsets[added] + len(user)
                slots[slot] = added = added + 1
            rows[at] = built + slots[slot] - 1
    return added
