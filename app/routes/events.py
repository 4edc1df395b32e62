"""Storing and removing ratings and other events. Each is on disk before the reply, and counts at once."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from app.schemas.users import HeldEvent, NewEvents, NewRating, NewRatings, StoredRating, StoredRatings
from app.schemas.values import PathId
from app.serving.context import Context, EventWriter
from app.serving.lean import lean
from app.serving.problems import ProblemError
from app.serving.route import api_router
from reelkin.base.live_ids import UNKNOWN
from reelkin.data.events import WATCH_PROGRESS, EventType, Kind, kind_of
from reelkin.live.records import MOST_AHEAD, Entry, Event

router = api_router("Users and ratings")

_UNKNOWN_MOVIE: dict[int | str, dict[str, Any]] = {404: {"description": "A movie is unknown, so nothing was stored."}}
_TYPES: dict[int, dict[str, Any]] = {
    Kind.STARTED: {"type": "play", "progress": WATCH_PROGRESS},
    Kind.LIKED: {"type": "like"},
    Kind.DISLIKED: {"type": "dislike"},
    Kind.SAVED: {"type": "save"},
    Kind.DISMISSED: {"type": "dismiss"},
}


@router.put("/users/{user}/ratings/{movie}")
@lean
async def rate_movie(context: EventWriter, user: PathId, movie: PathId, body: NewRating) -> StoredRating:
    """Store a rating, or with no rating a watch, which never erases an opinion. The reply says what holds now."""
    event = Event(user, movie, Kind.WATCHED, math.nan if body.rating is None else body.rating, body.timestamp)
    await _check(context, [event], "")
    await context.service.writer.write([event])
    kind, stars, time, _ = context.service.writer.live.held(user, movie) or Entry(time=math.nan)
    return {"user": user, "movie": movie, **described(kind, stars, time)}


@router.delete("/users/{user}/ratings/{movie}", status_code=204)
async def remove_rating(context: EventWriter, user: PathId, movie: PathId) -> None:
    """Clear all that is known of this user and movie, whether it came live or from the input."""
    removal = Event(user, movie, None)
    await _check(context, [removal], "")
    await context.service.writer.write([removal])


@router.post("/ratings", responses=_UNKNOWN_MOVIE)
@lean
async def rate_movies(context: EventWriter, body: NewRatings) -> StoredRatings:
    """Store many ratings: all of them or none."""
    return await _store(context, body.ratings, "ratings[{}].")


@router.post("/events", responses=_UNKNOWN_MOVIE)
@lean
async def store_events(context: EventWriter, body: NewEvents) -> StoredRatings:
    """Store plays, likes, dislikes, dismissals and saves: all of them or none. A play short of 0.1 is not stored."""
    return await _store(context, body.events, "events[{}].")


def described(kind: int, stars: float, time: float) -> HeldEvent:
    """In the form that a request takes, so that it can be sent back."""
    # Through text, which gives the shortest decimal of a float32: 3.7, as it was typed.
    rating = None if math.isnan(stars) else float(str(np.float32(stars)))
    return {"rating": rating, "timestamp": None if math.isnan(time) else time, **_TYPES.get(kind, {})}  # type: ignore[typeddict-item]


def kind_of_entry(entry: Mapping[str, Any], field: str) -> Kind | None:
    """None for a play that does not count. `field` leads the name of any field at fault."""
    event, progress, rated = entry.get("type") or "play", entry.get("progress"), entry.get("rating") is not None
    if event != "play" and (rated or progress is not None):
        raise ProblemError.in_field(field + ("rating" if rated else "progress"), f"only a play has one, not a {event}")
    return Kind.WATCHED if rated else kind_of(EventType(event), 1.0 if progress is None else progress)


async def _store(context: Context, entries: Sequence[Mapping[str, Any]], field: str) -> StoredRatings:
    """Of several events for one pair, the newest comes last, and then the last given."""
    events = []
    for at, entry in enumerate(entries):
        kind, stars = kind_of_entry(entry, field.format(at)), entry.get("rating")
        stars = math.nan if stars is None else stars
        events.append(Event(entry["user"], entry["movie"], kind, stars, entry.get("timestamp")))
    await _check(context, events, field)
    events = [event for event in events if event.kind is not None]
    events.sort(key=lambda event: math.inf if event.time is None else event.time)
    if events:
        await context.service.writer.write(events)
    return {"stored": len(events)}


async def _check(context: Context, events: Sequence[Event], field: str) -> None:
    """`field` leads the name of the field at fault, and `{}` in it stands for the event's position."""
    context.check_events([event.user for event in events], [event.time for event in events], field)
    if UNKNOWN in context.movie_rows([event.movie for event in events]).tolist():
        follower = context.service.follower
        await follower.ask(follower.follow)  # another worker may have added it just now
        for at, event in enumerate(events):
            context.movie_row(event.movie, field.format(at) + "movie")
    for at, event in enumerate(events):
        if event.time is not None and event.time > context.now + MOST_AHEAD:
            raise ProblemError.in_field(field.format(at) + "timestamp", "it is more than a day ahead")
    context.check_scale(np.array([event.stars for event in events], np.float32), field + "rating")
