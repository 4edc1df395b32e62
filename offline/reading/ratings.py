"""Ratings files to one table of user, movie, rating and timestamp."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat

import polars as pl

from offline.compute.executor import in_order
from offline.compute.memory import require_memory
from offline.reading.formats import find_tables
from offline.reading.headers import RATING_NAMES, Wanted, describe, find_columns
from offline.reading.ids import Ids, id_fault, without_point_zero
from offline.reading.options import DataOptions
from offline.reading.sources import Source
from offline.reading.table import Table
from offline.reading.times import Times
from offline.reading.values import BadRows, parse_ratings, rating_fault
from reelkin.base.errors import InputError

_REMEDY = "name the columns with --user-column, --movie-column, --rating-column and --timestamp-column"

# A row is held twice at the peak: in the table, and in the histories made from it.
_BYTES_PER_ROW, _BYTES_PER_TIMESTAMP = 24, 24


@dataclass(frozen=True)
class RatingRows:
    table: pl.DataFrame  # as `assemble` takes it
    columns: list[str]  # each distinct way in which a part's columns were understood
    time_remark: str


def read_ratings(parts: list[Source], options: DataOptions, bad_rows: BadRows) -> RatingRows:
    wanted = Wanted(RATING_NAMES, _REMEDY, options.columns, options.column_names)
    ids = {role: Ids() for role in ("user", "movie")}
    times = Times(options.date_order)
    faults = {"user": id_fault, "movie": id_fault, "rating": rating_fault, "timestamp": times.fault}
    batches: list[pl.DataFrame] = []
    described: dict[str, None] = {}

    for part, table in _tables(parts, wanted, options.encoding):
        columns = find_columns(table, wanted, usual_order=list(RATING_NAMES))
        if not described:
            count = table.row_estimate * sum(other.packed_size for other in parts) // part.packed_size
            needed = count * (_BYTES_PER_ROW + _BYTES_PER_TIMESTAMP * ("timestamp" in columns.places))
            remedy = "use a machine with more, or a file with fewer rows, such as those of the latest years"
            require_memory(needed, f"Reading about {count:,} rows from {options.ratings or part.path}", remedy)
        described[describe(columns)] = None
        for cells in _one_ahead(table.batches(columns)):
            parsed = {role: reader.parse(cells[role]) for role, reader in ids.items()}
            if "rating" in cells:
                parsed["rating"] = parse_ratings(cells["rating"], table.decimal_comma)
            if "timestamp" in cells:
                parsed |= times.parse(table, cells["timestamp"], cells["line"])
            batches.append(bad_rows.drop(table, cells, pl.DataFrame(parsed), faults))

    if not any(map(len, batches)):
        skipped = f" that can be read. Skipped: {bad_rows.summary()}" if bad_rows.summary() else ""
        cause = f"has no rows of ratings{skipped}" if batches else "is empty"
        raise InputError(f"{parts[0] if len(parts) == 1 else options.ratings} {cause}")
    rows = pl.concat(batches, how="diagonal", rechunk=False)
    for role in ids:
        if (whole := without_point_zero(rows[role])) is not None:
            rows = rows.with_columns(whole)
            described[f"{role} ids such as 10.0 read as 10"] = None
    seconds, time_remark = times.settle(rows) if "timestamp" in rows else (pl.lit(None, pl.Float64), "")
    stars = "rating" if "rating" in rows else pl.lit(None, pl.Float32)
    return RatingRows(rows.select("user", "movie", rating=stars, timestamp=seconds), list(described), time_remark)


def _one_ahead(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Splits the next batch on another thread while this one is parsed."""
    with ThreadPoolExecutor(1) as pool:
        for batch in in_order((pool.submit(next, batches, None) for _ in repeat(None)), 1):
            if batch is None:
                return
            yield batch


def _tables(parts: list[Source], wanted: Wanted, encoding: str | None) -> Iterator[tuple[Source, Table]]:
    return ((part, table) for part in parts for table in find_tables(part, wanted, encoding))
