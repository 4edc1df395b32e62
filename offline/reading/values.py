"""Columns of cells to text and numbers. A cell that can't be read becomes null, and `BadRows` reports its row."""

import uuid
from collections.abc import Callable

import orjson
import polars as pl

from reelkin.base.errors import InputError

MAX_RATING = 1_000_000
BOOLEANS = {"true": True, "t": True, "yes": True, "false": False, "f": False, "no": False}
NULL_WORDS = ["", r"\N", "NULL", "null", "NA", "N/A", "n/a", "NaN", "nan", "None", "NaT", "<NA>"]

_ZERO_DATE = r"^(0000-00-00|0001-01-01)"  # MySQL's and Go's
_THOUSANDS_OR_FRACTION = r"^[-+]?[1-9]\d{0,2},\d{3}$"
_LINES_SHOWN = 5


def as_text(cells: pl.Series) -> pl.Series:
    """A typed column as text: the number 10.0 is "10", and a list is JSON."""
    if cells.dtype.is_float() or cells.dtype.is_decimal():
        return cells.cast(pl.String).str.replace(r"\.0+$", "")
    if cells.dtype == pl.Binary:
        distinct = cells.unique().drop_nulls()
        return cells.replace_strict(distinct, list(map(_spelled, distinct)), default=None, return_dtype=pl.String)
    if cells.dtype.is_nested() or cells.dtype in (pl.Duration, pl.Object):  # Polars has no cast for these
        texts = [None if cell is None else orjson.dumps(cell, default=str).decode() for cell in cells.to_list()]
        return pl.Series(cells.name, texts, pl.String)
    return cells.cast(pl.String)


def _spelled(data: bytes) -> str:
    """Bytes hold text, a UUID or a number."""
    text = data.decode(errors="surrogateescape")
    if text.isprintable():
        return text
    return (
        str(uuid.UUID(bytes=data)) if len(data) == 16 else str(int.from_bytes(data)) if len(data) <= 8 else data.hex()
    )


def is_empty(cells: pl.Series) -> pl.Series:
    """Whether each cell is blank, or holds what some program writes for a missing number or time."""
    texts = as_text(cells).str.strip_chars().fill_null("")
    return texts.is_in(NULL_WORDS) | texts.str.contains(_ZERO_DATE)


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
    """Numbers, or 1 and 0 for a column of true and false."""
    numbers = parse_numbers(cells, decimal_comma).cast(pl.Float32)
    if not numbers.count():
        return as_text(cells).str.to_lowercase().replace_strict(BOOLEANS, default=None, return_dtype=pl.Float32)
    return where(numbers, numbers.abs() <= MAX_RATING)  # Polars sorts NaN above every number


def where(values: pl.Series, kept: pl.Series) -> pl.Series:
    """With null in place of the values that are not kept."""
    return values if kept.all() else values.set(~kept.fill_null(True), None)


def rating_fault(text: str) -> str:
    cell = pl.Series([text.strip()])
    if cell.str.contains(_THOUSANDS_OR_FRACTION).item():
        return "may have a decimal comma or a thousands comma: write it with a point or without the comma"
    if parse_numbers(cell, decimal_comma=True).is_finite().item():
        return f"is beyond the limit of {MAX_RATING:,} either way: if the column holds something else, see --columns"
    return "is not a finite number (a movie that was only watched has an empty cell)"


def shorten(text: str, length: int = 60) -> str:
    """A file's text, quoted and escaped, fit for one line of a terminal."""
    return repr(text if len(text) <= length else text[:length] + "...")


def locate(rows: pl.DataFrame, at: int) -> str:
    return f"{rows['where'][at]} {rows['line'][at]}"


class BadRows:
    """Stops at rows that can't be read or, if told to skip such rows, counts them."""

    def __init__(self, skip: bool) -> None:
        self._skip = skip
        self._count = 0
        self._first = ""

    def drop(self, rows: pl.DataFrame, bad: pl.Series, cause: Callable[[int], str], remedy: str) -> pl.DataFrame:
        """`rows`, which have `where` and `line`, without the bad ones. `cause` says what is wrong with a row.

        `remedy` is offered where most rows are bad, since the fault then lies in how they were read.
        """
        if not bad.any():
            return rows
        first, *others = places = bad.arg_true().head(1 + _LINES_SHOWN).to_list()
        count = int(bad.sum())
        self._first = self._first or f"{locate(rows, first)}: {cause(first)}"
        if self._skip:
            self._count += count
            return rows.filter(~bad.fill_null(False))
        if count > 2 and count > 0.9 * len(rows):
            raise InputError(f"{self._first}. Hardly any row can be read: {remedy}")
        lines = ", ".join(str(rows["line"][at]) for at in others if rows["where"][at] == rows["where"][first])
        also = f" (also at {lines}{f', of {count:,} in all' * (count > len(places))})" if lines else ""
        raise InputError(f"{self._first}{also}; --skip-bad-rows leaves such rows out")

    def drop_faulty(self, rows: pl.DataFrame, remedy: str) -> pl.DataFrame:
        """Without the rows that could not be split into cells."""
        return self.drop(rows, rows["fault"].is_not_null(), rows["fault"].__getitem__, remedy)

    def summary(self) -> str | None:
        return f"{self._count:,}; the first is {self._first}" if self._count else None
