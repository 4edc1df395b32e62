"""A file's tables. The format is told from the content, so a wrong or missing extension does no harm."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import fastexcel
import polars as pl
import polars.selectors as cs

from offline.compute.memory import require_memory
from offline.reading import netflix
from offline.reading.delimited import delimited_table
from offline.reading.headers import Wanted, named_header
from offline.reading.objects import document_table, lines_table
from offline.reading.sources import Source, is_workbook, unpacking
from offline.reading.table import Table, numbered
from offline.reading.text import MAX_LINE_LENGTH, open_text, read_blocks
from reelkin.base.errors import InputError

_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PARQUET_BATCH_ROWS = 500_000
_JSON = re.compile(r"\s*(\[\s*)?\{\s*\"|\s*\[\s*\[")
_JSON_LINES = re.compile(r'(?!\s*\[)\s*+(.*\n){0,2}? *\{ *".*\} *\n\s*\S')  # a stray first line is then named as such
_ERROR_CELL = re.compile(rb' t="e"(?=[^<>]*>)')
_PARTITION = re.compile(r"(\w+)=(.+)")  # a folder in which Spark or Hive keeps the rows with one value of a column


def find_tables(source: Source, wanted: Wanted, encoding: str | None) -> Iterator[Table]:
    """None for an empty file. Of a workbook, the sheets that have the wanted header, or else the first."""
    size = source.size()
    with source.open() as stream:
        signature = stream.read(4)
    if signature == _PARQUET:
        tables: Iterable[Table] = [_parquet_table(source)]
    elif signature in {_ZIP, _OLD_EXCEL}:
        sheets = [sheet for sheet in _sheets(source, signature) if sheet.head]
        tables = [sheet for sheet in sheets if named_header(sheet, wanted)] or sheets[:1]
    else:
        tables = (table for table in _text_tables(source, encoding, size) if table.head)
    folders = filter(None, map(_PARTITION.fullmatch, Path(str(source)).parent.parts))
    partition = {part[1]: unquote(part[2]).replace("__HIVE_DEFAULT_PARTITION__", "") for part in folders}
    for table in tables:
        table.partition = partition
        yield table


def _text_tables(source: Source, encoding: str | None, size: int) -> Iterator[Table]:
    name = str(source)
    with open_text(source, encoding) as file:
        start = file.read(MAX_LINE_LENGTH).removeprefix("\ufeff")
        if "\0" in start.partition("\n")[0]:
            raise InputError(
                f"{source} is not delimited text, JSON, Parquet or a workbook: "
                "if it is text, name its --encoding, and if it is a SQLite database, give a query"
            )
        if _JSON.match(start) and not _JSON_LINES.match(start):
            require_memory(15 * size, f"Reading {source}", "save it as JSON Lines, with one object on each line")
            yield document_table(name, start + file.read(2 * size))
            return
    rest = (block for block in read_blocks(source, encoding) if not block.data.isspace())
    if (first := next(rest, None)) is None:
        return
    blocks, row_estimate = chain([first], rest), size * first.line_count // len(first.data)
    if _JSON_LINES.match(start):
        yield from (lines_table(name, block, row_estimate) for block in blocks)
    elif netflix.RATINGS_START.match(first.data):
        yield Table(name, netflix.rating_batches(blocks), netflix.RATING_COLUMNS, row_estimate)
    elif source.name.lower().startswith("movie_titles") and netflix.TITLES_START.match(first.data):
        yield Table(name, netflix.title_batches(blocks), netflix.TITLE_COLUMNS)
    else:
        yield delimited_table(name, first, blocks, row_estimate)


def _parquet_table(source: Source) -> Table:
    @contextmanager
    def reading() -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, OSError) as error:
            raise InputError(f"{source} can't be read as Parquet: {str(error).splitlines()[0]}") from None

    def batches() -> Iterator[pl.DataFrame]:
        with reading():
            for start in range(0, count or 1, _PARQUET_BATCH_ROWS):
                yield numbered(scan.slice(start, _PARQUET_BATCH_ROWS).collect(), start + 1)

    with reading():
        scan = pl.scan_parquet(_path_or_bytes(source, _PARQUET), glob=False).unnest(cs.struct(), separator=".")
        names, count = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    return Table(str(source), batches(), names, count, unit="row")


def _sheets(source: Source, signature: bytes) -> Iterator[Table]:
    content = _path_or_bytes(source, signature)
    content = content.read_bytes() if isinstance(content, Path) else content
    try:
        workbook = fastexcel.read_excel(_checked_workbook(source, content) if signature == _ZIP else content)
        for sheet in workbook.sheet_names:
            cells = workbook.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
            if not cells.is_empty():
                yield Table(f"{source}, sheet {sheet!r}", iter([numbered(cells)]), None, len(cells), unit="row")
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
