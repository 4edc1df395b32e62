"""Ratings and catalogs, as people have them, to a Dataset.

`layouts` picks the files, `formats` turns each into tables, `headers` finds their columns, and `ratings` and `catalog`
read the cells.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash

from offline.reading.assembly import assemble
from offline.reading.catalog import movies_of, read_catalog
from offline.reading.download import fetch_dataset
from offline.reading.layouts import Layout, find_layout
from offline.reading.options import DataOptions
from offline.reading.ratings import read_ratings
from offline.reading.summary import name_files
from offline.reading.values import BadRows
from offline.sample import simulate
from reelkin.data.dataset import Dataset


@dataclass(frozen=True)
class Reading:
    data: Dataset
    source: str  # a name for people, without the folders above it
    simulated: bool
    summary: list[tuple[str, str]]  # what was understood, as labels and values

    @property
    def fingerprint(self) -> str:
        """Of the data itself, so it is the same wherever that was read from."""
        data, digest = self.data, xxhash.xxh3_128()
        for part in (*vars(data.users).values(), *vars(data.movies).values(), *vars(data.ratings).values()):
            digest.update(np.ascontiguousarray(0 if part is None else part).data)
        digest.update(repr((data.scale, list(data.catalog))).encode())
        return digest.hexdigest()


def read_data(options: DataOptions) -> Reading:
    if (path := _ratings_path(options)) is None:
        ratings, films = simulate()
        data = assemble(ratings, list(movies_of(films)))
        about = ("Data", "the built-in sample: real films, simulated viewers and ratings")
        return Reading(data, "built-in sample", True, [about])
    return _read_files(
        find_layout(path, Path(options.movies).expanduser() if options.movies else None),
        options,
        options.dataset or path.resolve().name,
    )


def input_files(options: DataOptions) -> list[Path]:
    """Every file that the reading depends on. A data set that is not in the cache yet is downloaded."""
    if (path := _ratings_path(options)) is None:
        return []
    layout = find_layout(path, Path(options.movies).expanduser() if options.movies else None)
    return list(dict.fromkeys(source.path for source in (*layout.ratings, *layout.catalog)))


def _ratings_path(options: DataOptions) -> Path | None:
    if options.dataset:
        return fetch_dataset(options.dataset)
    return Path(options.ratings).expanduser() if options.ratings else None


def _read_files(layout: Layout, options: DataOptions, source: str) -> Reading:
    bad_rows = BadRows(options.skip_bad_rows)
    # The catalog is small, so a fault in it is reported before the long wait.
    movies, catalog_columns = read_catalog(layout.catalog, options, bad_rows) if layout.catalog else ([], [])
    rows = read_ratings(layout.ratings, options, bad_rows)
    data = assemble(rows.table, movies, show_uncatalogued=not movies or options.uncatalogued == "show")
    repeats = len(rows.table) - len(data.ratings)

    summary = [("Data", name_files(layout.ratings)), *(("Columns", text) for text in rows.columns)]
    if movies:
        repeated = len(movies) - int(data.catalog.listed.sum())
        remark = f"; {repeated:,} replaced by a later row with the same id" if repeated else ""
        summary.append(("Catalog", f"{int(data.catalog.listed.sum()):,} movies in {name_files(layout.catalog)}{remark}"))
        summary += [("Catalog columns", text) for text in catalog_columns]
    if layout.unread:
        summary.append(("Not read", name_files(layout.unread)))
    summary.append(("Repeated pairs", f"{repeats:,}; the newest of each is kept" if repeats else "0"))
    if skipped := bad_rows.summary():
        summary.append(("Skipped rows", skipped))
    return Reading(data, source, False, summary)
