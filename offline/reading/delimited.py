"""Text with a separator. A block is rewritten as regular CSV if it is not that already, and Polars splits it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import polars as pl

from offline.compute.executor import ahead
from offline.reading.sources import Block
from offline.reading.table import HEAD_ROWS, MAX_COLUMNS, Table, numbered
from reelkin.base.errors import InputError

_SEPARATORS = ("::", "\t", ";", ",", "|", " ")  # of two that fit equally well, the first is taken
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"(?![^\s,;|])')
_HEAD_BYTES = 1_000_000
_UNIT_SEPARATOR = "\x1f"  # stands for ::, since Polars takes one character


def delimited_table(name: str, first: Block, blocks: Iterable[Block], row_estimate: int) -> Table:
    head = _QUOTED.sub("x", first.data[:_HEAD_BYTES].decode(errors="ignore")).split("\n")[:-1]
    lines = [line for line in head if line.strip()][:HEAD_ROWS]
    widths = {mark: [len(line.split(None if mark == " " else mark)) for line in lines] for mark in _SEPARATORS}

    def fit(separator: str) -> tuple[float, bool]:
        """How many lines it splits into one same number of fields, and whether that is three or more."""
        width, count = (Counter(width for width in widths[separator] if width > 1).most_common(1) or [(0, 0)])[0]
        return (count / 2, False) if separator == " " else (count, width > 2)  # any text has spaces

    separator = max(_SEPARATORS, key=fit)
    if (width := max(widths[separator], default=1)) > MAX_COLUMNS:
        raise InputError(f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
    batches = ahead(split(block, separator, width) for block in blocks)
    return Table(name, batches, None, row_estimate, decimal_comma=separator == ";")


def split(block: Block, separator: str, width: int) -> pl.DataFrame:
    """A batch of text with one column more than `width`, in which a row that is too long shows."""
    if separator == "::":
        data, mark, quote = block.data.replace(b"::", _UNIT_SEPARATOR.encode()), _UNIT_SEPARATOR, None
    else:
        data, mark, quote = _regular(block.data, separator), separator, '"'
    cells = read_cells(data, width + 1, mark, quote)
    first_lines, fields = np.arange(len(cells)), pl.lit(width)
    if len(cells) < block.line_count:  # a quoted field holds a line break
        breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
        first_lines += (breaks.cum_sum() - breaks).to_numpy()
    if cells[str(width - 1)].has_nulls() or cells[str(width)].count():
        # Polars does not tell an empty cell from a missing one, so each row's separators are counted.
        codes = np.frombuffer(data, np.uint8)
        starts = np.append(0, np.flatnonzero(codes == ord("\n")) + 1)[first_lines]
        fields = pl.lit(pl.Series(np.add.reduceat(codes == ord(mark), starts, dtype=np.int32) + 1))
    return cells.with_columns(fields=fields, line=pl.Series(first_lines + block.first_line, dtype=pl.UInt32))


def read_cells(data: bytes, width: int, separator: str = ",", quote: str | None = '"') -> pl.DataFrame:
    """Regular CSV as text. The blank line ahead of it keeps Polars from taking its start for a zlib header."""
    schema = {str(place): pl.String for place in range(width)}
    read = partial(pl.read_csv, has_header=False, missing_columns="insert", extra_columns="ignore")
    return read(b"\n" + data, separator=separator, quote_char=quote, schema=schema)[1:]


def _regular(data: bytes, separator: str) -> bytes:
    """A field is quoted only if quotes enclose all of it. Any other quote is part of its text, and gets escaped."""
    if separator != " " and b'"' not in data:
        return data
    text = pl.Series([data]).cast(pl.String)
    if separator == " ":
        text = text.str.replace_all(r"(?m)^ +| +$", "").str.replace_all(" {2,}", " ")
        data = text.item().encode()
    # Much tab-separated text has no quoting at all, so there a quote can't reach past a tab.
    quoted = '"(?:[^"\t]|"")*"' if separator == "\t" else '"(?:[^"]|"")*"'
    if text.str.contains(rf'\A(?:(?:{quoted}|[^"{separator}\n]*)[{separator}\n])*\z').item():
        return data
    inside, spaces = f"[^{separator}\n]", "" if separator == " " else " *+"
    with_quotes = f'(?<!{inside})(?:{spaces}({quoted}){spaces}(?!{inside})|[^"{separator}\n]*+"{inside}*+)'
    return re.sub(with_quotes.encode(), lambda field: field[1] or b'"%b"' % field[0].replace(b'"', b'""'), data)


def netflix_ratings(blocks: Iterable[Block]) -> Iterator[pl.DataFrame]:
    """In the Netflix Prize's files, a line `movie:` stands above that movie's lines of `user,rating,date`."""
    movie = None
    for block in blocks:
        cells = split(block, ",", 3)
        markers = cells["0"].zip_with(cells["1"].is_null(), cells["3"]).str.extract(r"^\s*(\d+):\s*$")
        movie = (movies := markers.forward_fill().fill_null(pl.Series([movie], dtype=pl.String)))[-1]
        rows = cells.select("line", pl.col("fields") + 1, movies, **{str(at + 1): str(at) for at in range(4)})
        yield rows.filter(markers.is_null(), pl.any_horizontal(pl.col("1", "2", "3").str.strip_chars() != ""))


def netflix_titles(block: Block) -> pl.DataFrame:
    """Lines of `movie,year,title`, where only a spreadsheet that saved them again quotes a title's commas."""
    fields = pl.Series(block.data.decode().split("\n")).str.strip_chars_end(",").str.splitn(",", 3).struct.unnest()
    unquoted = pl.col("2").str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
    return numbered(fields, block.first_line).with_columns(pl.coalesce(unquoted, "2"))
