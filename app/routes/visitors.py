"""From the entries of a request to the viewer that they describe."""

from operator import itemgetter

import numpy as np

from app.routes.events import kind_of_entry
from app.schemas.users import MovieRating
from app.serving.context import Context
from reelkin.base.arrays import Times
from reelkin.base.errors import FieldError
from reelkin.base.live_ids import UNKNOWN
from reelkin.live.records import MOST_AHEAD, history_of
from reelkin.models.space import Viewer

_MOVIE = itemgetter("movie")


def visitor_of(context: Context, entries: list[MovieRating]) -> tuple[Viewer, list[str]]:
    """Also returns the movies that are not known."""
    live, now = context.live, context.now
    movies = list(map(_MOVIE, entries))
    rows, kinds = context.movie_rows(movies), np.zeros(len(entries), np.uint8)
    unknown = [movies[at] for at in (rows == UNKNOWN).nonzero()[0].tolist()]
    stars = np.array([entry.get("rating") for entry in entries], np.float32)
    context.check_scale(stars, "ratings[{}].rating")
    given: set[str] = set().union(*entries)
    times = _times(entries, now) if "timestamp" in given else np.zeros(len(entries)) + now
    for at in range(len(entries) if "type" in given or "progress" in given else 0):
        if (kind := kind_of_entry(entries[at], f"ratings[{at}].")) is None:
            rows[at] = UNKNOWN
        else:
            kinds[at] = kind
    return live.visitor(history_of(rows, stars, times, kinds), now), list(dict.fromkeys(unknown))


def _times(entries: list[MovieRating], now: float) -> Times:
    times = np.fromiter([now if (time := entry.get("timestamp")) is None else time for entry in entries], np.float64)
    if times.item(latest := times.argmax()) > now + MOST_AHEAD:
        raise FieldError(f"ratings[{latest}].timestamp", "it is more than a day ahead")
    return times
