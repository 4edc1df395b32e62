"""The two layouts of the Netflix Prize, neither of which is a plain table."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from offline.reading.delimited import split
from offline.reading.table import numbered
from offline.reading.text import Block

RATINGS_START, RATING_COLUMNS = re.compile(rb"\s*\d+: *\n"), ["movie", "user", "rating", "date"]
TITLES_START, TITLE_COLUMNS = re.compile(rb"\s*\d+,(\d{4}|NULL),.*\n"), ["movie", "year", "title"]


def rating_batches(blocks: Iterable[Block]) -> Iterator[pl.DataFrame]:
    """A line `movie:` stands above that movie's lines of `user,rating,date`."""
    movie = None
    for block in blocks:
        cells = split(block, ",", 3)
        markers = cells["0"].zip_with(cells["1"].is_null(), cells["3"]).str.extract(r"^\s*(\d+):\s*$")
        movies = markers.forward_fill().fill_null(pl.Series([movie], dtype=pl.String))
        movie = movies[-1]
        rows = cells.select("line", movies, **{str(place + 1): str(place) for place in range(4)})
        blank = cells.select(pl.all_horizontal(pl.col("0", "1", "2").fill_null("").str.strip_chars() == ""))
        yield rows.with_columns(fields=cells["fields"] + 1).filter(markers.is_null() & ~blank.to_series())


def title_batches(blocks: Iterable[Block]) -> Iterator[pl.DataFrame]:
    """Lines of `movie,year,title`, where a title's commas are not quoted."""
    for block in blocks:
        fields = pl.Series(block.lines(), dtype=pl.String).str.splitn(",", 3).struct.unnest()
        # A spreadsheet that saved the file again has quoted such titles, or padded the other rows with commas.
        title = pl.col("2").str.strip_chars_end(",")
        unquoted = title.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
        yield numbered(fields, block.first_line).with_columns(pl.coalesce(unquoted, title))
