"""What a user can do with a movie, and what the outcome means for their taste. `facts` folds one into the other."""

from enum import IntEnum, StrEnum

import numpy as np
from numpy.typing import NDArray

DAY = 86_400

# Shares of a movie's length, as float32 like the progress that is compared with them.
BEGUN = np.float32(0.1)  # short of this, a play is only a point to resume from
HALF = np.float32(0.5)
FINISHED = np.float32(0.9)

ABANDONED_AFTER = 14 * DAY
REWATCH_AFTER = DAY  # until then, a report from the end of a finished movie belongs to the same viewing
UNDATED = -np.inf  # the time of an event that has none


class EventType(StrEnum):
    """As requests and input files name them."""

    PLAY = "play"
    LIKE = "like"
    DISLIKE = "dislike"
    UNRATE = "unrate"
    SAVE = "save"
    UNSAVE = "unsave"
    DISMISS = "dismiss"
    UNDISMISS = "undismiss"


class Action(IntEnum):
    """As events store them. Where one alone gives a `Kind`, it has that kind's number."""

    WATCH = 0  # a rating if it has a value, and otherwise a whole play
    PLAY = 1  # its value is the progress
    LIKE = 2
    DISLIKE = 3
    SAVE = 4
    DISMISS = 5
    UNRATE = 6
    UNSAVE = 7
    UNDISMISS = 8
    FORGET = 9  # voids the pair's earlier events; only the live store has these


class Kind(IntEnum):
    """What all of a user's events for a movie mean for their taste. Those below `SAVED` are watches."""

    WATCHED = 0  # rated, or played at least half way; only this can have stars
    LIKED = 2
    DISLIKED = 3
    SAVED = 4  # a little for like movies
    DISMISSED = 5  # against them
    STARTED = 6  # never played half way: no sign of taste
    ABANDONED = 7  # started and then left, which is a little against; never stored, since it depends on the date


# `user` and `movie` are rows, and `value` is NaN where there is none.
EVENT = np.dtype([("user", "i4"), ("movie", "i4"), ("time", "f8"), ("value", "f4"), ("action", "u1")])
Events = NDArray[np.void]

NO_EVENTS: Events = np.empty(0, EVENT)

_ACTIONS = {event.value: Action[event.name] for event in EventType} | {EventType.PLAY.value: Action.WATCH}


def action_of(event: str) -> Action:
    """Of an `EventType` that comes with no progress."""
    return _ACTIONS[event]
