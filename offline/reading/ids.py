"""Columns of cells to clean ids. A cell that can't be an id becomes null, and the caller reports its row."""

import re
from typing import cast

import numpy as np
import polars as pl


from offline.reading.values import as_text
from reelkin.base.errors import InputError
from reelkin.base.ids import clean_id
from reelkin.base.kernels import kernel

Codes = np.ndarray
_SMALL_NUMBERS = 10_000_000
_UNSEEN = 2**32 - 1
_PLAIN_ID = r"^[0-9A-Za-z_-]{1,64}$"  # `clean_id` would return it as it is
_ROUNDED_NUMBER = re.compile(r"\d\.\d+[eE]\+?\d\d")
_POINT_ZERO = r"^[0-9]+\.0$"


class Ids:
    """Reads one column of ids, batch by batch, into one set of categories. Only distinct ids are checked."""

    def __init__(self) -> None:
        self._dtype = pl.Categorical(pl.Categories.random())
        self._held: pl.Series | None = None  # Polars forgets the categories once no column uses them
        self._plain_codes = 0  # every code below this stands for a plain id
        self._code_of = np.empty(0, np.uint32)  # for each small whole number

    def parse(self, cells: pl.Series) -> pl.Series:
        if cells.dtype.is_integer() and len(cells) and not cells.has_nulls():
            lowest, highest = cast(int, cells.min()), cast(int, cells.max())
            if lowest >= 0 and highest < _SMALL_NUMBERS:
                codes = self._codes(cells.cast(pl.UInt32).to_numpy(), highest)
                return pl.Series(cells.name, codes).cat.to(self._dtype)
        return self._look_up(as_text(cells))

    def _codes(self, numbers: Codes, highest: int) -> Codes:
        """Small numbers, the commonest ids, index an array. Each is turned into text only once."""
        if (lacking := highest + 1 - len(self._code_of)) > 0:
            self._code_of = np.pad(self._code_of, (0, lacking + highest), constant_values=_UNSEEN)
        if len(new := _first_sightings(numbers, self._code_of)):
            self._held = pl.Series(new).cast(pl.String).cast(self._dtype)
            self._code_of[new] = self._held.to_physical().to_numpy()
        return _take(self._code_of, numbers)

    def _look_up(self, texts: pl.Series) -> pl.Series:
        ids = self._held = texts.cast(self._dtype)
        codes = ids.to_physical()
        new = codes.filter(codes >= self._plain_codes).unique()
        distinct = new.cat.to(self._dtype).cast(pl.String)
        unusual = distinct.filter(~distinct.str.contains(_PLAIN_ID))
        # Codes are handed out in sequence, so the new ones extend the plain ones unless one was passed over.
        if unusual.is_empty() and new.max() == self._plain_codes + len(new) - 1:
            self._plain_codes += len(new)
        changed = {text: cleaned for text in unusual if (cleaned := _cleaned(text)) != text}
        return texts.replace(changed).cast(self._dtype) if changed else ids


@kernel
def _first_sightings(numbers: Codes, code_of: Codes) -> Codes:
    """The distinct numbers that have no code. They get 0, for the caller to replace."""
    new, count = np.empty(len(numbers), np.uint32), 0
    for number in numbers:
        if code_of[number] == _UNSEEN:
            code_of[number], new[count] = 0, number
            count += 1
    return new[:count]


@kernel
def _take(code_of: Codes, numbers: Codes) -> Codes:
    """As NumPy's, without its 64-bit copy of the indices."""
    codes = np.empty(len(numbers), np.uint32)
    for at in range(len(numbers)):
        codes[at] = code_of[numbers[at]]
    return codes


def _checked_id(text: str) -> str:
    if _ROUNDED_NUMBER.fullmatch(cleaned := clean_id(text)):
        raise InputError("it is a long number that lost its last digits; export the ids as text")
    return cleaned


def _cleaned(text: str) -> str | None:
    try:
        return _checked_id(text)
    except InputError:
        return None


def without_point_zero(ids: pl.Series) -> pl.Series | None:
    """Ids that all look like 10.0 are whole numbers that went through floats, as in pandas. None for any others."""
    if ids.is_empty() or not ids[0].endswith(".0") or not ids.unique().cast(pl.String).str.contains(_POINT_ZERO).all():
        return None
    return ids.cast(pl.String).str.strip_suffix(".0").cast(pl.Categorical(pl.Categories.random()))


def id_fault(text: str) -> str:
    try:
        _checked_id(text)
    except InputError as error:
        return f"can't be used: {error}"
    raise AssertionError(f"{text!r} is a good id")
