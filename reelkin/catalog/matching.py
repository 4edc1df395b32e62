"""Which movies meet a condition on one attribute, live changes included."""

import math
import time
from collections.abc import Callable, Sequence
from functools import reduce
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import NO_ROWS, Mask, Rows
from reelkin.catalog.columns import Column
from reelkin.catalog.filters import BOUNDS, EITHER, NOW, Condition
from reelkin.catalog.movie import FILTERED_FIELDS, Scalar, Value
from reelkin.catalog.postings import Growing, LivePostings
from reelkin.catalog.values import fits, kind_of, labels_of, magnitude, scalar_of

Bits = NDArray[np.uint8]  # a mask packed eight to a byte, so that 100,000 movies combine in a microsecond

Chosen = TypeVar("Chosen", Bits, Mask)

_COMMON = 256  # a label gets a bitmap if one movie in this many has it


class LiveColumn:
    """A common label's bitmap is made when it is first asked for, and each edit then keeps it true."""

    def __init__(self, built: Column) -> None:
        self.built, self.kind = built, built.kind
        self.postings = LivePostings(built.postings, len(built.offsets) - 1)
        self.numbers = Growing(built.numbers, np.nan)
        self._filled = Growing(np.packbits(built.offsets[1:] > built.offsets[:-1]), 0)
        self._bitmaps: dict[str, Growing] = {}
        self._alphabetical: Growing | None = None
        self._gained = 0  # movies that have a value, less those that had one in the build

    @property
    def is_withdrawn(self) -> bool:
        """It was first set live, and no movie has it any more. A restart would not know of it."""
        return self.built.name not in FILTERED_FIELDS and len(self.built.offsets) == 1 and not self._gained

    def replace(self, row: int, old: Value | None, new: Value | None) -> None:
        """A value of another kind, which a rebuild or a race of two writers can leave, meets no condition."""
        if self.kind == "text" and isinstance(new, tuple):
            self.kind = "list"
        self._gained += (new is not None) - (old is not None)
        before, after = self._labels(old), self._labels(new)
        self.postings.replace(row, before, after)
        self._alphabetical = None
        for labels, held in ((before, False), (after, True)):
            for label in labels:
                if bitmap := self._bitmaps.get(label.casefold()):
                    _set_bit(bitmap, row, held)
        _set_bit(self._filled, row, bool(after))
        number = magnitude(new if after else None)
        if not (math.isnan(number) and math.isnan(self.numbers[row])):
            self.numbers[row] = number

    def meeting(self, condition: Condition, size: int) -> Bits:
        """Among the first `size` movies."""
        if compare := BOUNDS.get(condition.operator):
            (bound,) = condition.operands
            return np.packbits(compare(self.numbers.first(size), time.time() if bound == NOW else magnitude(bound)))
        if condition.operator == "exists":
            filled = self._filled.first((size + 7) // 8)
            return filled if condition.operands[0] else ~filled
        bits = self._holding({label.casefold() for value in condition.operands for label in labels_of(value)}, size)
        return bits if condition.operator == "in" else self._filled.first(len(bits)) & ~bits

    def meeting_at(self, condition: Condition, size: int, rows: Rows, shows: Rows) -> Mask:
        """For a few rows. One with no value has that of its show."""
        valued = np.where(_bits_at(self._filled.first((size + 7) // 8), rows), rows, shows)
        return _bits_at(self.meeting(condition, size), valued)

    def sort_keys(self, size: int) -> NDArray[np.float64]:
        """By row, its number or date, or NaN. Where no movie has one, the place of its text in the alphabet."""
        if not np.isnan(numbers := self.numbers.first(size)).all():
            return numbers
        if self._alphabetical is None:
            rows, codes, labels = self.postings.labelled()
            place_of = {key: place for place, key in enumerate(sorted(map(str.casefold, labels)))}
            places = np.full(size, np.nan)
            places[rows] = np.array([place_of[label.casefold()] for label in labels])[codes]
            self._alphabetical = Growing(places, np.nan)
        return self._alphabetical.first(size)

    def commonest(self, counted: Mask, count: int) -> list[tuple[Scalar, int]]:
        """Values with how many of the `counted` movies have each, under its commonest spelling."""
        spellings = {label.casefold(): label for label in reversed(self.postings.commonest(counted, count))}
        bits = np.packbits(counted)
        totals = {key: int(np.bitwise_count(self._holding({key}, len(counted)) & bits).sum()) for key in spellings}
        ranked = sorted(filter(totals.get, totals), key=lambda key: (-totals[key], key))
        return [(scalar_of(spellings[key], self.kind), totals[key]) for key in ranked[:count]]

    def _labels(self, value: Value | None) -> tuple[str, ...]:
        return labels_of(value) if fits(kind_of(value), self.kind) else ()

    def _holding(self, keys: set[str], size: int) -> Bits:
        """The result may be a bitmap that is kept, so it is not to be written to."""
        parts, rare = [], []
        for key in keys:
            if key not in self._bitmaps:
                if len(rows := self.postings.holders(key)) * _COMMON < size:
                    rare.append(rows)
                    continue
                self._bitmaps[key] = Growing(_packed(rows, size), 0)
            parts.append(self._bitmaps[key].first((size + 7) // 8))
        if rare or not parts:
            parts.append(_packed(np.concatenate([NO_ROWS, *rare]), size))
        return reduce(np.bitwise_or, parts)


def meeting_all(where: Sequence[Condition], among: Chosen, meeting: Callable[[Condition], Chosen]) -> Chosen:
    """Those `among` some movies that meet all the conditions, given those that meet a test of one attribute."""
    for condition in where:
        if condition.name == EITHER:
            branches = (meeting_all(branch, among, meeting) for branch in condition.branches)
            among = reduce(np.bitwise_or, branches, np.zeros_like(among))
        else:
            among = among & meeting(condition)
    return among


def _bits_at(bits: Bits, rows: Rows) -> Mask:
    return (bits.take(rows >> 3) & (0x80 >> (rows & 7))).astype(np.bool_)


def _packed(rows: Rows, size: int) -> Bits:
    mask = np.zeros(size, np.bool_)
    mask[rows] = True
    return np.packbits(mask)


def _set_bit(bits: Growing, row: int, held: bool) -> None:
    byte, bit = row // 8, 0x80 >> row % 8
    bits[byte] = bits[byte] | bit if held else bits[byte] & ~bit
