"""The `rating`, `event` and `progress` columns, and the kind of event that they make together."""

import polars as pl

from offline.reading.values import BOOLEANS, as_text, parse_numbers, where
from reelkin.data.events import WATCH_PROGRESS, WHOLE_PROGRESS, EventType, Kind, kind_of

FAULTS = {
    "rating": "is not a number such as 3.5, up to a million, or an empty cell (--columns can skip a column)",
    "timestamp": "is neither Unix time nor a date such as 2024-01-31 18:30, from 1900 on",
    "event": f"is not {', '.join(EventType)} or rating (--event-column - takes every row for a watch)",
    "progress": "is not from 0 to 1 (--progress-column - takes every play for a whole one)",
}
_SPELLINGS = "play played watch watched view viewed, like liked thumbsup, dislike disliked thumbsdown, \
    dismiss dismissed notinterested, save saved watchlist, rating rate rated"
_EVENTS = {spelling: group.split()[0] for group in _SPELLINGS.split(",") for spelling in group.split()}


def parse_ratings(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    """Numbers, or 1 and 0 for a column of true and false."""
    if not (numbers := parse_numbers(cells, decimal_comma).cast(pl.Float32)).count():
        return as_text(cells).str.to_lowercase().replace_strict(BOOLEANS, default=None, return_dtype=pl.Float32)
    return where(numbers, numbers.abs() <= 1_000_000)  # Polars sorts NaN above every number


def parse_events(cells: pl.Series) -> pl.Series:
    texts = as_text(cells)
    events = {text: _EVENTS.get("".join(filter(str.isalpha, text.lower()))) for text in texts.unique().drop_nulls()}
    return texts.replace_strict(events, default=None, return_dtype=pl.String)


def parse_progress(cells: pl.Series, name: str) -> pl.Series:
    """In percent if most cells show that, or some do and the name. A player may report a little past the end."""
    numbers = parse_numbers(cells.str.strip_chars_end("% ") if cells.dtype == pl.String else cells, decimal_comma=True)
    fractions = 0 if "pct" in name or "percent" in name else numbers.is_between(0, 1, closed="right").sum()
    progress = numbers / 100 if (numbers > 1).sum() > fractions else numbers
    return where(progress, progress.is_between(0, 1.05))


def kinds(rows: pl.DataFrame) -> pl.Expr:
    """`kind_of` for each row, so null for a play that does not count. A row with stars is a rating, whatever else."""
    kind = watched = pl.lit(Kind.WATCHED.value, pl.UInt8)
    if "progress" in rows:
        progress = pl.col("progress").fill_null(1)
        kind = pl.when(progress >= WHOLE_PROGRESS).then(kind).when(progress >= WATCH_PROGRESS).then(Kind.STARTED.value)
    if "event" in rows:
        others = {event.value: kind_of(event) for event in EventType if event != EventType.PLAY}
        kind = pl.col("event").replace_strict(others, default=kind, return_dtype=pl.UInt8)
    return kind if kind is watched else pl.when(pl.col("rating").is_null()).then(kind).otherwise(watched)
