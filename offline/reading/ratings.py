"""Tables of ratings and events to one table with a meaning for every row."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from offline.compute.memory import require_memory
from offline.reading import events
from offline.reading.headers import Wanted, describe, find_columns, find_header
from offline.reading.ids import parse_ids
from offline.reading.names import RATING_NAMES, plain
from offline.reading.options import DataOptions
from offline.reading.scale import scale_without_strays
from offline.reading.table import Columns, Table
from offline.reading.times import DATE_ORDERS, DAY, YEAR_1971, Times, share_of_times
from offline.reading.values import BadRows, as_text, is_empty, parse_ratings, rating_fault, shorten
from reelkin.base.errors import InputError
from reelkin.data.scale import Scale

_REMEDY = (
    "name the columns with --user-column, --movie-column, --rating-column and --timestamp-column, "
    "or give their order with --columns, such as -,user,movie,rating"
)
_USUAL_ORDER = ["user", "movie", "rating", "timestamp"]
_TABLE_BYTES, _HISTORY_BYTES = 29, 19  # a dated row is held in both at the peak


@dataclass(frozen=True)
class RatingRows:
    table: pl.DataFrame  # as `assemble` takes it
    scale: Scale | None  # the one that was given
    movie_column: str
    only_ordered: bool  # whether the timestamps are no dates, and just put the rows in order
    remarks: list[str]  # each distinct way in which columns were understood


def wanted_ratings(options: DataOptions) -> Wanted:
    return Wanted(RATING_NAMES, ("user", "movie"), _REMEDY, options.columns, options.column_names)


class RatingsReader:
    """Cells are read batch by batch. Ids, the scale and the order of dates are settled once all are in."""

    def __init__(self, options: DataOptions, bad_rows: BadRows, catalog_ids: pl.Series) -> None:
        self._options, self._bad_rows, self._catalog_ids = options, bad_rows, catalog_ids
        self._times = Times(options.date_order)
        self._id_types = {role: pl.Categorical(pl.Categories.random()) for role in ("user", "movie")}
        self._columns: dict[object, Columns] = {}  # by header, so that all parts with one header are read alike
        self._remarks: dict[str, None] = {}

    def read(self, name: str, tables: Iterable[Table]) -> RatingRows:
        batches, count = [], 0
        for table in tables:
            for batch in self._batches(table):
                batches.append(batch)
                count += len(batch)
                total = max(count, table.row_estimate)
                remedy = "use a machine with more, or fewer rows, such as those of the latest years"
                needed = total * (_TABLE_BYTES + _HISTORY_BYTES) - count * _TABLE_BYTES
                require_memory(needed, f"Reading about {total:,} rows from {name}", remedy)
        if not batches:
            raise InputError(f"{name} is empty")
        rows = pl.concat(batches, how="diagonal", rechunk=False)
        for role in self._id_types:
            rows = parse_ids(rows, role, self._bad_rows, _REMEDY)
        rows, only_ordered = self._with_times(name, rows)
        rows, scale = self._on_scale(rows)
        if short := rows["kind"].null_count():
            rows = rows.drop_nulls("kind")
            self._remarks[f"{short:,} plays that stopped before a tenth of the movie are left out"] = None
        if rows.is_empty():
            skipped = f" that can be read. Skipped: {self._bad_rows.summary()}" if self._bad_rows.summary() else ""
            raise InputError(f"{name} has no rows of ratings{skipped}")
        table = rows.select("user", "movie", "rating", "timestamp", "kind")
        movie_column = next(iter(self._columns.values())).name("movie")
        return RatingRows(table, scale, movie_column, only_ordered, list(self._remarks))

    def _batches(self, table: Table) -> Iterator[pl.DataFrame]:
        wanted = wanted_ratings(self._options)
        header = find_header(table, wanted)
        key = (header.line, *header.cells, *table.partition) if header else table.name
        if key not in self._columns:
            self._columns[key] = find_columns(table, header, wanted, _USUAL_ORDER, self._fit)
        columns = self._columns[key]
        self._remarks[describe(columns)] = None
        dates = [columns.names[place] for place in wanted.candidates("timestamp", columns.names)]
        if dates and not ("timestamp" in columns.places or wanted.order):
            self._remarks[f"no dates were read from {shorten(', '.join(dates))}: one column must hold them whole"] = (
                None
            )
        parsers: dict[str, tuple[Callable[[pl.DataFrame], list[pl.Series]], Callable[[str], str]]] = {
            "rating": (lambda rows: [parse_ratings(rows["rating"], table.decimal_comma)], rating_fault),
            "timestamp": (partial(self._times.parse, decimal_comma=table.decimal_comma), self._times.fault),
            "event": (lambda rows: [events.parse_events(rows["event"])], lambda _: events.EVENT_FAULT),
            "progress": (
                lambda rows: [events.parse_progress(rows["progress"], whole)],
                lambda _: events.PROGRESS_FAULT,
            ),
        }
        if "progress" in columns.places:
            sample = table.sample(columns.places["progress"], columns.header_line)
            whole = events.whole_progress(columns.name("progress"), sample)
            self._remarks |= {"progress is read as a percentage": None} if whole > 1 else {}
        for rows in table.rows(columns):
            rows = self._bad_rows.drop_faulty(rows, _REMEDY)
            for role in (role for role in parsers if role in rows):
                rows = self._parsed(rows, role, *parsers[role])
            ids = (pl.lit(as_text(rows[role])).cast(dtype) for role, dtype in self._id_types.items())
            yield self._with_kinds(rows.with_columns(ids), plain(columns.name("rating")) in {"value", "eventvalue"})

    def _fit(self, role: str, _name: str, cells: pl.Series) -> float:
        filled = cells.filter(~is_empty(cells))
        if filled.is_empty():
            return 0
        if role == "timestamp":
            return share_of_times(cells)
        if role == "rating":
            return (parse_ratings(filled, decimal_comma=True).abs() <= 100).sum() / len(filled)
        if role == "event":  # a column of other words, such as click, was never meant for this
            known = events.parse_events(filled)
            return float(not known.has_nulls() or (known != "play").any())
        if role == "progress":
            return events.parse_progress(filled, 100).count() / len(filled)
        texts = as_text(filled)
        fit = len(filled) / len(cells) * (0.7 if texts.str.contains(r"\S \S").any() else 1)  # a name is a poor id
        return fit if role == "user" else fit * (1 if texts.is_in(self._catalog_ids.implode()).mean() else 0.5)

    def _parsed(
        self,
        rows: pl.DataFrame,
        role: str,
        parse: Callable[[pl.DataFrame], list[pl.Series]],
        fault: Callable[[str], str],
    ) -> pl.DataFrame:
        cells, rows = rows[role], rows.with_columns(parse(rows))
        if rows[role].null_count() == cells.null_count():
            return rows

        def cause(at: int) -> str:
            text = as_text(cells[at : at + 1]).item()
            return f"the {role} {shorten(text)} {fault(text)}"

        return self._bad_rows.drop(rows, rows[role].is_null() & ~is_empty(cells), cause, _REMEDY)

    def _with_kinds(self, rows: pl.DataFrame, values_follow_events: bool) -> pl.DataFrame:
        """In a log with a value for each event, only that of a rating event is a rating."""
        rating = pl.col("rating") if "rating" in rows else pl.lit(None, pl.Float32)
        if self._options.unrated is not None:
            rating = pl.when(rating != pl.lit(self._options.unrated, pl.Float32)).then(rating)
        if values_follow_events and "event" in rows:
            rating = pl.when(pl.col("event") == events.RATED).then(rating)
        rows = rows.with_columns(rating=rating)
        return rows.with_columns(kind=events.kinds(rows)).drop("event", "progress", "fault", strict=False)

    def _with_times(self, name: str, rows: pl.DataFrame) -> tuple[pl.DataFrame, bool]:
        """Also refuses what can't be right, in a file whose columns were only assumed."""
        only_ordered = False
        if "timestamp" in rows:
            seconds, remark = self._times.settle(rows)
            self._remarks |= {remark: None} if remark else {}
            only_ordered = seconds.count() > 0 and (seconds.abs() < YEAR_1971).all()
            only_ordered &= not (self._options.columns or self._options.timestamp_column)
            rows = rows.drop(DATE_ORDERS).with_columns(seconds)
        else:
            rows = rows.with_columns(timestamp=pl.lit(None, pl.Float64))
        is_assumed = not self._options.columns and not any(0 in columns.names for columns in self._columns.values())
        if is_assumed and (doubt := "its dates would be in 1970" if only_ordered else _doubt(rows)):
            raise InputError(
                f"{name} has no header, and can't be in the order {','.join(_USUAL_ORDER)}, since {doubt}: "
                "add a header, or give the order with --columns, such as -,user,movie,rating"
            )
        if only_ordered:
            self._remarks["the timestamps would be dates in 1970, so they only give the order"] = None

        def cause(at: int) -> str:
            return f"the timestamp {pl.from_epoch(rows['timestamp'].cast(int))[at]} is more than a day ahead"

        remedy = "check this machine's clock, or name the column of times with --timestamp-column"
        return self._bad_rows.drop(rows, rows["timestamp"] > time.time() + DAY, cause, remedy), only_ordered

    def _on_scale(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, Scale | None]:
        stars = rows["rating"]
        given = self._options.scale and Scale(*np.float32(self._options.scale).tolist())
        if not (scale := given or scale_without_strays(stars)):
            return rows, None

        def cause(at: int) -> str:
            whose = "that was given" if given else "of the others"
            return (
                f"the rating {stars[at]:g} is off the scale {whose}, {scale.lowest:g} to {scale.highest:g}. "
                f"If it is a rating, give --scale {min(scale.lowest, stars.min()):g} {max(scale.highest, stars.max()):g}, "
                f'and if it means "not rated", --unrated {stars[at]:g}'
            )

        return self._bad_rows.drop(rows, ~stars.is_between(*scale), cause, "check --scale"), given or None


def _doubt(rows: pl.DataFrame) -> str | None:
    if rows["user"].head(100).cast(pl.String).str.ends_with(":").any():
        return "its lines are names and values, where a row for each rating is needed"
    enough = 5 if (rows["rating"] > 10).any() else 20
    return "each user would have one row" if enough <= len(rows) == rows["user"].n_unique() else None
