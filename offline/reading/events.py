"""The `event` and `progress` columns to the kinds that histories store."""

import polars as pl

from offline.reading.values import as_text, parse_numbers, where
from reelkin.data.events import WATCH_PROGRESS, WHOLE_PROGRESS, EventType, Kind, kind_of

RATED = "rating"
EVENT_FAULT = f"is not one of {', '.join(EventType)} or {RATED} (--event-column - takes every row for a watch)"
PROGRESS_FAULT = "is not from 0 to 1 (--progress-column - takes every play for a whole one)"

_SPELLINGS = {
    EventType.PLAY: "play played watch watched view viewed",
    EventType.LIKE: "like liked thumbsup",
    EventType.DISLIKE: "dislike disliked thumbsdown",
    EventType.DISMISS: "dismiss dismissed notinterested",
    EventType.SAVE: "save saved watchlist",
    RATED: "rating rate rated",
}
_EVENTS = {spelling: str(event) for event, spellings in _SPELLINGS.items() for spelling in spellings.split()}


def parse_events(cells: pl.Series) -> pl.Series:
    texts = as_text(cells)
    distinct = texts.unique().drop_nulls()
    events = distinct.str.to_lowercase().str.replace_all(r"[\W_]", "").replace_strict(_EVENTS, default=None)
    return texts.replace_strict(distinct, events, default=None, return_dtype=pl.Enum(list(map(str, _SPELLINGS))))


def whole_progress(name: str, cells: pl.Series) -> int:
    """What a finished play has in this column: 100 if its name or most of its cells show percentages, else 1."""
    numbers = _numbers(cells)
    in_percent = any(mark in name.lower() for mark in ("pct", "percent", "%")) and (numbers > 1).any()
    return 100 if in_percent or (numbers > 1).sum() > numbers.is_between(0, 1, closed="right").sum() else 1


def parse_progress(cells: pl.Series, whole: int) -> pl.Series:
    """A player may report a little past the end."""
    progress = _numbers(cells) / whole
    return where(progress, progress.is_between(0, 1.05))


def _numbers(cells: pl.Series) -> pl.Series:
    return parse_numbers(cells.str.strip_chars_end("% ") if cells.dtype == pl.String else cells, decimal_comma=True)


def kinds(rows: pl.DataFrame) -> pl.Expr:
    """`kind_of` for each row, so null for a play that does not count. A row with stars is a rating, whatever else."""
    kind = pl.lit(Kind.WATCHED.value, pl.UInt8)
    if "progress" in rows:
        progress = pl.col("progress").fill_null(1)
        kind = pl.when(progress >= WHOLE_PROGRESS).then(kind).when(progress >= WATCH_PROGRESS).then(Kind.STARTED.value)
    if "event" in rows:
        others = {event.value: kind_of(event) for event in EventType if event != EventType.PLAY}
        kind = pl.col("event").replace_strict(others, default=kind, return_dtype=pl.UInt8)
    return pl.when(pl.col("rating").is_null()).then(kind).otherwise(Kind.WATCHED.value).cast(pl.UInt8)
