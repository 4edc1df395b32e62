"""A file's tables. The format is told from the content, so a wrong or missing extension does no harm."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import fastexcel
import orjson
import polars as pl

from offline.compute.memory import require_memory
from offline.reading import netflix
from offline.reading.delimited import delimited_table
from offline.reading.headers import Wanted, find_header
from offline.reading.sources import Source, is_workbook, unpacking
from offline.reading.table import HEAD_ROWS, NO_FAULT, Columns, Row, Table, head_of, pick
from offline.reading.text import Block, read_blocks
from reelkin.base.errors import InputError

_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PARQUET_BATCH_ROWS = 1_000_000
_JSON_DOCUMENT = re.compile(rb"\s*(\[\s*\{|\{\s*\n)")
_JSON_LINES = re.compile(rb'(.*\n){0,2}?\s*\{\s*"')  # a stray first line is then reported as what it is
_ERROR_CELL = re.compile(rb' t="e"(?=[^<>]*>)')
_FORMATS = "delimited text, JSON Lines, Parquet or a workbook"


def find_tables(source: Source, wanted: Wanted, encoding: str | None) -> Iterator[Table]:
    """None for an empty file. Of a workbook, the sheets that have the wanted header, or else the first."""
    size, signature = source.size(), _signature(source)
    if signature == _PARQUET:
        yield _parquet_table(source)
    elif signature in {_ZIP, _OLD_EXCEL}:
        sheets = [sheet for sheet in _sheets(source) if sheet.head]
        yield from [sheet for sheet in sheets if find_header(sheet, wanted)] or sheets[:1]
    else:
        yield from (table for table in _text_tables(source, encoding, size) if table.head)


def _signature(source: Source) -> bytes:
    with source.open() as stream:
        return stream.read(4)


def _text_tables(source: Source, encoding: str | None, size: int) -> Iterator[Table]:
    rest = (block for block in read_blocks(source, encoding) if not block.data.isspace())
    if (first := next(rest, None)) is None:
        return
    name, blocks = str(source), chain([first], rest)
    row_estimate = size * first.line_count // len(first.data)
    if b"\0" in first.data.partition(b"\n")[0]:
        raise InputError(f"{source} is not {_FORMATS}; if it is text, name its --encoding")
    if _JSON_DOCUMENT.match(first.data):
        raise InputError(f"{source} is a JSON document: save it as JSON Lines, with one object on each line")
    if _JSON_LINES.match(first.data):
        # Keys may come and go, so each block names its own columns.
        yield from (_json_table(name, block, row_estimate) for block in blocks)
    elif netflix.RATINGS_START.match(first.data):
        yield netflix.ratings_table(name, blocks, row_estimate)
    elif source.name.lower().startswith("movie_titles") and netflix.TITLES_START.match(first.data):
        yield netflix.titles_table(name, blocks, row_estimate)
    else:
        yield delimited_table(name, first, blocks, row_estimate)


def _json_table(name: str, block: Block, row_estimate: int) -> Table:
    objects: dict[int, dict[str, Any]] = {}
    faults: dict[int, str] = {}
    for line, text in enumerate(block.lines(), block.first_line):
        if not text.strip():
            continue
        try:
            value = orjson.loads(text)
        except orjson.JSONDecodeError as error:
            value, faults[line] = {}, f"it is not JSON ({error.msg}, at character {error.colno})"
        if not isinstance(value, dict):
            value, faults[line] = {}, "it is not a JSON object"
        objects[line] = value
    keys = list(dict.fromkeys(chain.from_iterable(objects.values())))
    if not keys and faults:
        raise InputError(f"{name}, line {min(faults)}: {faults[min(faults)]}")

    def batches(columns: Columns) -> Iterator[pl.DataFrame]:
        cells = {role: [_as_text(row.get(keys[at])) for row in objects.values()] for role, at in columns.places.items()}
        cells["fault"] = [faults.get(line) for line in objects]
        yield pl.DataFrame(cells, dict.fromkeys(cells, pl.String)).with_columns(line=pl.Series(list(objects)))

    return Table(name, [Row(0, keys)], batches, row_estimate, has_header=True)


def _as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return orjson.dumps(value).decode()


def _parquet_table(source: Source) -> Table:
    def unreadable(error: BaseException) -> InputError:
        return InputError(f"{source} can't be read as Parquet: {str(error).splitlines()[0]}")

    try:
        scan = pl.scan_parquet(_path_or_bytes(source, _PARQUET), glob=False)
        names, row_count = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    except pl.exceptions.PolarsError as error:
        raise unreadable(error) from None

    def batches(columns: Columns) -> Iterator[pl.DataFrame]:
        wanted = scan.select(**{role: pl.nth(place) for role, place in columns.places.items()})
        rows = wanted.with_row_index("line", 1).filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
        try:
            yield from rows.with_columns(NO_FAULT).collect_batches(chunk_size=_PARQUET_BATCH_ROWS)
        except (pl.exceptions.PolarsError, OSError) as error:
            raise unreadable(error) from None

    return Table(str(source), [Row(0, names)], batches, row_count, unit="row", has_header=True)


def _sheets(source: Source) -> Iterator[Table]:
    content = _path_or_bytes(source, _signature(source))
    content = content.read_bytes() if isinstance(content, Path) else content
    try:
        workbook = fastexcel.read_excel(_checked_workbook(source, content) if content.startswith(_ZIP) else content)
        for sheet_name in workbook.sheet_names:
            cells = workbook.load_sheet(sheet_name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            yield _sheet_table(f"{source}, sheet {sheet_name!r}", cells)
    except fastexcel.FastExcelError as error:
        raise InputError(f"{source} can't be read as a workbook: {str(error).splitlines()[0]}") from None


def _checked_workbook(source: Source, content: bytes) -> bytes:
    """Within the limits, and with cells such as #N/A marked as text: fastexcel would take them for empty."""
    with unpacking(source), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not is_workbook(archive):
            raise InputError(f"{source} is a zip inside an archive: unpack the outer one first")
        unpacked = sum(member.file_size for member in archive.infolist())
        source.check_size(unpacked)
        require_memory(5 * unpacked, f"Reading {source}", "save it as CSV")
        with zipfile.ZipFile(marked := io.BytesIO(), "w") as copy:
            for name in dict.fromkeys(archive.namelist()):
                part = archive.read(name)
                copy.writestr(name, _ERROR_CELL.sub(b' t="str"', part) if "worksheets/" in name else part)
    return marked.getvalue()


def _sheet_table(name: str, cells: pl.DataFrame) -> Table:
    cells.columns = [str(place) for place in range(cells.width)]
    first_rows = cells.head(20 * HEAD_ROWS).fill_null("").rows()
    head = head_of([Row(line, list(row)) for line, row in enumerate(first_rows, 1)])

    def batches(columns: Columns) -> Iterator[pl.DataFrame]:
        yield pick(cells.with_row_index("line", 1).with_columns(NO_FAULT).slice(columns.header_line), columns)

    return Table(name, head, batches, len(cells), unit="row")


def _path_or_bytes(source: Source, signature: bytes) -> Path | bytes:
    """These formats are read out of order, so a packed file is unpacked into memory."""
    with source.path.open("rb") as file:
        if not source.member and file.read(len(signature)) == signature:
            return source.path.absolute()
    size = source.size()
    require_memory(size, f"Unpacking {source}", "unpack it first")
    pieces, unpacked = [], 0
    with source.open() as stream:
        while piece := stream.read(1 << 24):
            source.check_size(unpacked := unpacked + len(piece))
            pieces.append(piece)
    return b"".join(pieces)
