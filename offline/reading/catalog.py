"""Catalog tables to movies with titles, years, genres and attributes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import polars as pl

from offline.reading.attributes import array, parse_attribute
from offline.reading.headers import Wanted, describe, find_columns, find_header
from offline.reading.ids import clean_ids, parse_ids
from offline.reading.names import CATALOG_NAMES, IGNORED, plain, untyped
from offline.reading.options import DataOptions
from offline.reading.table import Columns, Table
from offline.reading.values import NULL_WORDS, BadRows, as_text, is_empty, shorten
from reelkin.base.errors import InputError
from reelkin.catalog.movie import RESERVED_NAMES, Movie

REMEDY = "give the order of the catalog's columns with --catalog-columns, such as movie,-,title,year,genres"

_NO_CELLS = pl.DataFrame(schema={"movie": pl.String})
_ATTRIBUTE = "."  # leads an attribute's column, which so can have any name
_NO_GENRE = {*NULL_WORDS, "(no genres listed)", "unknown"}
_YEAR = r"(?:^|\D)(1[89]\d\d|2[01]\d\d)(?:$|\D)"
_TITLE_AND_YEAR = re.compile(r"(.*\S)\s*\((1[89]\d\d|2[01]\d\d)\)", re.DOTALL)

# MovieLens 100K's u.item ends in a column of 0 or 1 for each of these.
_FLAGGED_GENRES = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"),
)
_FLAGGED_ORDER = ["movie", "title", IGNORED, IGNORED, IGNORED, *_FLAGGED_GENRES]


def wanted_catalog(options: DataOptions) -> Wanted:
    return Wanted(CATALOG_NAMES, ("movie",), REMEDY, options.catalog_columns)


class CatalogReader:
    """Takes in the tables at once, and picks the column of ids later, when the rated movies are known."""

    def __init__(self, tables: Iterable[Table], wanted: Wanted) -> None:
        self._wanted = wanted
        self._tables = [(table.whole(), find_header(table, wanted)) for table in tables]
        keys: dict[str, list[pl.Series]] = defaultdict(list)
        for table, header in self._tables:
            names = dict(enumerate(header.cells if header else ["movie"]))
            for place in wanted.candidates("movie", names):
                cells = table.first.filter(pl.col("line") > (header.line if header else 0))[str(place)]
                keys[names[place]].append(as_text(cells))
        self._keys = {name: clean_ids(pl.concat(parts)).drop_nulls() for name, parts in keys.items()}
        self.likely_ids = pl.concat([pl.Series(dtype=pl.String), *self._keys.values()])
        self.remarks: dict[str, None] = {}

    def cells(self, rated: pl.Series, movie_column: str, bad_rows: BadRows) -> pl.DataFrame:
        """As `movies_of` takes them. The name of the ratings' movie column is the most likely one here too."""

        def fit(role: str, name: str, cells: pl.Series) -> float:
            if role != "movie":
                return 0.5 + (~is_empty(cells)).sum() / max(2 * len(cells), 1)
            # Small numbers meet some of any other small numbers, so only a near match says more than any match.
            found = rated.is_in(self._keys[name].implode()).sum() / len(rated) if name in self._keys else 0
            return (found if found >= 0.8 else 0.5 * bool(found)) * cells.n_unique() / max(len(cells), 1)

        names = CATALOG_NAMES["movie"]
        own = {"movie": names._replace(usual=f"{plain(movie_column)} {names.usual}")}
        wanted = replace(self._wanted, roles=CATALOG_NAMES | own)
        batches = []
        for table, header in self._tables:
            usual_order = [] if header or wanted.order else _usual_order(table)
            columns = _with_attributes(find_columns(table, header, wanted, usual_order, fit), len(wanted.order or ()))
            self.remarks["MovieLens 100K's" if usual_order is _FLAGGED_ORDER else _describe(columns)] = None
            batches += [_as_texts(bad_rows.drop_faulty(rows, REMEDY), columns) for rows in table.rows(columns)]
        return parse_ids(pl.concat(batches, how="diagonal") if batches else _NO_CELLS, "movie", bad_rows, REMEDY)


def _usual_order(table: Table) -> list[str]:
    """MovieLens has id, title and genres. A column of nothing but years may stand before or after the title."""
    rows = [row.cells for row in table.head]
    if all(len(cells) == len(_FLAGGED_ORDER) and {*cells[-len(_FLAGGED_GENRES) :]} <= {"0", "1"} for cells in rows):
        return _FLAGGED_ORDER
    order = ["movie", "title", "genres"]
    for place in (2, 1, 3):
        cells = [row[place] for row in rows if place < len(row) and row[place] not in NULL_WORDS]
        if cells and all(re.fullmatch(r"\d{4}", cell) for cell in cells):
            order.insert(place, "year")
            break
    titles = [cell for row in rows for cell in row[order.index("title") :][:1]]
    if 2 * sum(bool(re.fullmatch(r"(tt)?[\d.]+|[a-z]{2}", title)) for title in titles) > len(titles) > 1:
        raise InputError(f"{table.name} has no header, and its titles would be such as {shorten(titles[0])}: {REMEDY}")
    return order


