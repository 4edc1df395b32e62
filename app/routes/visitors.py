"""From the entries of a request to the viewer that they describe."""

from functools import partial
from operator import itemgetter

import numpy as np

from app.routes.entries import FAR_AHEAD, PLAIN_FIELDS, steps_of
from app.schemas.users import MovieRating
from app.serving.context import Context
from reelkin.base.arrays import Rows, Times
from reelkin.base.errors import FieldError
from reelkin.base.live_ids import UNKNOWN
from reelkin.data.events import EVENT, UNDATED, Events
from reelkin.data.facts import history_of
from reelkin.data.watchlist import facts_with_shows
from reelkin.live.records import MOST_AHEAD, time_of
from reelkin.models.space import Viewer

_MOVIE = itemgetter("movie")


def visitor_of(context: Context, entries: list[MovieRating]) -> tuple[Viewer, list[str]]:
    """Also returns the movies that are not known."""
    events, unknown = _events_of(context, entries)
    live = context.live
    facts = partial(facts_with_shows, events, live.catalog.shows)
    return live.visitor(history_of(events, live.shows), context.now, facts), unknown


def _events_of(context: Context, entries: list[MovieRating]) -> tuple[Events, list[str]]:
    """In order of time. Also returns the movies that are not known."""
    movies = list(map(_MOVIE, entries))
    rows = context.movie_rows(movies)
    unknown = [movies[at] for at in (rows == UNKNOWN).nonzero()[0].tolist()]
    stars = np.array([entry.get("rating") for entry in entries], np.float32)
    context.check_scale(stars, "ratings[{}].rating")
    given: set[str] = set().union(*entries)
    times = _times(entries, context.now) if "timestamp" in given else context.now
    if given <= PLAIN_FIELDS:
        events = np.zeros(len(entries), EVENT)
        events["movie"], events["time"], events["value"] = rows, times, stars
    else:
        events = _of_any_type(entries, rows, context.now)
    if given - {"movie", "rating"}:
        events = events.take(events["time"].argsort(kind="stable"))
    return events.compress(events["movie"] != UNKNOWN) if unknown else events, list(dict.fromkeys(unknown))


def _of_any_type(entries: list[MovieRating], rows: Rows, now: float) -> Events:
    events, newest = [], dict[int, float]()
    for at, (entry, row) in enumerate(zip(entries, rows.tolist(), strict=True)):
        for action, value, dated in steps_of(entry, f"ratings[{at}]."):
            time = time_of(dated, now, before := newest.get(row, UNDATED))
            newest[row] = max(time, before)
            events.append((0, row, time, value, action))
    return np.array(events, EVENT)


def _times(entries: list[MovieRating], now: float) -> Times:
    times = np.fromiter([now if (time := entry.get("timestamp")) is None else time for entry in entries], np.float64)
    if times.item(latest := times.argmax()) > now + MOST_AHEAD:
        raise FieldError(f"ratings[{latest}].timestamp", FAR_AHEAD)
    return times
