"""From an entry of a request to the events that it stands for, and from a pair's facts back to an entry."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from app.schemas.users import HeldEvent
from reelkin.base.errors import FieldError
from reelkin.data.events import FINISHED, REWATCH_AFTER, Action, Kind, action_of
from reelkin.data.facts import Facts

PLAIN_FIELDS = frozenset({"user", "movie", "rating", "timestamp", "title", "year", "list"})  # all that a WATCH has

FAR_AHEAD = "it is more than a day ahead"  # of a timestamp past `MOST_AHEAD`
_THUMBS = {Kind.LIKED: "like", Kind.DISLIKED: "dislike"}

Step = tuple[Action, float, float | None]  # as in an `Event`


def steps_of(entry: Mapping[str, Any], field: str) -> list[Step]:
    """In order. Only an item of a history has several. `field` leads the name of any field at fault."""
    stars, time = entry.get("rating"), entry.get("timestamp")
    if entry.keys() <= PLAIN_FIELDS:
        return [(Action.WATCH, math.nan if stars is None else stars, time)]
    event, progress = entry.get("type") or "play", entry.get("progress")
    if event != "play" and stars is not None:
        raise FieldError(field + "rating", f"only a play has one, not a {event}")
    if event not in ("play", *_THUMBS.values()) and progress is not None:
        raise FieldError(field + "progress", f"only a play has one, not a {event}")

    steps: list[Step] = []
    played_at = time if entry.get("played_at") is None else entry["played_at"]
    if progress is not None or (event == "play" and stars is None):
        if entry.get("rewatched"):
            steps.append((Action.WATCH, math.nan, played_at and played_at - 2 * REWATCH_AFTER))
        elif furthest := entry.get("furthest"):
            steps.append((Action.PLAY, furthest, played_at and math.nextafter(played_at, -math.inf)))
        steps.append((Action.WATCH, math.nan, played_at) if progress is None else (Action.PLAY, progress, played_at))
    if stars is not None or event != "play":
        steps.append((action_of(event), math.nan if stars is None else stars, time))
    last = time and max(time, played_at or time)  # so that the play clears neither of these
    if entry.get("saved") and event != "save":
        is_finished = progress is None or progress >= FINISHED or entry.get("rewatched")
        steps.append((Action.SAVE, math.nan, math.nextafter(last, math.inf) if last and is_finished else time))
    if entry.get("dismissed") and event != "dismiss":
        steps.append((Action.DISMISS, math.nan, last))
    return steps


def described(facts: Facts) -> list[HeldEvent]:
    """In the form that a request takes, so that they can be sent back."""
    names = facts.dtype.names or ()
    return [_described(dict(zip(names, row, strict=True))) for row in facts.tolist()]


def _described(facts: dict[str, Any]) -> Any:
    stars, time, progress, played_at = (_or_none(facts[name]) for name in ("stars", "time", "progress", "played_at"))
    entry: dict[str, Any] = {"rating": stars and _as_typed(stars), "timestamp": time}
    if thumb := _THUMBS.get(facts["kind"]):
        entry["type"] = thumb
    elif stars is None and progress is None:
        entry["type"] = "dismiss" if facts["dismissed"] else "save"
    elif stars is None and progress < 1:
        entry["type"] = "play"
    if progress is not None:
        if facts["is_measured"] or thumb or stars is not None:
            entry["progress"] = _as_typed(progress)
        if facts["furthest"] > progress and not facts["finished"]:
            entry["furthest"] = _as_typed(facts["furthest"])
        if played_at not in (None, time):
            entry["played_at"] = played_at
    return entry | {flag: True for flag in ("rewatched", "saved", "dismissed") if facts[flag]}


def _or_none(number: float) -> Any:
    return None if math.isnan(number) else number


def _as_typed(number: float) -> float:
    """Through text, which gives the shortest decimal of a float32: 3.7, as it was typed."""
    return float(str(np.float32(number)))
