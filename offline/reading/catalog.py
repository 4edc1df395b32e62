"""Catalog files to titles, years and genres."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import polars as pl

from offline.reading.attributes import parse_attribute
from offline.reading.formats import find_tables
from offline.reading.headers import CATALOG_NAMES, IGNORED, Wanted, describe, find_columns
from offline.reading.ids import Ids, id_fault, without_point_zero
from offline.reading.options import DataOptions
from offline.reading.sources import Source
from offline.reading.table import Columns, Table
from offline.reading.values import BadRows, as_text
from reelkin.base.errors import InputError
from reelkin.catalog.movie import Movie

_REMEDY = "give their order with --catalog-columns, such as movie,title,year,genres"
_NO_VALUE = ["", "NULL", "null", "NA", "N/A", "n/a", "NaN", "nan", "None", r"\N"]
_NO_GENRE = {*_NO_VALUE, "(no genres listed)", "unknown"}
_YEAR = r"(?:^|\D)(1[89]\d\d|2[01]\d\d)(?:$|\D)"
_TITLE_AND_YEAR = re.compile(r"(.*\S)\s*\((1[89]\d\d|2[01]\d\d)\)", re.DOTALL)

# MovieLens 100K's u.item ends in a column of 0 or 1 for each of these.
_FLAGGED_GENRES = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"),
)
_FLAGGED_ORDER = ["movie", "title", IGNORED, IGNORED, IGNORED, *_FLAGGED_GENRES]


def read_catalog(parts: list[Source], options: DataOptions, bad_rows: BadRows) -> tuple[list[Movie], list[str]]:
    """The movies in file order, and each distinct way in which the columns were understood."""
    wanted = Wanted(CATALOG_NAMES, _REMEDY, options.catalog_columns)
    movies: list[Movie] = []
    described: dict[str, None] = {}
    for table in (table for part in parts for table in find_tables(part, wanted, options.encoding)):
        columns = find_columns(table, wanted, _usual_order(table))
        flagged = "Western" in columns.places
        described["MovieLens 100K's, with a flag for each genre" if flagged else describe(columns)] = None
        for place, name in enumerate(columns.header.cells if columns.header else []):
            if name and name not in {*CATALOG_NAMES, "line", "fault"} and place not in columns.places.values():
                columns.places[name] = place
        movies += _movies(table, columns, bad_rows)
    if not movies:
        raise InputError(f"{parts[0]} has no rows of titles" if described else f"{parts[0]} is empty")
    if (whole := without_point_zero(pl.Series([movie.id for movie in movies]))) is not None:
        movies = [movie._replace(id=movie_id) for movie, movie_id in zip(movies, whole, strict=True)]
        described["movie ids such as 10.0 read as 10"] = None
    return movies, list(described)


def _usual_order(table: Table) -> list[str]:
    """MovieLens has id, title and genres. A column of nothing but years may stand before or after the title."""
    rows = [row.cells for row in table.head]
    if all(len(cells) == len(_FLAGGED_ORDER) and {*cells[-len(_FLAGGED_GENRES) :]} <= {"0", "1"} for cells in rows):
        return _FLAGGED_ORDER
    order = ["movie", "title", "genres"]
    for place in (2, 1, 3):
        cells = [row[place] for row in rows if place < len(row) and row[place] not in _NO_VALUE]
        if cells and all(re.fullmatch(r"\d{4}", cell) for cell in cells):
            return [*order[:place], "year", *order[place:]]
    return order


def _movies(table: Table, columns: Columns, bad_rows: BadRows) -> Iterator[Movie]:
    faults = {"movie": id_fault, "year": lambda _text: "is not a year from 1800 to 2199"}
    for batch in [pl.concat(table.batches(columns), how="diagonal_relaxed")]:
        cells = batch.select("line", "fault", *(as_text(batch[role]).str.strip_chars() for role in columns.places))
        cells = cells.with_columns(pl.lit(None, pl.String).alias(role) for role in CATALOG_NAMES if role not in cells)
        cells = cells.with_columns(pl.col("year").replace([*_NO_VALUE, "0"], None))
        if flags := [pl.when(pl.col(genre) == "1").then(pl.lit(genre)) for genre in _FLAGGED_GENRES if genre in cells]:
            cells = cells.with_columns(genres=pl.concat_str(flags, separator="|", ignore_nulls=True))
        ids = Ids().parse(cells["movie"])
        parsed = cells.select(ids, "title", pl.col("year").str.extract(_YEAR).cast(pl.Int32), "genres")
        others = [cells[name] for name in columns.places if columns.header and name not in CATALOG_NAMES]
        yield from movies_of(bad_rows.drop(table, cells, parsed.with_columns(others), faults))


def movies_of(cells: pl.DataFrame) -> Iterator[Movie]:
    further = {name: parse_attribute(name, cells[name])[0] for name in cells.columns if name not in CATALOG_NAMES}
    for row, (movie_id, title, year, genres) in enumerate(cells.select(*CATALOG_NAMES).iter_rows()):
        attributes = {name: values[row] for name, values in further.items() if values[row] is not None}
        yield Movie(movie_id, *_title_and_year(title or "", year and int(year)), _genres(genres or ""), False, attributes)


def _title_and_year(title: str, year: int | None) -> tuple[str | None, int | None]:
    title = unicodedata.normalize("NFC", title)
    if (match := _TITLE_AND_YEAR.fullmatch(title)) and year in (None, int(match[2])):
        return match[1], int(match[2])
    return title or None, year


@lru_cache(maxsize=4096)
def _genres(text: str) -> tuple[str, ...]:
    """From `Action|Comedy`, `Action, Comedy`, a list in brackets, or TMDB's list of objects with a name."""
    names = re.findall(r"""["']name["']: ?["'](.{1,100}?)["'][,}]""", text) or re.split(r"[|,;]", text)
    stripped = (unicodedata.normalize("NFC", name).strip("[]{}\"' \t\n") for name in names)
    return tuple(dict.fromkeys(name for name in stripped if name not in _NO_GENRE))
