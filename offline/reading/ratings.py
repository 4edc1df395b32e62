"""Tables of ratings and events to one table with a meaning for every row."""

import re
import time
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import polars as pl

from offline.compute.memory import require_memory
from offline.dataset.scale import is_bounded, scale_without_strays
from offline.reading.events import FAULTS, actions, parse_events, parse_progress, parse_ratings, with_likes
from offline.reading.headers import Wanted, describe, find_columns, find_header, passed_over
from offline.reading.ids import parse_ids
from offline.reading.names import RATING_NAMES, plain
from offline.reading.options import DataOptions
from offline.reading.table import Columns, Table
from offline.reading.times import YEAR_1971, parse_times, settle_order
from offline.reading.values import BadRows, as_text, is_empty, parse_flags, shorten, where
from reelkin.base.errors import InputError
from reelkin.data.events import DAY
from reelkin.data.scale import Scale

_ORDER = "give the order with --columns, such as -,user,movie,rating"
_REMEDY = f"name the columns with --user-column, --movie-column, --rating-column and --timestamp-column, or {_ORDER}"
_USUAL_ORDER = ["user", "movie", "rating", "timestamp"]
_DAY_FOLDER = re.compile(r"/\w+=(\d{4}-\d\d-\d\d|20\d{6})/")  # as Spark and Hive name them
_TABLE_BYTES, _PEAK_BYTES = 29, 48  # of a dated row; at the peak it is held in its user's history too


class RatingsReader:
    """Cells are read batch by batch. Ids, the order of dates and the scale are settled once all are in."""

    def __init__(self, options: DataOptions, bad_rows: BadRows) -> None:
        self._options, self._bad_rows = options, bad_rows
        self._id_types = {role: pl.Categorical(pl.Categories.random()) for role in ("user", "movie")}
        self.wanted = Wanted(RATING_NAMES, ("user", "movie"), _REMEDY, options.columns, options.column_names)
        self.scale = options.scale and Scale(*np.array(options.scale, np.float32).tolist())
        self.columns: dict[object, Columns] = {}  # by header, so that all parts with one header are read alike
        self.remarks: dict[str, None] = {}
        self.only_ordered = False  # whether the timestamps are no dates, and only put the rows in order

    def read(self, name: str, tables: Iterable[Table]) -> pl.DataFrame:
        """The table as `assemble` takes it."""
        batches, count = [], 0
        for estimate, batch in ((table.row_estimate, batch) for table in tables for batch in self._batches(table)):
            batches.append(batch)
            total = max(count := count + len(batch), estimate)
            what, remedy = f"Reading about {total:,} rows from {name}", "use a machine with more, or fewer rows"
            require_memory(total * _PEAK_BYTES - count * _TABLE_BYTES, what, remedy)
        if not batches:
            raise InputError(f"{name} is empty")
        rows = settle_order(pl.concat(batches, how="diagonal", rechunk=False))
        for role in self._id_types:
            rows = parse_ids(rows, role, self._bad_rows, _REMEDY)
        rows = self._on_scale(self._in_time(name, rows))
        if rows.is_empty():
            raise InputError(f"{name} has no rows of ratings that can be used. {self._bad_rows.first}".rstrip())
        return rows.drop("where", "line")

    def _batches(self, table: Table) -> Iterator[pl.DataFrame]:
        header_line = find_header(table, self.wanted)
        if (key := table.name if header_line is None else (header_line, *table.head[header_line])) not in self.columns:
            self.columns[key] = self._find_columns(table, header_line)
        columns = self.columns[key]
        undated = "timestamp" not in (*columns.places, *self.wanted.given)
        day = _DAY_FOLDER.search(table.name) if undated else None
        folders = re.findall(r"/(\w+)=", table.name)
        if undated and not day and (dates := self.wanted.candidates("timestamp", folders)):
            self.remarks[f"no timestamp was read from {shorten(', '.join(folders[at] for at in dates))}"] = None
        parsers: dict[str, Callable[[pl.Series], pl.Series | list[pl.Series]]] = {
            "rating": lambda cells: parse_ratings(cells, table.decimal_comma),
            "timestamp": lambda cells: parse_times(cells, table.decimal_comma, self._options.date_order),
            "event": parse_events,
            "liked": parse_flags,
            "progress": lambda cells: parse_progress(cells, plain(columns.name("progress"))),
        }
        for rows in table.rows(columns):
            rows = self._bad_rows.drop_faulty(rows.with_columns(timestamp=pl.lit(day[1])) if day else rows, _REMEDY)
            for role in (role for role in parsers if role in rows):
                rows = self._drop_unread(rows.with_columns(parsers[role](rows[role])), rows[role], columns)
            stars = pl.col("rating") if "rating" in rows else pl.lit(None, pl.Float32)
            if self._options.unrated is not None:
                stars = stars.replace(pl.lit(self._options.unrated, pl.Float32), None)
            if "event" in rows and plain(columns.name("rating")) in {"value", "eventvalue"}:
                stars = pl.when(pl.col("event") == "rating").then(stars)  # other events have other values
            ids = (pl.lit(as_text(rows[role])).cast(dtype) for role, dtype in self._id_types.items())
            times = "timestamp" if "timestamp" in rows else pl.lit(None, pl.Float64)
            rows = rows.with_columns(*ids, rating=stars, timestamp=times)
            rows = with_likes(rows) if "liked" in rows else rows
            yield rows.with_columns(action=actions(rows)).drop("event", strict=False)

    def _find_columns(self, table: Table, header_line: int | None) -> Columns:
        """A flag that is false may mean a dislike, or only that nobody pressed the button.

        It is taken for a dislike where the flag is all that a row says, and is true more often than not.
        """
        columns = find_columns(table, header_line, self.wanted, _USUAL_ORDER, _fit)
        places, is_guessed = columns.places, not (self.wanted.order or {"liked", "rating"} & {*self.wanted.given})
        if is_guessed and "liked" in places and not {"rating", "event", "progress"} & {*places}:
            flags, name = (
                parse_flags(table.sample(places["liked"], columns.header_line)),
                shorten(columns.name("liked")),
            )
            if 2 * flags.sum() >= flags.count():
                places["rating"] = places.pop("liked")
                self.remarks[f"false in {name} is a low rating; with --liked-column it is a plain watch"] = None
            else:
                self.remarks[f"false in {name} is a plain watch; with --rating-column it is a low rating"] = None
        self.remarks |= dict.fromkeys([describe(columns, RATING_NAMES), *passed_over(table, columns, self.wanted)])
        return columns

    def _drop_unread(self, rows: pl.DataFrame, cells: pl.Series, columns: Columns) -> pl.DataFrame:
        def cause(at: int) -> str:
            return f"the {role} {shorten(as_text(cells[[at]]).item())} {FAULTS[role]}"

        if rows[role := cells.name].count() == cells.count():
            return rows
        filled, name = ~is_empty(cells), columns.name(role)
        remedy = f"if {shorten(name)} is not the {role}, give --{role}-column with the right header, or - for none"
        return self._bad_rows.drop(
            rows, rows[role].is_null() & filled, cause, remedy if name else _ORDER, int(filled.sum())
        )

    def _in_time(self, name: str, rows: pl.DataFrame) -> pl.DataFrame:
        """Also refuses a file whose order was only assumed, and can't be right."""
        times, options = rows["timestamp"], self._options
        if (times >= YEAR_1971).any() or (times == 0).all():
            rows = rows.with_columns(times := where(times, times.abs() >= DAY))  # a program's zero, in any zone
        elif not (options.columns or options.timestamp_column) and (times.abs() < YEAR_1971).all():
            self.only_ordered = True
            self.remarks["the timestamps would be dates in 1970, so they only give the order"] = None
        is_assumed = not (options.columns or any(columns.names for columns in self.columns.values()))
        if is_assumed and (doubt := "its dates would be in 1970" if self.only_ordered else _doubt(rows)):
            raise InputError(f"{name} has no header and can't be {','.join(_USUAL_ORDER)}, since {doubt}: {_ORDER}")

        def cause(at: int) -> str:
            return f"the timestamp {pl.from_epoch(times[[at]].cast(int)).item()} is more than a day ahead"

        return self._bad_rows.drop(rows, times > time.time() + DAY, cause, f"check this machine's clock, or {_REMEDY}")

    def _on_scale(self, rows: pl.DataFrame) -> pl.DataFrame:
        def cause(at: int) -> str:
            ends = np.nanmin([*scale, stars.min()]), np.nanmax([*scale, stars.max()])
            return (
                f"the rating {stars[at]:g} is off the scale, {scale.lowest:g} to {scale.highest:g}. If it is a rating, "
                f'give --scale {ends[0]:g} {ends[1]:g}, and if it means "not rated", --unrated {stars[at]:g}'
            )

        stars = rows["rating"]
        scale = self.scale or scale_without_strays(stars) or Scale(0, 0)
        return self._bad_rows.drop(rows, ~stars.is_between(*scale), cause, "check --scale")


