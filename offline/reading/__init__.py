"""Ratings and catalogs, as people have them, to a Dataset.

`layouts` picks the files, `formats` and `databases` give tables, `headers` finds their columns, and `ratings` and
`catalog` read the cells.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import polars as pl

from offline.dataset.assembly import group
from offline.dataset.summary import Line
from offline.reading.attributes import ATTRIBUTE, movies_of
from offline.reading.catalog import REMEDY, read_catalog, wanted_catalog, with_links
from offline.reading.databases import query_table
from offline.reading.formats import find_tables
from offline.reading.headers import Wanted
from offline.reading.ids import are_titles
from offline.reading.layouts import find_layout, given_catalog, links_beside
from offline.reading.names import CATALOG_NAMES
from offline.reading.options import DataOptions
from offline.reading.ratings import RatingsReader
from offline.reading.releases import with_episodes, with_release_dates
from offline.reading.sources import Source
from offline.reading.table import Table
from offline.reading.values import BadRows, shorten
from offline.sample import simulate
from reelkin.base.errors import InputError
from reelkin.catalog.movie import RELEASE_DATE
from reelkin.data.dataset import Dataset


class Reading(NamedTuple):
    data: Dataset
    source: str  # a name for people, with no password and without the folders above a file
    simulated: bool
    summary: list[Line]  # how it was read; `describe_data` says what it holds


def read_data(options: DataOptions) -> Reading:
    if options.is_sample:
        rows, films = simulate()
        movies, _ = movies_of(films.rename(lambda name: name if name in CATALOG_NAMES else ATTRIBUTE + name))
        about = "the built-in sample: real films, simulated viewers and ratings"
        data = group(rows, movies).assemble(movies, filter_only=options.filter_only or ())
        return Reading(data, "built-in sample", True, [("Data", about)])

    def tables_of(files: list[Source], wanted: Wanted) -> Iterable[Table]:
        return (table for file in files for table in find_tables(file, wanted, options.encoding))

    bad_rows = BadRows(options.skip_bad_rows)
    ratings, wanted = RatingsReader(options, bad_rows), wanted_catalog(options.catalog_columns)
    path = _path_of(options)
    movies_path = Path(options.movies).expanduser() if options.movies and not options.movies_query else None
    query = None if options.dataset else options.ratings_query
    parts, titles, found = ([], [], []) if query else find_layout(path, movies_path)
    titles = given_catalog(movies_path) if movies_path else [] if options.movies_query else titles
    links = links_beside(titles[0]) if titles else []

    # The catalog is small, so a fault in it is reported before the long wait.
    catalog = list(map(_whole, tables_of(titles, wanted)))
    if options.movies_query:
        catalog = [_whole(query_table(str(options.movies or options.ratings), options.movies_query, "movies"))]
    asked = query_table(str(options.ratings), query, "ratings") if query else None
    name = asked.name if asked else _names(parts)
    rows = ratings.read(name, [asked] if asked else tables_of(parts, ratings.wanted))
    summary, movies = [("Data", name), *(("Columns", remark) for remark in ratings.remarks)], []

    rated = rows["movie"].unique().cast(pl.String)
    if titles or catalog:
        catalog_name = _names(titles) or catalog[0].name
        wanted = wanted_catalog(options.catalog_columns, next(iter(ratings.columns.values())).name("movie"))
        cells, columns = read_catalog(catalog, wanted, rated, bad_rows)
        _check_ids(catalog_name, cells["movie"].cast(pl.String), rated, columns, options)
        for table in tables_of(links, wanted):
            cells = with_links(cells, _whole(table))
        cells, undated = with_release_dates(with_episodes(cells), options.date_order)
        movies, dropped = movies_of(cells, from_database=bool(options.movies_query))
        dropped |= {RELEASE_DATE: undated} if undated else {}
        count = cells["movie"].n_unique()
        replaced = f"; {len(movies) - count:,} replaced by a later row with the same id" * (len(movies) > count)
        summary += [("Catalog", f"{count:,} movies in {catalog_name}{replaced}"), ("Catalog columns", columns)]
        summary += [("Bad cells", f"{dropped[column]:,} in {shorten(column)}, left empty") for column in dropped]
    show = not movies or options.uncatalogued == "show"
    if not movies and are_titles(rated):
        movies, _ = movies_of(pl.DataFrame({"movie": rated, "title": rated}))

    grouped, row_count = group(rows, movies, ratings.scale), len(rows)
    del rows
    data = grouped.assemble(movies, show_uncatalogued=show, filter_only=options.filter_only or ())
    read, repeats = {source.path for source in (*parts, *titles, *links)}, max(row_count - len(data.log.movies), 0)
    summary += [
        ("Not read", _names([source for source in found if source.path not in read])),
        ("Repeated pairs", f"{repeats:,}; the newest event of each sort holds" if repeats else "0"),
        ("Skipped rows", bad_rows.first and f"{bad_rows.count:,}; the first is {bad_rows.first}"),
    ]
    data = data.undated() if ratings.only_ordered else data
    source = options.dataset or (name if asked else path.resolve().name)
    return Reading(data, source, False, [line for line in summary if line[1]])


def _path_of(options: DataOptions) -> Path:
    if not options.dataset:
        return Path(str(options.ratings)).expanduser()
    from offline.reading.download import fetch_dataset  # its HTTP libraries would slow the start of every build

    return fetch_dataset(options.dataset)


def _check_ids(name: str, listed: pl.Series, rated: pl.Series, columns: str, options: DataOptions) -> None:
    if listed.is_empty():
        raise InputError(f"{name} has no rows of movies")
    missing = rated.filter(~rated.is_in(listed.implode())).sort()
    if 2 * len(missing) > len(rated) and not options.uncatalogued:
        raise InputError(
            f"{name} lacks {len(missing):,} of the {len(rated):,} rated movies, so the ids probably differ: it has "
            f"such as {shorten(listed[0])} ({columns}), and the ratings such as {shorten(missing[0])}. If a column is "
            f"wrong, give --movie-column, or {REMEDY}. If the ids are right, give --uncatalogued hide or show"
        )


def _whole(table: Table) -> Table:
    table.first = pl.concat([table.first, *table.batches], how="vertical_relaxed")
    return table


def _names(files: list[Source]) -> str:
    return ", ".join(file.path.name for file in files[:4]) + (f" and {len(files) - 4:,} more" if files[4:] else "")
