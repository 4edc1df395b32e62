"""Rows for ids: the build's, and after them those that came live."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Offsets, Rows
from reelkin.base.ids import IdMap, Texts, find_id
from reelkin.base.kernels import brief_kernel, kernel

UNKNOWN = -1  # in place of the row of an id that has none

_Bytes = NDArray[np.uint8]
_FULL = 0.7  # the share of a hash table's slots that may be in use


class LiveIds:
    """One thread may add ids while others look them up.

    The new ids lie end to end under an open-addressing hash table, at about 12 bytes each beyond their text. A dict
    would take 120 MB for a million.
    """

    def __init__(self, built: IdMap) -> None:
        self._built, self._built_count = built, len(built)
        self._added = 0
        self._table = np.empty(0, np.uint8), np.zeros(1, np.int32), np.zeros(1, np.int32)  # text, offsets, slots

    @classmethod
    def hashed(cls, built: IdMap) -> Self:
        """With the build's ids in the table too, where they are found several times as fast."""
        ids = cls(IdMap.of([]))
        ids.add(list(built))
        return ids

    def __len__(self) -> int:
        return self._built_count + self._added

    def __getitem__(self, row: int) -> str:
        number = row - self._built_count
        return self._built[row] if number < 0 else Texts(*self._table[:2])[number]  # type: ignore[arg-type]

    def ids(self) -> list[str]:
        """By row."""
        added, (text, offsets, _) = self._added, self._table
        return [*self._built, *Texts(text, offsets[: added + 1].astype(np.int64))]

    def row(self, text: str) -> int | None:
        row = self._built.row(text) if self._built_count else None
        if row is not None or not (added := self._added):
            return row
        number = _look_up(*self._table, text.encode())[0]
        return self._built_count + number - 1 if 0 < number <= added else None

    def rows(self, texts: Collection[str]) -> Rows:
        rows = np.empty(len(texts), np.int32)
        _find(self._built.data, self._built.offsets, self._added, *self._table, _joined(texts), rows, False)
        return rows

    def add(self, texts: Collection[str]) -> Rows:
        """The rows of these ids. Those that have none get the next."""
        joined, rows = _joined(texts), np.empty(len(texts), np.int32)
        self._reserve(len(texts), len(joined))
        self._added = _find(self._built.data, self._built.offsets, self._added, *self._table, joined, rows, True)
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


def _joined(texts: Collection[str]) -> bytes:
    """Each ends in a NUL, which no id holds."""
    return ("\0".join(texts) + "\0").encode()


def _grown(values: NDArray[Any], least: int) -> NDArray[Any]:
    grown = np.empty(least + least // 8, values.dtype)
    grown[: len(values)] = values
    return grown


@brief_kernel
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


@brief_kernel
def _find(
    built_text: _Bytes, built_offsets: Offsets, added: int, text: _Bytes, offsets: Rows, slots: Rows, joined: bytes,
    rows: Rows, adding: bool,
) -> int:  # fmt: skip
    """Fills `rows`, and returns how many ids have now been added. One that is still being added is not found."""
    built, stop = len(built_offsets) - 1, -1
    for at in range(len(rows)):
        start = stop = stop + 1
        while joined[stop]:
            stop += 1
        wanted = joined[start:stop]
        rows[at] = find_id(built_text, built_offsets, wanted)
        if rows[at] == built:
            number, slot, tag = _look_up(text, offsets, slots, wanted)
            if adding and not number:
                for place, byte in enumerate(wanted):
                    text[offsets[added] + place] = byte
                offsets[added + 1] = offsets[added] + len(wanted)
                number = added = added + 1
                slots[slot] = tag + number
            rows[at] = built + number - 1 if 0 < number <= added else UNKNOWN
    return added
