"""What every format is turned into: batches of cells, and where the wanted values are among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, cast

import polars as pl

HEAD_ROWS, MAX_COLUMNS = 50, 1000


class Columns(NamedTuple):
    places: dict[str, int]  # from a role, such as "user", to its column
    width: int
    names: list[str]  # the header's cells, if there is one
    header_line: int  # 0 where no row is a header

    def name(self, role: str) -> str:
        return "".join(self.names[self.places[role] :][:1]) if role in self.places else ""


@dataclass
class Table:
    """There is at least one batch. It has the columns "0", "1" and so on, and `line`; and if it is text, `fields`."""

    name: str
    batches: Iterator[pl.DataFrame]
    names: list[str] | None = None  # where the format itself names its columns
    row_estimate: int = 0
    unit: str = "line"  # what `line` counts
    decimal_comma: bool = False  # whether 3,125 is known to be a fraction

    def __post_init__(self) -> None:
        self.first = next(self.batches)

    @cached_property
    def head(self) -> dict[int, list[str]]:
        """By line, the first rows that are not blank, among which a header is looked for."""
        if self.names is not None:
            return {0: self.names}
        cells = self.first.head(20 * HEAD_ROWS)
        texts = cells.select(pl.col(r"^\d+$").fill_null("").str.strip_chars()).rows()
        rows = zip(cells["line"], texts, cells["fields"] if "fields" in cells else [None] * len(cells), strict=True)
        return dict([(line, list(row[:width])) for line, row, width in rows if any(row)][:HEAD_ROWS])

    def sample(self, place: int, header_line: int) -> pl.Series:
        """Up to a thousand cells of a column, from all over the first batch."""
        return self.first[str(place)].filter(self.first["line"] > header_line).gather_every(1 + len(self.first) // 1000)

    def rows(self, columns: Columns) -> Iterator[pl.DataFrame]:
        """Batches with each role, `where` and `line`, and `fault`, which is null unless a row has no usable cells."""
        where = pl.lit(f"{self.name}, {self.unit}").cast(pl.Categorical)
        roles = {role: str(place) for role, place in columns.places.items()}
        for cells in chain([self.first.filter(pl.col("line") > columns.header_line)], self.batches):
            # Blank rows and repeated headers are looked for only if a quick test of one column finds some.
            ids = cells[roles["movie"]]
            if ids.has_nulls() or (ids.dtype == pl.String and cast(str, ids.min() or "") < "!"):
                cells = cells.filter(pl.any_horizontal(map(_is_filled, cells.drop("line", "fields", strict=False))))
            if columns.header_line and columns.names and (ids == columns.name("movie")).any():
                cells = cells.remove(*(pl.col(place) == columns.name(role) for role, place in roles.items()))
            yield cells.select("line", **roles, fault=_fault(cells, columns), where=where)


def numbered(cells: pl.DataFrame, first_line: int = 1) -> pl.DataFrame:
    """A batch from columns of any names."""
    cells = cells.rename({name: str(at) for at, name in enumerate(cells.columns)})
    return cells.with_row_index("line", first_line).cast({"line": pl.UInt32})


def _is_filled(cells: pl.Series) -> pl.Expr:
    column = pl.col(cells.name)
    return column.str.strip_chars().fill_null("") != "" if cells.dtype == pl.String else column.is_not_null()


def _fault(cells: pl.DataFrame, columns: Columns) -> pl.Expr:
    if "fields" not in cells or (cells["fields"] == columns.width).all():
        return pl.col("fault") if "fault" in cells else pl.lit(None, pl.String)
    beyond = [_is_filled(column) for column in cells if column.name.isdecimal() and int(column.name) >= columns.width]
    is_ragged = pl.any_horizontal(pl.col("fields") <= max(columns.places.values()), *beyond)
    return pl.when(is_ragged).then(pl.format(f"it has {{}} fields, where the table has {columns.width}", "fields"))