def _fit(role: str, name: str, cells: pl.Series) -> float:
    if (filled := cells.filter(~is_empty(cells))).is_empty():
        return 0
    if role == "timestamp":
        return int((parse_times(filled, decimal_comma=True, order=None)[0] >= YEAR_1971).sum()) / len(cells)
    if role == "rating":
        stars = parse_ratings(filled, decimal_comma=True).drop_nulls()
        values, counts = np.unique(stars.to_numpy(), return_counts=True)
        are_counts = len(values) > 2 and not is_bounded(values, counts)  # as the votes for a review are
        return int((stars.abs() <= 100).sum()) / len(filled) * (0.4 if are_counts and values[-1] > 5 else 1)
    if role == "liked":
        return float(not parse_flags(filled).has_nulls())
    if role == "event":  # a column of plays and other words, such as click, was never meant for this
        return float(not (events := parse_events(filled)).has_nulls() or (events != "play").any())
    if role == "progress":
        return parse_progress(filled, plain(name)).count() / len(filled)
    has_spaces = as_text(filled).str.contains(r"\S \S").any()  # as names and titles have, which are poor ids
    return len(filled) / len(cells) * (0.7 if has_spaces else 1)


def _doubt(rows: pl.DataFrame) -> str | None:
    if rows["user"].head(100).cast(pl.String).str.ends_with(":").any():
        return "its lines are names and values, where each rating needs a row"
    enough = 5 if (rows["rating"] > 10).any() else 20
    return "each user would have one row" if enough <= len(rows) == rows["user"].n_unique() else None
