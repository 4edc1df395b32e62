"""What every format is turned into: a head to recognize columns by, and batches of rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, cast

import polars as pl

HEAD_ROWS = 50
NO_FAULT = pl.lit(None, pl.String).alias("fault")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Columns:
    """Where the wanted values are."""

    places: dict[str, int]  # from a role, such as "user", to its column
    width: int
    header: Row | None

    @property
    def header_line(self) -> int:
        return self.header.line if self.header else 0


@dataclass(frozen=True)
class Table:
    """`batches` gives the rows below the header that are not blank, and can be called once.

    A batch has a column for each role, null where the cell is empty; `line`; and `fault`, which is null unless the row
    could not be split into cells.
    """

    name: str
    head: list[Row]  # the first rows that are not blank, trimmed
    batches: Callable[[Columns], Iterator[pl.DataFrame]]
    row_estimate: int
    unit: str = "line"  # what `line` counts
    decimal_comma: bool = False  # whether 3,125 is known to be a fraction
    has_header: bool = False  # whether the format itself names its columns

    def at(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"


def head_of(rows: list[Row]) -> list[Row]:
    trimmed = [Row(line, [cell.strip() for cell in cells]) for line, cells in rows]
    return [row for row in trimmed if any(row.cells)][:HEAD_ROWS]


def pick(cells: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """A batch from `line`, `fault` and text columns named by their place, without blank rows or repeated headers."""
    text = pl.col(r"^\d+$").cast(pl.String).str.strip_chars()
    # Rows are looked at one by one only if a quick test of the movie column finds some.
    movies = cells[str(columns.places["movie"])]
    is_text = movies.dtype == pl.String
    if movies.has_nulls() or (is_text and cast(str, movies.min() or "") < "!"):
        cells = cells.filter(pl.any_horizontal(text != "", pl.col("fault").is_not_null()))
    if is_text and columns.header and (movies == columns.header.cells[columns.places["movie"]]).any():
        names = columns.header.cells
        cells = cells.remove(*(pl.col(str(at)).cast(pl.String) == names[at] for at in columns.places.values()))
    return cells.select("line", "fault", **{role: str(place) for role, place in columns.places.items()})
