"""Catalog tables to columns of text: an id, a title, a year and genres for each movie, and any attributes."""

import re

import polars as pl

from offline.reading.attributes import ATTRIBUTE
from offline.reading.headers import Wanted, describe, find_columns, find_header
from offline.reading.ids import clean_ids, parse_ids
from offline.reading.names import CATALOG_NAMES, IGNORED, RECBOLE_TYPE, Names, plain
from offline.reading.table import Columns, Table
from offline.reading.values import NULL_WORDS, BadRows, as_text, is_empty, shorten
from reelkin.base.errors import InputError
from reelkin.catalog.movie import RESERVED_NAMES

REMEDY = "give the order of the catalog's columns with --catalog-columns, such as movie,-,title,year,genres"

# MovieLens 100K's u.item ends in a column of 0 or 1 for each of these.
_FLAGS = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"),
)


def wanted_catalog(order: tuple[str, ...] | None, movie_column: str = "") -> Wanted:
    """The name of the ratings' movie column is the most usual one for the catalog's."""
    usual, likely = CATALOG_NAMES["movie"]
    return Wanted(CATALOG_NAMES | {"movie": Names(f"{plain(movie_column)} {usual}", likely)}, ("movie",), REMEDY, order)


def read_catalog(tables: list[Table], wanted: Wanted, rated: pl.Series, bad_rows: BadRows) -> tuple[pl.DataFrame, str]:
    """The cells as `movies_of` takes them, and how the columns were understood. Each table is whole in `first`."""

    def fit(role: str, name: str, cells: pl.Series) -> float:
        if role != "movie":
            return 1 - int(is_empty(cells).sum()) / max(2 * len(cells), 1)
        ids = [as_text(table.first[str(names.index(name))]) for table, names in headers if name in names]
        found = int(rated.is_in(clean_ids(pl.concat(ids).replace(name, None)).implode()).sum()) / len(rated)
        # Small numbers meet some of any other small numbers, so only a near match says more than any match.
        return (found if found >= 0.8 else 0.5 * bool(found)) * cells.n_unique() / max(len(cells), 1)

    lines = [find_header(table, wanted) for table in tables]
    headers = [(table, table.head[line]) for table, line in zip(tables, lines, strict=True) if line is not None]
    batches, remarks = [pl.DataFrame(schema={"movie": pl.String})], dict[str, None]()
    for table, line in zip(tables, lines, strict=True):
        order = _usual_order(table) if line is None and not wanted.order else []
        columns = _with_attributes(find_columns(table, line, wanted, order, fit), len(wanted.order or ()))
        remarks[describe(columns, CATALOG_NAMES)] = None
        batches += [_as_texts(bad_rows.drop_faulty(rows, REMEDY), columns) for rows in table.rows(columns)]
    return parse_ids(pl.concat(batches, how="diagonal"), "movie", bad_rows, REMEDY), "; or ".join(remarks)


def _usual_order(table: Table) -> list[str]:
    """MovieLens has id, title and genres. A column of nothing but years may stand before or after the title."""

    def all_are(pattern: str, place: int) -> bool:
        cells = [cell for row in table.head.values() for cell in row[place : place + 1] if cell not in NULL_WORDS]
        return bool(cells) and all(re.fullmatch(pattern, cell) for cell in cells)

    order = ["movie", "title", "genres"]
    if all(all_are("0|1", place) for place in range(5, 5 + len(_FLAGS))):
        return ["movie", "title", IGNORED, IGNORED, IGNORED, *_FLAGS]
    if place := next((place for place in (2, 1, 3) if all_are(r"\d{4}", place)), None):
        order.insert(place, "year")
    if len(table.head) > 1 and all_are(r"(tt)?[\d.-]+|[a-z]{2}|True|False", order.index("title")):
        shown = shorten(", ".join(next(iter(table.head.values()))))
        raise InputError(f"{table.name} has no header, and no title where one is expected in {shown}: {REMEDY}")
    return order


def _with_attributes(columns: Columns, ordered: int) -> Columns:
    """Every named column that has no role, past those whose order was given."""
    places = {
        role if role in (*CATALOG_NAMES, *_FLAGS) else ATTRIBUTE + role: at for role, at in columns.places.items()
    }
    for at, name in enumerate(RECBOLE_TYPE.sub("", name) for name in columns.names):
        is_named = name not in ("", *RESERVED_NAMES) and not name.startswith("Unnamed: ")  # as pandas calls its index
        if is_named and at >= ordered and at not in columns.places.values():
            places.setdefault(ATTRIBUTE + name, at)
    if plain(columns.name("movie")).endswith("title"):  # the ratings name their movies by title
        places.setdefault("title", places["movie"])
    return columns._replace(places=places)


def _as_texts(rows: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    cells = rows.select("where", "line", *(as_text(rows[role]) for role in columns.places))
    spaced = [role for role in columns.places if role != "title" and columns.name(role).endswith(":token_seq")]
    cells = cells.with_columns(cells[role].str.replace_all(" ", "|") for role in spaced)  # as RecBole writes a list
    flags = [pl.when(pl.col(genre) == "1").then(pl.lit(genre)) for genre in _FLAGS if genre in cells]
    return cells.with_columns(genres=pl.concat_str(flags, separator="|", ignore_nulls=True)) if flags else cells


def with_links(cells: pl.DataFrame, links: Table) -> pl.DataFrame:
    """Adds `imdb_id` and `tmdb_id` from MovieLens's links.csv, where the catalog has no such column."""
    if list(map(plain, next(iter(links.head.values())))) != ["movieid", "imdbid", "tmdbid"]:
        return cells
    movie, imdb_id, tmdb_id = (pl.col(place).str.extract(r"(\d+)") for place in "012")
    ids = {f"{ATTRIBUTE}imdb_id": "tt" + imdb_id.str.zfill(7), f"{ATTRIBUTE}tmdb_id": tmdb_id}
    lacking = {name: values for name, values in ids.items() if plain(name) not in map(plain, cells.columns)}
    found = links.first.select(movie=movie, **lacking).unique("movie")
    return cells.cast({"movie": pl.String}).join(found, on="movie", how="left", maintain_order="left")
