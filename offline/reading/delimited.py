"""Text with a separator. Polars reads a regular block; the csv module, which is slower, reads any other."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from offline.compute.executor import in_order
from offline.reading.table import HEAD_ROWS, NO_FAULT, Columns, Row, Table, head_of, pick
from offline.reading.text import MAX_LINE_LENGTH, Block
from reelkin.base.errors import InputError
from reelkin.base.kernels import kernel

Types = Mapping[int, pl.DataType]  # by place

MAX_COLUMNS = 1000

_SPLITTERS = 2  # Polars leaves cores idle on one small block
_SEPARATORS = ("::", "\t", ";", ",", "|")  # of two that fit equally well, the first is taken
# Numbers parse faster than text, so a column whose first cells have this shape is tried as this type.
_WHOLE, _FRACTION = (pl.UInt32(), r"0|[1-9]\d{0,6}"), (pl.Float64(), r"[-\d.]*")
_NUMBERS = {"user": _WHOLE, "movie": _WHOLE, "rating": _FRACTION, "timestamp": _FRACTION}
_HEAD_LINES = 20 * HEAD_ROWS


class _Record(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None = None


def delimited_table(name: str, first: Block, blocks: Iterable[Block], row_estimate: int) -> Table:
    lines = first.lines(_HEAD_LINES)
    separator = _find_separator([line for line in lines if line.strip()][:HEAD_ROWS])
    head = head_of([Row(record.line, record.cells) for record in _records(lines, first.first_line, separator)])
    if head and (width := max(len(row.cells) for row in head)) > MAX_COLUMNS:
        raise InputError(f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}")

    def batches(columns: Columns) -> Iterator[pl.DataFrame]:
        needed = max(columns.places.values()) + 1
        below = [row.cells for row in head if row.line > columns.header_line and len(row.cells) >= needed]
        types = {
            at: _NUMBERS[role][0]
            for role, at in columns.places.items()
            if role in _NUMBERS and all(re.fullmatch(_NUMBERS[role][1], cells[at]) for cells in below)
        }

        def split(block: Block) -> pl.DataFrame:
            return pick(split_block(block.after(columns.header_line), separator, columns.width, needed, types), columns)

        with ThreadPoolExecutor(_SPLITTERS) as pool:
            yield from in_order((pool.submit(split, block) for block in blocks), _SPLITTERS)

    return Table(name, head, batches, row_estimate, decimal_comma=separator == ";")


def split_block(block: Block, separator: str, width: int, needed: int, types: Types) -> pl.DataFrame:
    """Columns "0", "1" and so on. A row with under `needed` fields, or with text past `width`, has a fault.

    Columns are text, or have their `types` if the whole block allows it and no id would lose its spelling.
    """
    if pl.UInt32 in types.values() and _has_signs_or_leading_zeros(np.frombuffer(block.data, np.uint8)):
        types = {place: dtype for place, dtype in types.items() if dtype != pl.UInt32}
    cells = _split_regular(block, separator, width, needed, types)
    if cells is None and types:
        cells = _split_regular(block, separator, width, needed, {})
    if cells is None:
        cells = _split_any(block, separator, width)
    if "fields" not in cells:
        return cells
    fields = pl.col("fields")
    blank = pl.all_horizontal(pl.col(r"^\d+$").cast(pl.String).str.strip_chars().fill_null("") == "")
    too_many = pl.when(fields > width).then(pl.format(f"it has {{}} fields, where the table has {width}", fields))
    too_few = pl.when(fields < needed, ~blank).then(pl.format(f"it ends after field {{}} of {width}", fields))
    return cells.with_columns(fault=pl.coalesce("fault", too_many, too_few))


def _find_separator(lines: list[str]) -> str:
    """The one that splits the most lines into one same number of fields, three or more if there is a choice."""

    def fit(separator: str) -> tuple[float, bool]:
        widths = Counter(len(record.cells) for record in _records(lines, 1, separator) if len(record.cells) > 1)
        width, count = (widths.most_common(1) or [(0, 0)])[0]
        return (count / 2, False) if separator == " " else (count, width > 2)  # any text has spaces

    return max((*_SEPARATORS, " "), key=fit)


@kernel
def _has_signs_or_leading_zeros(data: NDArray[np.uint8]) -> bool:
    """Whether any number is spelled like +7, -0 or 007. Free of branches, so that it compiles to vector code."""
    zero, nine, plus, minus, point = ord("0"), ord("9"), ord("+"), ord("-"), ord(".")
    found = len(data) > 1 and (data[0] == plus or data[0] == minus or (data[0] == zero and zero <= data[1] <= nine))
    for at in range(len(data) - 2):
        before, this, after = data[at], data[at + 1], data[at + 2]
        starts = ((before < zero) | (before > nine)) & (before != point)
        found |= (this == plus) | (this == minus) | (starts & (this == zero) & (after >= zero) & (after <= nine))
    return bool(found)


def _split_regular(block: Block, separator: str, width: int, needed: int, types: Types) -> pl.DataFrame | None:
    """None unless each line is one row, of at most `width` fields, that the csv module would split in the same way."""
    if (b'"' in block.data and b' "' in block.data) or (separator == " " and b"  " in block.data):
        return None
    # Polars takes one character for a separator, so it sees an empty field inside each "::".
    schema: dict[str, pl.DataType] = {}
    for place in range(width):
        schema |= {f"gap {place}": pl.Boolean()} if place and separator == "::" else {}
        schema[str(place)] = types.get(place, pl.String())
    try:
        cells = pl.read_csv(
            block.data,
            has_header=False,
            separator=separator[0],
            quote_char=None if separator == "::" else '"',
            schema=schema,
            missing_columns="insert",
        )
    except (pl.exceptions.PolarsError, OSError):  # OSError: Polars took the first two letters for a zlib header
        return None
    gaps = [name for name in schema if not name.isdecimal()]
    if len(cells) != block.line_count or any(cells[gap].null_count() < len(cells) for gap in gaps):
        return None
    cells = cells.drop(gaps).with_row_index("line", block.first_line).with_columns(NO_FAULT)
    if not cells[str(needed - 1)].has_nulls():
        return cells
    # Polars does not tell an empty cell from a missing one, so the fields are counted.
    separators = pl.read_lines(block.data)["line"].str.count_matches(separator, literal=True)
    return cells.with_columns(fields=(separators + 1).clip(0, width))


def _split_any(block: Block, separator: str, width: int) -> pl.DataFrame:
    rows = []
    for line, cells, fault in _records(block.lines(), block.first_line, separator):
        fields = len(cells) if "".join(cells[width:]).strip() else min(len(cells), width)
        rows.append([line, fault, fields, *cells[:width], *[None] * (width - fields)])
    places = {str(place): pl.String for place in range(width)}
    frame = pl.DataFrame(rows, {"line": pl.UInt32, "fault": pl.String, "fields": pl.UInt32, **places}, orient="row")
    return frame.with_columns(pl.col(list(places)).replace("", None))


def _records(lines: list[str], first_line: int, separator: str) -> Iterator[_Record]:
    csv.field_size_limit(MAX_LINE_LENGTH)
    at = 0
    while at < len(lines):
        line, taken, fault = lines[at], 1, None
        if '"' not in line or separator == "::":
            cells = line.split(None if separator == " " else separator)
        else:
            following = (lines[later] + "\n" for later in range(at, len(lines)))
            reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                cells, taken = next(reader), reader.line_num
            except csv.Error:
                # Text after a closing quote is harmless. An open quote must not swallow the rows below it.
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                fault = "a quote opens and does not close" if line.count('"') % 2 else None
        if line:
            yield _Record(first_line + at, cells, fault)
        at += taken
