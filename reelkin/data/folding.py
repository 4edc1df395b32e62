"""Which events hold. Files, databases, the API and visitors' requests all go through `fold`.

Four facts about a user and a movie stand side by side: an opinion, a viewing, a save and a dismissal. For each, the
newest event holds. A viewing also keeps the first play that got furthest, and the last that finished. Dropping every
other event changes no later result, so events may come in any order and grouping, and any number of times.
"""

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Mask
from reelkin.base.kernels import brief_kernel
from reelkin.data.events import FINISHED, Action, Events

# The columns of a fold. Every event competes for one of the first five, and a play for the last two as well.
FORGETTING, OPINION, VIEWING, SAVING, DISMISSAL, FURTHEST_PLAY, LAST_FINISH = range(7)

_FACTS = np.array([OPINION, VIEWING, OPINION, OPINION, SAVING, DISMISSAL, OPINION, SAVING, DISMISSAL, FORGETTING])


@brief_kernel
def fold(events: Events) -> NDArray[np.int32]:
    """Of one user's events in order of time. A row for each movie has the places of those that hold, or -1.

    Of two at the same time the later holds, except that of two plays the further does.
    """
    last_movie = 0
    for event in events:
        last_movie = max(last_movie, event["movie"])
    rows = np.empty(last_movie + 1, np.int32)
    for event in events:
        rows[event["movie"]] = -1
    holders, count = np.full((len(events), LAST_FINISH + 1), -1, np.int32), 0
    for at, event in enumerate(events):
        if rows[event["movie"]] < 0:
            rows[event["movie"]], count = count, count + 1
        row, fact = rows[event["movie"]], fact_of(event)
        if fact != VIEWING:
            holders[row, fact] = at
            continue
        progress, latest, furthest = progress_of(event), holders[row, VIEWING], holders[row, FURTHEST_PLAY]
        if latest < 0 or event["time"] > events[latest]["time"] or progress >= progress_of(events[latest]):
            holders[row, VIEWING] = at
        if furthest < 0 or min(progress, FINISHED) > progress_of(events[furthest]):
            holders[row, FURTHEST_PLAY] = at
        if progress >= FINISHED:
            holders[row, LAST_FINISH] = at
    return holders[:count]


@brief_kernel
def holding(events: Events) -> Mask:
    """Which events are still needed. They are in order of user, and then of time."""
    holds, start = np.zeros(len(events), np.bool_), 0
    for stop in range(1, len(events) + 1):
        if stop == len(events) or events[stop]["user"] != events[start]["user"]:
            for at in fold(events[start:stop]).ravel():
                if at >= 0:
                    holds[start + at] = True
            start = stop
    return holds


@brief_kernel
def facts_set_by(events: Events) -> NDArray[np.uint8]:
    facts = np.empty(len(events), np.uint8)
    for at, event in enumerate(events):
        facts[at] = fact_of(event)
    return facts


@brief_kernel
def fact_of(event: np.void) -> int:
    is_whole_play = event["action"] == Action.WATCH.value and np.isnan(event["value"])
    return VIEWING if is_whole_play else int(_FACTS[event["action"]])


@brief_kernel
def progress_of(play: np.void) -> np.float32:
    return play["value"] if play["action"] == Action.PLAY.value else np.float32(1)
