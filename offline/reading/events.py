"""The `rating`, `event` and `progress` columns, and the action that they make together."""

import re

import polars as pl

from offline.reading.values import BOOLEANS, as_text, parse_numbers, where
from reelkin.data.events import Action, EventType, action_of

FAULTS = {
    "rating": "is not a number such as 3.5, up to a million, or an empty cell (--columns can skip a column)",
    "liked": "is neither true nor false",
    "timestamp": "is neither Unix time nor a date such as 2024-01-31 18:30, from 1900 on",
    "event": f"is not {', '.join(EventType)} or rating (--event-column - takes every row for a watch)",
    "progress": "is not from 0 to 1 (--progress-column - takes every play for a whole one)",
}
_DRAWN = re.compile(r"([★⭐✭✮*]*) ?([½⯨⯪]?)[☆✩]*")
_COUNTED = re.compile(r"(\d+(?:[.,]\d\d?)?)\s*(?:(?:/|out of|of)\s*(5|10|100|4|20))?\s*(?:stars?|★)?")
_YES_AND_NO = {word: float(flag) for word, flag in (BOOLEANS | {"y": True, "n": False}).items()}
_SPELLINGS = "play played watch watched view viewed, like liked thumbsup, dislike disliked thumbsdown, \
    dismiss dismissed notinterested, save saved watchlist, rating rate rated, \
    unrate unrated unlike unliked, unsave unsaved, undismiss undismissed"
_EVENTS = {spelling: group.split()[0] for group in _SPELLINGS.split(",") for spelling in group.split()}


def parse_ratings(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    """Numbers, stars as people write them, or 1 and 0 for a column of true and false."""
    numbers = parse_numbers(cells, decimal_comma).cast(pl.Float32)
    if numbers.count() < cells.count():
        texts = as_text(cells).str.strip_chars().str.to_lowercase()
        written = _written_stars(texts.unique().drop_nulls()) | ({} if numbers.count() else _YES_AND_NO)
        numbers = numbers.fill_null(texts.replace_strict(written, default=None, return_dtype=pl.Float32))
    return where(numbers, numbers.abs() <= 1_000_000)  # Polars sorts NaN above every number


def _written_stars(texts: pl.Series) -> dict[str, float]:
    """Such as ★★★½, "4 stars" and 4/5. Beside 8/10, that last one is not read, since the two have different scales."""
    drawn = {
        text: len(found[1]) + len(found[2]) / 2
        for text in texts
        if (found := _DRAWN.fullmatch(text.replace("\ufe0f", ""))) and text
    }
    counted = list(filter(None, map(_COUNTED.fullmatch, texts)))
    has_one_scale = len({found[2] for found in counted if found[2]}) <= 1
    return drawn | {found[0]: float(found[1].replace(",", ".")) for found in counted if has_one_scale or not found[2]}


def parse_events(cells: pl.Series) -> pl.Series:
    texts = as_text(cells)
    events = {text: _EVENTS.get("".join(filter(str.isalpha, text.lower()))) for text in texts.unique().drop_nulls()}
    return texts.replace_strict(events, default=None, return_dtype=pl.String)


def parse_progress(cells: pl.Series, name: str) -> pl.Series:
    """In percent if most cells show that, or some do and the name. A player may report a little past the end."""
    numbers = parse_numbers(cells.str.strip_chars_end("% ") if cells.dtype == pl.String else cells, decimal_comma=True)
    fractions = 0 if "pct" in name or "percent" in name else numbers.is_between(0, 1, closed="right").sum()
    progress = numbers / 100 if (numbers > 1).sum() > fractions else numbers
    return where(progress, progress.is_between(0, 1.05)).cast(pl.Float32)


def with_likes(rows: pl.DataFrame) -> pl.DataFrame:
    """A row that is `liked` and has no stars stands for two events: its own, and a like."""
    likes = rows.filter("liked", pl.col("rating").is_null()).with_columns(event=pl.lit(EventType.LIKE.value))
    return pl.concat([rows, likes], how="diagonal").drop("liked")


def actions(rows: pl.DataFrame) -> pl.Expr:
    """A row with stars is a rating, whatever its event."""
    watch = pl.lit(Action.WATCH.value, pl.UInt8)
    if "event" not in rows:
        return watch
    named = {event.value: action_of(event).value for event in EventType}
    action = pl.col("event").replace_strict(named, default=watch, return_dtype=pl.UInt8)
    return pl.when(pl.col("rating").is_null()).then(action).otherwise(watch)
