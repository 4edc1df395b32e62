"""Columns of cells to ids and numbers. A cell that can't be read becomes null, and the caller reports its row."""

import re
from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from offline.reading.headers import shorten
from offline.reading.table import Table
from reelkin.errors import InputError
from reelkin.ids import clean_id

MAX_RATING = 1_000_000

_SORTED_PROBE = 1000
_PLAIN_ID = r"^[0-9A-Za-z_-]{1,64}$"  # `clean_id` would return it as it is
_ROUNDED_NUMBER = re.compile(r"\d\.\d+[eE]\+?\d\d")
_POINT_ZERO = r"^[0-9]+\.0$"
_THOUSANDS_OR_FRACTION = r"^[-+]?[1-9]\d{0,2},\d{3}$"


def as_text(cells: pl.Series) -> pl.Series:
    """A typed column as text: the number 10.0 is "10", and a list has | between its items."""
    if cells.dtype.is_float() or cells.dtype.is_decimal():
        return cells.cast(pl.String).str.replace(r"\.0+$", "")
    if cells.dtype == pl.List(pl.String):
        return cells.list.join("|")
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):  # Polars has no cast for these
        values = (
            cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else cell for cell in cells.to_list()
        )
        return pl.Series(cells.name, [str(value) if value else None for value in values], pl.String)
    return cells.cast(pl.String)


class Ids:
    """Reads one column of ids, batch by batch, into one set of categories. Only distinct ids are checked."""

    def __init__(self) -> None:
        self._dtype = pl.Categorical(pl.Categories.random())
        self._held: pl.Series | None = None  # Polars forgets the categories once no column uses them
        self._plain_codes = 0  # every code below this stands for a plain id

    def parse(self, cells: pl.Series) -> pl.Series:
        texts = as_text(cells)
        # Most files are sorted by user or by movie, and a run of one id needs only one look-up.
        if len(texts) > _SORTED_PROBE and texts[:_SORTED_PROBE].n_unique() < _SORTED_PROBE // 5:
            lengths, values = texts.rle().struct.unnest()
            codes = np.repeat(self._look_up(values).to_physical().to_numpy(), lengths.to_numpy())
            return pl.Series(texts.name, codes, nan_to_null=True).cast(pl.UInt32).cat.to(self._dtype)
        return self._look_up(texts)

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


def parse_numbers(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64)
    texts = as_text(cells)
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() == texts.null_count():
        return numbers
    texts = texts.str.strip_chars()
    if not decimal_comma:
        texts = texts.str.replace(_THOUSANDS_OR_FRACTION, "")
    return texts.str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"]).cast(pl.Float64, strict=False)


def parse_ratings(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    numbers = parse_numbers(cells, decimal_comma).cast(pl.Float32)
    usable = numbers.abs() <= MAX_RATING  # Polars sorts NaN above every number
    return numbers if usable.all() else numbers.set(~usable.fill_null(True), None)


def rating_fault(text: str) -> str:
    cell = pl.Series([text.strip()])
    if cell.str.contains(_THOUSANDS_OR_FRACTION).item():
        return "may have a decimal comma or a thousands comma: write it with a point or without the comma"
    if parse_numbers(cell, decimal_comma=True).is_finite().item():
        return f"is beyond the limit of {MAX_RATING:,} either way: if the column holds something else, see --columns"
    return "is not a finite number (a movie that was only watched has an empty cell)"


class BadRows:
    """Stops at the first row that can't be read or, if told to skip such rows, counts them."""

    def __init__(self, skip: bool) -> None:
        self._skip = skip
        self._count = 0
        self._first = ""

    def drop(
        self, table: Table, cells: pl.DataFrame, parsed: pl.DataFrame, faults: Mapping[str, Callable[[str], str]]
    ) -> pl.DataFrame:
        """`parsed` without the rows that have a fault, lack an id, or have a cell that is null only after parsing.

        `faults` says, for each role, what is wrong with a cell's text.
        """
        unread = {"fault": cells["fault"].is_not_null()} if cells["fault"].null_count() < len(cells) else {}
        for role in faults:
            if role in {"user", "movie"} and parsed[role].has_nulls():
                unread[role] = parsed[role].is_null()
            elif role in cells and parsed[role].null_count() > cells[role].null_count():
                unread[role] = parsed[role].is_null() & (as_text(cells[role]).str.strip_chars().fill_null("") != "")
        if not unread or not (bad := pl.DataFrame(unread).select(pl.any_horizontal(pl.all())).to_series()).any():
            return parsed

        if not self._count:
            at = bad.arg_true()[0]
            role = next(role for role, marks in unread.items() if marks[at])
            text = as_text(cells[role][at : at + 1]).item() or ""
            if role == "fault":
                cause = text
            else:
                cause = f"the {role} {shorten(text)} {faults[role](text)}" if text.strip() else f"the {role} is empty"
            self._first = f"{table.at(cells['line'][at])}: {cause}"
        if not self._skip:
            raise InputError(f"{self._first}; --skip-bad-rows leaves such rows out")
        self._count += int(bad.sum())
        return parsed.filter(~bad)

    def summary(self) -> str | None:
        return f"{self._count:,}; the first is {self._first}" if self._count else None
