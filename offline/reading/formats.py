"""A file's tables. The format is told from the content, so a wrong or missing extension does no harm."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import fastexcel
import polars as pl

from offline.compute.memory import require_memory
from offline.reading import delimited, objects
from offline.reading.headers import Wanted, named_header
from offline.reading.sources import ZIP, Source, read_blocks, unpacking
from offline.reading.table import Table, numbered
from reelkin.base.errors import InputError

_PARQUET, _OLD_EXCEL = b"PAR1", b"\xd0\xcf\x11\xe0"
_PARQUET_BATCH_ROWS = 500_000
_ERROR_CELL = re.compile(rb' t="e"(?=[^<>]*>)')


def find_tables(source: Source, wanted: Wanted, encoding: str | None) -> Iterator[Table]:
    """None for an empty file. Of a workbook, the sheets that have the wanted header, or else the first."""
    with source.open() as stream:
        signature = stream.read(4)
    if signature == _PARQUET:
        yield _parquet_table(source)
    elif signature in {ZIP, _OLD_EXCEL}:
        sheets = [sheet for sheet in _sheets(source) if sheet.head]
        yield from [sheet for sheet in sheets if named_header(sheet, wanted) is not None] or sheets[:1]
    else:
        yield from (table for table in _text_tables(source, encoding) if table.head)


def _text_tables(source: Source, encoding: str | None) -> Iterator[Table]:
    rest = (block for block in read_blocks(source, encoding) if not block.data.isspace())
    if (first := next(rest, None)) is None:
        return
    name, blocks = str(source.path), chain([first], rest)
    row_estimate = source.size * first.line_count // len(first.data)
    if re.match(rb".*\0", first.data):
        raise InputError(f"{name} is not text, Parquet or a workbook: name its --encoding, or for SQLite give a query")
    if objects.LINES_START.match(first.data):
        yield from (objects.lines_table(name, block, row_estimate) for block in blocks)
    elif objects.DOCUMENT_START.match(first.data):
        require_memory(15 * source.size, f"Reading {name}", "save it as JSON Lines, with one object on each line")
        yield objects.document_table(name, b"".join(block.data for block in blocks))
    elif re.match(rb"\s*\d+: *\n", first.data):
        yield Table(name, delimited.netflix_ratings(blocks), ["movie", "user", "rating", "date"], row_estimate)
    elif source.path.name.lower().startswith("movie_titles") and re.match(rb"\s*\d+,(\d{4}|NULL),", first.data):
        yield Table(name, map(delimited.netflix_titles, blocks), ["movie", "year", "title"])
    else:
        yield delimited.delimited_table(name, first, blocks, row_estimate)


def _parquet_table(source: Source) -> Table:
    """Folders such as date=2024-01-31 give columns too, as Spark and Hive mean them."""

    def batches() -> Iterator[pl.DataFrame]:
        with _reading(source, "Parquet"):
            for start in range(0, count or 1, _PARQUET_BATCH_ROWS):
                yield numbered(scan.slice(start, _PARQUET_BATCH_ROWS).collect(), start + 1)

    with _reading(source, "Parquet"), source.file.open("rb") as file:
        on_disk = file.read(4) == _PARQUET
        scan = pl.scan_parquet(source.file if on_disk else _unpacked(source), glob=False, hive_partitioning=on_disk)
        names, count = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    return Table(str(source.path), batches(), names, count, unit="row")


def _sheets(source: Source) -> Iterator[Table]:
    with _reading(source, "a workbook"):
        content = _unpacked(source)
        workbook = fastexcel.read_excel(_checked_workbook(source, content) if content.startswith(ZIP) else content)
        for name in workbook.sheet_names:
            if len(cells := workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()):
                yield Table(f"{source.path}, sheet {name!r}", iter([numbered(cells)]), unit="row")


def _checked_workbook(source: Source, content: bytes) -> bytes:
    """Within the limits, and with cells such as #N/A marked as text: fastexcel would take them for empty."""
    marked = io.BytesIO()
    with unpacking(source.path), zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(marked, "w") as copy:
        source.check_size(size := sum(member.file_size for member in archive.infolist()))
        require_memory(5 * size, f"Reading {source.path}", "save it as CSV")
        for name in dict.fromkeys(archive.namelist()):
            part = archive.read(name)
            copy.writestr(name, _ERROR_CELL.sub(b' t="str"', part) if "worksheets/" in name else part)
    return marked.getvalue()


def _unpacked(source: Source) -> bytes:
    """For a format that is read out of order."""
    with source.open() as stream, io.BytesIO() as content:
        while content.write(stream.read(1 << 24)):
            source.check_size(content.tell())
        return content.getvalue()


@contextmanager
def _reading(source: Source, form: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, fastexcel.FastExcelError, OSError) as error:
        raise InputError(f"{source.path} can't be read as {form}: {str(error).splitlines()[0]}") from None
