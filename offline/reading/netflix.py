"""The two layouts of the Netflix Prize, neither of which is a plain table."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from offline.reading.delimited import split_block
from offline.reading.table import NO_FAULT, Columns, Row, Table, pick
from offline.reading.text import Block

RATINGS_START = re.compile(rb"\s*\d+: *\n")
TITLES_START = re.compile(rb"\s*\d+,(\d{4}|NULL),.*\n")


def ratings_table(name: str, blocks: Iterable[Block], row_estimate: int) -> Table:
    """A line `movie:` stands above that movie's lines of `user,rating,date`."""

    def batches(columns: Columns) -> Iterator[pl.DataFrame]:
        movie = None
        for block in blocks:
            cells = split_block(block, ",", width=3, needed=3, types={})
            first = pl.col("0").str.strip_chars_end()
            markers = pl.when(pl.col("1").is_null(), first.str.ends_with(":")).then(first.str.strip_suffix(":"))
            cells = cells.with_columns(marker=markers)
            movies = cells["marker"].forward_fill().fill_null(pl.Series([movie], dtype=pl.String))
            movie = movies[-1]
            filled = pl.any_horizontal(pl.col("0", "1", "2").str.strip_chars() != "")
            yield pick(cells.with_columns(movies.alias("3")).filter(filled, pl.col("marker").is_null()), columns)

    return Table(name, [Row(0, ["user", "rating", "date", "movie"])], batches, row_estimate, has_header=True)


def titles_table(name: str, blocks: Iterable[Block], row_estimate: int) -> Table:
    """Lines of `movie,year,title`, where a title's commas are not quoted."""

    def batches(columns: Columns) -> Iterator[pl.DataFrame]:
        for block in blocks:
            fields = pl.Series(block.lines(), dtype=pl.String).str.splitn(",", 3).struct.rename_fields(["0", "1", "2"])
            # A spreadsheet that saved the file again has quoted such titles, or padded the other rows with commas.
            title = pl.col("2").str.strip_chars_end(",")
            unquoted = title.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
            cells = fields.struct.unnest().with_columns(pl.coalesce(unquoted, title), NO_FAULT)
            yield pick(cells.with_row_index("line", block.first_line), columns)

    return Table(name, [Row(0, ["movie", "year", "title"])], batches, row_estimate, has_header=True)
