"""Storing and removing ratings and other events. Each is on disk before the reply, and counts at once."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from app.routes.entries import FAR_AHEAD, described, steps_of
from app.schemas.users import NewEvents, NewRating, NewRatings, StoredRating, StoredRatings
from app.schemas.values import PathId
from app.serving.context import Context, EventWriter
from app.serving.examples import THROWAWAY
from app.serving.lean import lean
from app.serving.route import Refusals, api_router
from reelkin.base.errors import FieldError
from reelkin.base.live_ids import UNKNOWN
from reelkin.data.events import Action
from reelkin.live.records import MOST_AHEAD, Event
from reelkin.live.sink import Play

router = api_router("Users and ratings")

_UNKNOWN_MOVIE: Refusals = {404: {"description": "A movie is unknown, so nothing was stored."}}


@router.put("/users/{user}/ratings/{movie}")
@lean
async def rate_movie(context: EventWriter, user: PathId, movie: PathId, body: NewRating) -> StoredRating:
    """Store a rating, or with no rating a watch, which never erases an opinion. The reply says what holds now."""
    event = Event(user, movie, Action.WATCH, math.nan if body.rating is None else body.rating, body.timestamp)
    await _check(context, [event], "")
    await context.service.writer.write([event])
    if body.list:
        _credit(context, [(event, body.list)])
    if user in THROWAWAY:
        return {"user": user, "movie": movie, "rating": body.rating, "timestamp": body.timestamp or context.now}
    held = described(context.service.writer.live.facts(user, movie)) or [{"rating": None, "timestamp": None}]
    return {"user": user, "movie": movie, **held[0]}


@router.delete("/users/{user}/ratings/{movie}", status_code=204)
async def remove_rating(context: EventWriter, user: PathId, movie: PathId) -> None:
    """Clear all that is known of this user and movie, whether it came live or from the input."""
    removal = Event(user, movie, Action.FORGET)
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
    """Store plays, likes, dislikes, saves and dismissals, or take them back: all of them or none."""
    for at, event in enumerate(body.events):
        if event["type"] != "play" and event.get("progress") is not None:
            raise FieldError(f"events[{at}].progress", f"only a play has one, not a {event['type']}")
    return await _store(context, body.events, "events[{}].")


async def _store(context: Context, entries: Sequence[Mapping[str, Any]], field: str) -> StoredRatings:
    """Of several events for one pair, those with no time come last, in the order given."""
    events, to_check, listed = [], [], []
    for at, entry in enumerate(entries):
        own = [Event(entry["user"], entry["movie"], *step) for step in steps_of(entry, field.format(at))]
        events += own
        if label := entry.get("list"):
            listed += [(event, label) for event in own]
        to_check.append(own[0] if len(own) == 1 else _most_doubtful(own, context.now))
    await _check(context, to_check, field)
    events.sort(key=lambda event: math.inf if event.time is None else event.time)
    if events:
        await context.service.writer.write(events)
    if listed:
        _credit(context, listed)
    return {"stored": len(entries)}


def _credit(context: Context, listed: Sequence[tuple[Event, str]]) -> None:
    """A play or an opinion counts for the list that it names. A save or a dismissal does not."""
    plays = [
        Play(event.user, context.now if event.time is None else min(event.time, context.now), label, event.movie)
        for event, label in listed
        if event.action < Action.SAVE
    ]
    context.service.recorder.add_plays(plays)


def _most_doubtful(events: list[Event], now: float) -> Event:
    """One that passes the checks only if all of an entry's events do."""
    stars = [event.value for event in events if event.action == Action.WATCH and not math.isnan(event.value)]
    times = [event.time for event in events if event.time is not None]
    is_ahead = max(times, default=now) > now + MOST_AHEAD
    time = max(times) if is_ahead else max(times, key=lambda one: abs(one - now), default=None)
    return Event(*events[0][:2], Action.WATCH, stars[0] if stars else math.nan, time)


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
            raise FieldError(field.format(at) + "timestamp", FAR_AHEAD)
    stars = [event.value if event.action == Action.WATCH else math.nan for event in events]
    context.check_scale(np.array(stars, np.float32), field + "rating")
