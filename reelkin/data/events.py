"""What a user can do with a movie, and which of several such events holds.

For each user and movie one event holds: the strongest, and of equally strong ones the newest. So a watch never erases
an opinion, and events give the same result in any order and however often they are sent.
"""

from enum import IntEnum, StrEnum

import numpy as np

from reelkin.base.kernels import brief_kernel

WATCH_PROGRESS = 0.1  # a play that stops short of this is nothing
WHOLE_PROGRESS = 0.5  # one that stops short of this is a weaker watch


class EventType(StrEnum):
    """As requests and input files name them."""

    PLAY = "play"
    LIKE = "like"
    DISLIKE = "dislike"
    DISMISS = "dismiss"
    SAVE = "save"


class Kind(IntEnum):
    """As histories store them. Those below `SAVED` are watches. Only `WATCHED` can have stars."""

    WATCHED = 0
    STARTED = 1
    LIKED = 2
    DISLIKED = 3
    SAVED = 4
    DISMISSED = 5


_KINDS = {
    EventType.LIKE: Kind.LIKED,
    EventType.DISLIKE: Kind.DISLIKED,
    EventType.SAVE: Kind.SAVED,
    EventType.DISMISS: Kind.DISMISSED,
}


def kind_of(event: EventType, progress: float = 1.0) -> Kind | None:
    """None for a play that does not count."""
    if event != EventType.PLAY:
        return _KINDS[event]
    return None if progress < WATCH_PROGRESS else Kind.STARTED if progress < WHOLE_PROGRESS else Kind.WATCHED


@brief_kernel
def strength(kind: int, stars: float) -> int:
    """An opinion is the strongest, then a watch, then a start, then a dismissal or a save."""
    if kind == Kind.LIKED.value or kind == Kind.DISLIKED.value or not np.isnan(stars):
        return 3
    return 2 if kind == Kind.WATCHED.value else 1 if kind == Kind.STARTED.value else 0
