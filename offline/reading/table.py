"""What every format is turned into: batches of cells, and where the wanted values are among them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self, cast

import polars as pl

HEAD_ROWS = 50
MAX_COLUMNS = 1000


class Row(NamedTuple):
    line: int
    cells: list[str]


class Columns(NamedTuple):
    places: dict[str, int]  # from a role, such as "user", to its column
    width: int
    names: dict[int, str]  # by place: the header's cells, and at negative places the table's partition
    header_line: int  # 0 where no row is a header

    def name(self, role: str) -> str:
        return self.names.get(self.places[role], "") if role in self.places else ""


@dataclass
class Table:
    """A batch has the columns "0", "1" and so on, and `line`. There is at least one batch, which may be empty.

    A batch of text may add `fields`, how many each row had; any batch may add `fault`, why a row has no cells.
    """

    name: str
    batches: Iterator[pl.DataFrame]
    names: list[str] | None = None  # where the format itself names its columns
    row_estimate: int = 0
    unit: str = "line"  # what `line` counts
    decimal_comma: bool = False  # whether 3,125 is known to be a fraction
    partition: dict[str, str] = field(default_factory=dict)  # further columns, with one value for all rows
    first: pl.DataFrame = field(init=False)

    def __post_init__(self) -> None:
        self.first = next(self.batches)

    @cached_property
    def head(self) -> list[Row]:
        """The first rows that are not blank, trimmed, among which a header is looked for."""
        if self.names is not None:
            return [Row(0, self.names)]
        cells = self.first.head(20 * HEAD_ROWS)
        texts = cells.select(pl.col(r"^\d+$").fill_null("").str.strip_chars()).rows()
        widths = cells["fields"] if "fields" in cells else [None] * len(cells)
        rows = (Row(line, list(row[:width])) for line, row, width in zip(cells["line"], texts, widths, strict=True))
        return [row for row in rows if any(row.cells)][:HEAD_ROWS]

    def whole(self) -> Self:
        """With all of its rows in `first`."""
        self.first = pl.concat([self.first, *self.batches], how="vertical_relaxed")
        return self

    def sample(self, place: int, header_line: int) -> pl.Series:
        """Up to a thousand cells of a column, from all over the first batch."""
        cells = self.first.gather_every(1 + len(self.first) // 1000).filter(pl.col("line") > header_line)
        return cells.select(self._column(place)).to_series()

    def rows(self, columns: Columns) -> Iterator[pl.DataFrame]:
        """Batches with a column for each role, `fault`, `where` and `line`, without blank rows and headers."""
        where = pl.lit(f"{self.name}, {self.unit}").cast(pl.Categorical)
        roles = {role: self._column(place) for role, place in columns.places.items()}
        for cells in chain([self.first.filter(pl.col("line") > columns.header_line)], self.batches):
            cells = _without_fillers(cells, columns)
            yield cells.select("line", **roles, fault=_fault(cells, columns), where=where)

    def _column(self, place: int) -> pl.Expr:
        return pl.col(str(place)) if place >= 0 else pl.lit(list(self.partition.values())[place])


def numbered(cells: pl.DataFrame, first_line: int = 1) -> pl.DataFrame:
    """A batch from columns of any names."""
    places = {name: str(place) for place, name in enumerate(cells.columns)}
    return cells.rename(places).with_row_index("line", first_line)


def _without_fillers(cells: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """Rows are looked at one by one only if a quick test of the first id column finds a blank or a header."""
    places = {str(place): columns.name(role) for role, place in columns.places.items() if place >= 0}
    ids = cells[first := next(iter(places))]
    is_text = ids.dtype == pl.String
    if ids.has_nulls() or (is_text and cast(str, ids.min() or "") < "!"):
        cells = cells.filter(pl.any_horizontal(map(_is_filled, cells.drop("line", "fields", strict=False))))
    if is_text and columns.header_line and (ids == places[first]).any():
        cells = cells.remove(*(pl.col(place) == name for place, name in places.items() if name))
    return cells


def _is_filled(cells: pl.Series) -> pl.Expr:
    column = pl.col(cells.name)
    return column.str.strip_chars().fill_null("") != "" if cells.dtype == pl.String else column.is_not_null()


def _fault(cells: pl.DataFrame, columns: Columns) -> pl.Expr:
    if "fields" not in cells:
        return pl.col("fault") if "fault" in cells else pl.lit(None, pl.String)
    fields, width = pl.col("fields"), columns.width
    beyond = [_is_filled(cells[name]) for name in cells.columns if name.isdecimal() and int(name) >= width]
    too_many, too_few = pl.any_horizontal(False, *beyond), fields <= max(columns.places.values())
    if not cells.select((too_many | too_few).any()).item():
        return pl.lit(None, pl.String)
    return pl.when(too_many | too_few).then(pl.format(f"it has {{}} fields, where the table has {width}", fields))