def attribute_column(name: str) -> str:
    """What `movies_of` expects a column to be called."""
    return name if name in (*CATALOG_NAMES, *_FLAGGED_GENRES) else _ATTRIBUTE + name


def _with_attributes(columns: Columns, ordered: int) -> Columns:
    """Every named column that has no role, past those whose order was given."""
    places = {attribute_column(role): place for role, place in columns.places.items()}
    for place, name in columns.names.items():
        is_named = untyped(name) not in ("", *RESERVED_NAMES) and not name.startswith("Unnamed: ")  # pandas's index
        if is_named and place not in (*columns.places.values(), *range(ordered)):
            places.setdefault(_ATTRIBUTE + untyped(name), place)
    if plain(columns.name("movie")).endswith("title"):  # the ratings name their movies by title
        places.setdefault("title", places["movie"])
    return columns._replace(places=places)


def _describe(columns: Columns) -> str:
    places = {role: place for role, place in columns.places.items() if role in CATALOG_NAMES}
    names = {
        at: name * (at in places.values() or at not in columns.places.values()) for at, name in columns.names.items()
    }
    return describe(columns._replace(places=places, names=names))


def _as_texts(rows: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    cells = rows.select("where", "line", *(as_text(rows[role]) for role in columns.places))
    spaced = [role for role in columns.places if role != "title" and columns.name(role).endswith(":token_seq")]
    cells = cells.with_columns(cells[role].str.replace_all(" ", "|") for role in spaced)  # as RecBole writes a list
    if flags := [pl.when(pl.col(genre) == "1").then(pl.lit(genre)) for genre in _FLAGGED_GENRES if genre in cells]:
        cells = cells.with_columns(genres=pl.concat_str(flags, separator="|", ignore_nulls=True))
    return cells


def with_links(cells: pl.DataFrame, links: Table) -> pl.DataFrame:
    """Adds `imdb_id` and `tmdb_id` from MovieLens's links.csv, where the catalog has no such column."""
    if [plain(name) for name in links.head[0].cells] != ["movieid", "imdbid", "tmdbid"]:
        return cells
    movie, imdb_id, tmdb_id = (pl.col(place).str.strip_chars().str.strip_suffix(".0") for place in "012")
    ids = {".imdb_id": "tt" + imdb_id.str.extract(r"(\d+)").str.zfill(7), ".tmdb_id": tmdb_id}
    lacking = {name: values for name, values in ids.items() if plain(name) not in map(plain, cells.columns)}
    found = links.whole().first.select(movie=movie, **lacking).unique("movie")
    return cells.cast({"movie": pl.String}).join(found, on="movie", how="left", maintain_order="left")


def movies_of(cells: pl.DataFrame) -> tuple[list[Movie], dict[str, int]]:
    """From text columns for the roles and the attributes. Also, by column, how many cells could not be read."""
    cells = cells.with_columns(pl.lit(None, pl.String).alias(role) for role in CATALOG_NAMES if role not in cells)
    years = cells["year"].str.extract(_YEAR).cast(pl.Int32)
    dropped = {"year": int((years.is_null() & ~is_empty(cells["year"].replace("0", None))).sum())}
    values = {}
    for name in (name.removeprefix(_ATTRIBUTE) for name in cells.columns if name.startswith(_ATTRIBUTE)):
        values[name], dropped[name] = parse_attribute(name, cells[_ATTRIBUTE + name])
    titles = cells["title"].str.strip_chars().str.normalize("NFC").replace(r"\N", None)
    movies = []
    for row, (id_, title, year, genres) in enumerate(zip(cells["movie"], titles, years, cells["genres"], strict=True)):
        if (found := _TITLE_AND_YEAR.fullmatch(title or "")) and year in (None, int(found[2])):
            title, year = found[1], int(found[2])
        attributes = {name: column[row] for name, column in values.items() if column[row] not in (None, ())}
        movies.append(Movie(id_, title or None, year, _genres(genres or ""), attributes=attributes))
    return movies, {name: count for name, count in dropped.items() if count}


@lru_cache(maxsize=4096)
def _genres(text: str) -> tuple[str, ...]:
    """From `Action|Comedy`, `Action, Comedy`, an array, or TMDB's list of objects with a name."""
    names = array(text.strip()) or re.split(r"[|,;]", text)
    stripped = (unicodedata.normalize("NFC", name).strip("[]{}\"' \t\n") for name in names)
    return tuple(dict.fromkeys(name for name in stripped if name not in _NO_GENRE))
