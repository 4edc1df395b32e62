"""Ratings and catalogs, as people have them, to a Dataset.

`layouts` picks the files, `formats` and `database` give tables, `headers` finds their columns, `ratings` and `catalog`
read the cells, and `assembly` makes the histories.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import xxhash

from offline.reading.assembly import assemble
from offline.reading.catalog import REMEDY, CatalogReader, attribute_column, movies_of, wanted_catalog, with_links
from offline.reading.database import database_at, query_table
from offline.reading.download import fetch_dataset
from offline.reading.formats import find_tables
from offline.reading.headers import Wanted
from offline.reading.layouts import Layout, find_layout, given_catalog, links_beside
from offline.reading.options import DataOptions
from offline.reading.ratings import RatingRows, RatingsReader, wanted_ratings
from offline.reading.sources import Source
from offline.reading.summary import Line, name_files
from offline.reading.table import Table
from offline.reading.values import BadRows, shorten
from offline.sample import simulate
from reelkin.base.errors import InputError
from reelkin.base.settings import describe_url
from reelkin.catalog.movie import Movie
from reelkin.data.dataset import Dataset


@dataclass(frozen=True)
class Reading:
    data: Dataset
    source: str  # a name for people, with no password and without the folders above it
    simulated: bool
    summary: list[Line]  # how it was read; `describe_data` says what it holds

    @property
    def fingerprint(self) -> str:
        """Of the data itself, so it is the same wherever that was read from."""
        data, digest = self.data, xxhash.xxh3_128()
        for part in (*vars(data.users).values(), *vars(data.movies).values(), *vars(data.ratings).values()):
            digest.update(np.ascontiguousarray(0 if part is None else part).data)
        digest.update(repr((data.scale, data.catalog.show_uncatalogued, list(data.catalog))).encode())
        return digest.hexdigest()


class _Input(NamedTuple):
    name: str
    tables: Iterable[Table]


def read_data(options: DataOptions) -> Reading:
    if options.is_sample:
        ratings, films = simulate()
        data = assemble(ratings, movies_of(films.rename(attribute_column))[0])
        about = "the built-in sample: real films, simulated viewers and ratings"
        return Reading(data, "built-in sample", True, [("Data", about)])
    source, layout = _locate(options)
    wanted, bad_rows = wanted_catalog(options), BadRows(options.skip_bad_rows)
    titles = _input("movies", options.movies or options.ratings, options.movies_query, layout.catalog, wanted, options)
    catalog = CatalogReader(titles.tables, wanted)
    query = None if layout.ratings else options.ratings_query
    given = _input("ratings", options.ratings, query, layout.ratings, wanted_ratings(options), options)
    rows = RatingsReader(options, bad_rows, catalog.likely_ids).read(given.name, given.tables)
    summary = [("Data", given.name), *(("Columns", remark) for remark in rows.remarks)]

    movies: list[Movie] = []
    if titles.name:
        movies, lines = _read_movies(titles.name, catalog, links_beside(layout.catalog), rows, options, bad_rows)
        summary += lines
    show_uncatalogued = not movies or options.uncatalogued == "show"
    data = assemble(rows.table, movies, show_uncatalogued=show_uncatalogued, scale=rows.scale)
    repeats = len(rows.table) - len(data.ratings)
    remarks = {
        "Not read": name_files(layout.unread),
        "Repeated pairs": f"{repeats:,}; the newest opinion of each is kept, or else its watch" if repeats else "0",
        "Skipped rows": bad_rows.summary(),
    }
    data = replace(data, ratings=data.ratings.undated()) if rows.only_ordered else data
    return Reading(data, source, False, summary + [(label, text) for label, text in remarks.items() if text])


def _locate(options: DataOptions) -> tuple[str, Layout]:
    """The source's name, and the files to read."""
    movies = Path(options.movies).expanduser() if options.movies and not options.movies_query else None
    if options.ratings and options.ratings_query and not options.dataset:
        url = database_at(options.ratings, "--ratings")
        source = Path(url.database or "").name if url.get_backend_name() == "sqlite" else describe_url(url)
        return source, Layout([], given_catalog(movies) if movies else [], [])
    path = fetch_dataset(options.dataset) if options.dataset else Path(options.ratings or "").expanduser()
    layout = find_layout(path, movies)
    return options.dataset or path.resolve().name, replace(layout, catalog=[]) if options.movies_query else layout


def _input(
    what: str, location: str | None, query: str | None, files: list[Source], wanted: Wanted, options: DataOptions
) -> _Input:
    if query:
        table = query_table(database_at(str(location), f"--{what}"), query, what)
        return _Input(table.name, [table])
    return _Input(name_files(files), (table for file in files for table in find_tables(file, wanted, options.encoding)))


def _read_movies(
    name: str, catalog: CatalogReader, links: list[Source], rows: RatingRows, options: DataOptions, bad_rows: BadRows
) -> tuple[list[Movie], list[Line]]:
    rated = rows.table["movie"].unique().cast(pl.String)
    if (cells := catalog.cells(rated, rows.movie_column, bad_rows)).is_empty():
        raise InputError(f"{name} has no rows of movies")
    missing = rated.filter(~rated.is_in(cells["movie"].cast(pl.String).implode())).sort()
    if 2 * len(missing) > len(rated) and not options.uncatalogued:
        raise InputError(
            f"{name} lacks {len(missing):,} of the {len(rated):,} rated movies, so the ids probably differ: the ratings "
            f"have such as {shorten(missing[0])}, and it has such as {shorten(cells['movie'][0])} "
            f"({next(iter(catalog.remarks))}). If that is the wrong column, {REMEDY}. If the ids are right, "
            "--uncatalogued hide keeps those movies out of lists, and --uncatalogued show lists them"
        )
    for table in (table for file in links for table in find_tables(file, wanted_catalog(options), options.encoding)):
        cells = with_links(cells, table)
    movies, dropped = movies_of(cells)
    count = cells["movie"].n_unique()
    replaced = f"; {len(movies) - count:,} replaced by a later row with the same id" * (len(movies) > count)
    lines = [
        ("Catalog", f"{count:,} movies in {name}{replaced}"),
        *(("Catalog columns", text) for text in catalog.remarks),
    ]
    if dropped:
        cells_left = ", ".join(f"{count:,} in {shorten(column)}" for column, count in dropped.items())
        lines.append(("Bad cells", f"left empty in the catalog: {cells_left}"))
    return movies, lines
