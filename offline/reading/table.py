"""What every format is turned into: a head to recognize columns by, and batches of rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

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
    """A batch, from columns of text named by their place, `line` and `fault`. Blank rows and repeats of the header go."""
    places = [name for name in cells.columns if name.isdecimal()]
    # Rows are looked at one by one only if the quick test on a single column finds some.
    first = cells[str(min(columns.places.values()))]
    if first.has_nulls() or first.str.starts_with(" ").any():
        cells = cells.filter(pl.any_horizontal(pl.col(places).str.strip_chars() != "", pl.col("fault").is_not_null()))
    if columns.header and (first == columns.header.cells[int(first.name)]).any():
        names = columns.header.cells
        cells = cells.remove(
            *(pl.col(str(place)).str.strip_chars() == names[place] for place in columns.places.values())
        )
    return cells.select("line", "fault", **{role: str(place) for role, place in columns.places.items()})
