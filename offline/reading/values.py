"""Columns of cells to text and numbers. A cell that can't be read becomes null, and the caller reports its row."""

from collections.abc import Callable, Mapping

import polars as pl

from offline.reading.headers import shorten
from offline.reading.table import Table
from reelkin.base.errors import InputError

MAX_RATING = 1_000_000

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
