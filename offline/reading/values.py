"""Columns of cells to text and numbers. A cell that can't be read becomes null, and `BadRows` reports its row."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

import orjson
import polars as pl

from reelkin.base.errors import InputError

BOOLEANS = {"true": True, "t": True, "yes": True, "false": False, "f": False, "no": False}
NULL_WORDS = ["", r"\N", "NULL", "null", "NA", "N/A", "n/a", "NaN", "nan", "None", "NaT", "<NA>"]


def as_text(cells: pl.Series) -> pl.Series:
    """A typed column as text: the number 10.0 is "10", a list is JSON, and bytes are text, a UUID or a number."""
    if cells.dtype.is_float() or cells.dtype.is_decimal():
        return cells.cast(pl.String).str.replace(r"\.0+$", "")
    if cells.dtype == pl.Binary:
        return cells.replace_strict(_spellings([data for data in cells.unique() if data]), default=None)
    if cells.dtype.is_nested() or cells.dtype in (pl.Duration, pl.Object):  # Polars has no cast for these
        texts = [None if cell is None else orjson.dumps(cell, default=str).decode() for cell in cells.to_list()]
        return pl.Series(cells.name, texts, pl.String)
    return cells.cast(pl.String)


def _spellings(values: list[bytes]) -> dict[bytes, str]:
    """A column is text only if all of it is, since the bytes of one id may be printable by chance."""
    texts = {data: data.decode(errors="surrogateescape") for data in values}
    if all(re.sub(r"\s", "", text).isprintable() for text in texts.values()):
        return texts
    return {data: str(UUID(bytes=data) if len(data) == 16 else int.from_bytes(data[:64])) for data in values}


def is_empty(cells: pl.Series) -> pl.Series:
    """Whether each cell is blank, or holds what some program writes for no value, such as MySQL's or Go's zero date."""
    texts = as_text(cells).str.strip_chars().fill_null("")
    return texts.is_in(NULL_WORDS) | texts.str.contains("^(0000-00-00|0001-01-01)")


def parse_numbers(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    """3,125 is read only where a comma is known to be decimal."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64)
    texts = as_text(cells)
    if (numbers := texts.cast(pl.Float64, strict=False)).count() == texts.count():
        return numbers
    texts = texts.str.strip_chars() if decimal_comma else texts.str.strip_chars().str.replace(r"^.*[1-9]\d*,\d{3}$", "")
    return texts.str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"]).cast(pl.Float64, strict=False)


def parse_flags(cells: pl.Series) -> pl.Series:
    """For a column that is known to say yes or no, which 1 and 0 then do too."""
    flags = BOOLEANS | {"1": True, "1.0": True, "y": True, "0": False, "0.0": False, "n": False}
    return (
        as_text(cells).str.strip_chars().str.to_lowercase().replace_strict(flags, default=None, return_dtype=pl.Boolean)
    )


def where(values: pl.Series, kept: pl.Series) -> pl.Series:
    """With null in place of the values that are not kept."""
    return values if kept.all() else values.set(~kept.fill_null(True), None)


def shorten(text: str, length: int = 60) -> str:
    """A file's text, quoted and escaped, fit for one line of a terminal."""
    return repr(text if len(text) <= length else text[:length] + "...")


def locate(rows: pl.DataFrame, at: int) -> str:
    return f"{rows['where'][at]} {rows['line'][at]}"


@dataclass
class BadRows:
    """Stops at rows that can't be read or, if told to skip such rows, counts them."""

    skip: bool
    count: int = 0
    first: str = ""

    def drop(
        self, rows: pl.DataFrame, bad: pl.Series, cause: Callable[[int], str], remedy: str, among: int | None = None
    ) -> pl.DataFrame:
        """`cause` says what is wrong with a row. `remedy` is for when most are bad, and so were read wrongly.

        `among` is how many rows could have had this fault, if not all.
        """
        if not (count := int(bad.sum())):
            return rows
        first, *others = bad.arg_true().head(6)
        self.first, self.count = self.first or f"{locate(rows, first)}: {cause(first)}", self.count + count
        if self.skip:
            return rows.filter(~bad.fill_null(False))
        if count > max(2, (among or len(rows)) / 2):
            raise InputError(f"{self.first}. Most rows are like that: {remedy}")
        lines = ", ".join(str(rows["line"][at]) for at in others if rows["where"][at] == rows["where"][first])
        also = f" ({count:,} rows so far, also at {lines})" if lines else ""
        raise InputError(f"{self.first}{also}; --skip-bad-rows leaves such rows out")

    def drop_faulty(self, rows: pl.DataFrame, remedy: str) -> pl.DataFrame:
        return self.drop(rows, rows["fault"].is_not_null(), rows["fault"].item, remedy).drop("fault")
