"""Catalog tables to columns of text: an id, a title, a year and genres for each movie, and any attributes."""

import re

import polars as pl

from offline.reading.attributes import ATTRIBUTE
from offline.reading.headers import Fit, Wanted, counted_header, describe, find_columns, find_header, header_names
from offline.reading.ids import are_titles, clean_ids, parse_ids
from offline.reading.names import CATALOG_NAMES, IGNORED, RECBOLE_TYPE, RELEASE_NAMES, Names, plain
from offline.reading.table import Columns, Table
from offline.reading.values import NULL_WORDS, BadRows, as_text, is_empty, parse_flags, shorten
from reelkin.base.errors import InputError
from reelkin.catalog.movie import RELEASE_DATE, RESERVED_NAMES

REMEDY = "give the order of the catalog's columns with --catalog-columns, such as movie,-,title,year,genres"

# MovieLens 100K's u.item ends in a column of 0 or 1 for each of these.
_FLAGS = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"),
)


def wanted_catalog(order: tuple[str, ...] | None, movie_column: str = "") -> Wanted:
    """The name of the ratings' movie column is the most usual one for the catalog's."""
    usual, likely, _ = CATALOG_NAMES["movie"]
    return Wanted(CATALOG_NAMES | {"movie": Names(f"{plain(movie_column)} {usual}", likely)}, ("movie",), REMEDY, order)


def read_catalog(tables: list[Table], wanted: Wanted, rated: pl.Series, bad_rows: BadRows) -> tuple[pl.DataFrame, str]:
    """The cells as `movies_of` takes them, and how the columns were understood. Each table is whole in `first`."""

    def fit(role: str, name: str, cells: pl.Series) -> float:
        if role == "year" and plain(name) in RELEASE_NAMES.split():
            return 0.1  # where there is a column of years too, dates only fill its gaps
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
        names = header_names(table, line)
        order = [] if names or wanted.order else _usual_order(table, line)
        given = {} if wanted.order else _id_by_values(table, line or 0, names, wanted, fit)
        columns = find_columns(table, line, wanted._replace(given=given), order, fit)
        columns = _with_attributes(_with_titles(table, columns), len(wanted.order or ()))
        remarks[describe(columns, CATALOG_NAMES)] = None
        batches += [_as_texts(bad_rows.drop_faulty(rows, REMEDY), columns) for rows in table.rows(columns)]
    cells = parse_ids(pl.concat(batches, how="diagonal"), "movie", bad_rows, REMEDY)
    return _with_hidden(cells, bad_rows) if "hidden" in cells else cells, "; or ".join(remarks)


def _id_by_values(table: Table, line: int, names: list[str], wanted: Wanted, fit: Fit) -> dict[str, str]:
    """Where no column with an id's name holds the rated ids, the one that does, whatever it is called."""

    def counts_rows(at: int) -> bool:
        """As a rank does, which holds any small ids by chance."""
        numbers = as_text(table.first[str(at)]).cast(pl.Int64, strict=False).drop_nulls()
        return numbers.min() in (0, 1) and numbers.max() in (len(numbers) - 1, len(numbers))

    named = wanted.candidates("movie", names)
    is_understood = any(wanted.candidates(role, names) for role in wanted.roles)
    if not is_understood or any(fit("movie", names[at], table.sample(at, line)) for at in named):
        return {}
    others = (at for at, name in enumerate(names) if _is_named(name) and not (named and counts_rows(at)))
    return next(({"movie": names[at]} for at in others if fit("movie", names[at], table.sample(at, line)) > 0.5), {})


def _with_titles(table: Table, columns: Columns) -> Columns:
    """Ids serve as titles if their column has a title's name, or if they look like titles and there are no others."""
    ids = columns.places["movie"]
    alike = "title" not in columns.places and are_titles(as_text(table.sample(ids, columns.header_line)))
    serve = alike or plain(columns.name("movie")).endswith("title")
    return columns._replace(places=columns.places | {"title": ids}) if serve else columns


def _with_hidden(cells: pl.DataFrame, bad_rows: BadRows) -> pl.DataFrame:
    def cause(at: int) -> str:
        return f"hidden is {shorten(cells['hidden'][at])}, where true or false is expected"

    flags = parse_flags(cells["hidden"])
    return bad_rows.drop(cells.with_columns(flags), flags.is_null() & ~is_empty(cells["hidden"]), cause, REMEDY)


def _usual_order(table: Table, header_line: int | None) -> list[str]:
    """MovieLens has id, title and genres. A column of nothing but years may stand before or after the title."""
    rows = [row[len(counted_header(table) or ()) :] for line, row in table.head.items() if line != header_line]

    def all_are(pattern: str, place: int) -> bool:
        cells = [cell for row in rows for cell in row[place : place + 1] if cell not in NULL_WORDS]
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
    """Every named column that has no role, past those whose order was given. A release date is also the year."""
    places = {
        role if role in (*CATALOG_NAMES, *_FLAGS) else ATTRIBUTE + role: at for role, at in columns.places.items()
    }
    for at, name in enumerate(RECBOLE_TYPE.sub("", name) for name in columns.names):
        if _is_named(name) and name not in RESERVED_NAMES and at >= ordered and at not in columns.places.values():
            places.setdefault(ATTRIBUTE + name, at)
    if "year" in places and plain(columns.name("year")) in RELEASE_NAMES.split():
        places.setdefault(ATTRIBUTE + RELEASE_DATE, places["year"])
    return columns._replace(places=places)


def _is_named(name: str) -> bool:
    return bool(name) and not name.startswith("Unnamed: ")  # as pandas calls its index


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
