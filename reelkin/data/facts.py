"""What a user's events add up to: the facts about each movie, and the history that the model reads.

Each function takes one user's events in order of time. `shows` has, by movie row, the row of an episode's show and -1
for any other movie. It may stop short of the last movie.
"""

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Kinds, Rows, Times
from reelkin.base.kernels import brief_kernel
from reelkin.data.events import ABANDONED_AFTER, BEGUN, EVENT, FINISHED, HALF, REWATCH_AFTER, Action, Events, Kind
from reelkin.data.folding import (
    DISMISSAL,
    FURTHEST_PLAY,
    LAST_FINISH,
    OPINION,
    SAVING,
    VIEWING,
    fact_of,
    fold,
    progress_of,
)
from reelkin.data.history import History

NO_KIND = 255  # for a movie that was only glanced at, which no history holds

FACTS = np.dtype(
    [
        ("movie", "i4"),
        ("kind", "u1"),  # these three are as in a `History`
        ("stars", "f4"),
        ("time", "f8"),
        ("progress", "f4"),  # of the latest play; NaN if there is none
        ("is_measured", "?"),  # that play gave its progress, where a plain watch is taken for 1
        ("played_at", "f8"),  # NaN if there is no play, or it has no date
        ("furthest", "f4"),  # 0 if there is no play, and 1 once finished
        ("finished", "?"),
        ("rewatched", "?"),
        ("saved", "?"),
        ("dismissed", "?"),
    ]
)
Facts = NDArray[np.void]


@brief_kernel
def facts_of(events: Events, shows: Rows) -> Facts:
    """For each movie, show and episode of which anything holds, in order of `time`.

    Playing an episode ends the dismissal of its show.
    """
    return _facts(_with_shows(events, shows, for_taste=False))


def history_of(events: Events, shows: Rows) -> History:
    """It has shows in place of their episodes."""
    return History(*history_columns(events, shows))


@brief_kernel
def history_columns(events: Events, shows: Rows) -> tuple[Rows, Floats, Times, Kinds]:
    facts = _facts(_with_shows(events, shows, for_taste=True))
    movies, stars = np.empty(len(facts), np.int32), np.empty(len(facts), np.float32)
    times, kinds, size = np.empty(len(facts), np.float64), np.empty(len(facts), np.uint8), 0
    for one in facts:
        if one["kind"] != NO_KIND:
            movies[size], stars[size], times[size], kinds[size] = one["movie"], one["stars"], one["time"], one["kind"]
            size += 1
    return movies[:size], stars[:size], times[:size], kinds[:size]


def as_of(history: History, now: float) -> History:
    """With the starts that were left for long enough as abandoned. The same object if there is none."""
    if not _has_start_before(history.kinds, history.times, now - ABANDONED_AFTER):
        return history
    left = (history.kinds == Kind.STARTED) & (history.times < now - ABANDONED_AFTER)
    return history._replace(kinds=np.where(left, np.uint8(Kind.ABANDONED), history.kinds))


@brief_kernel
def _has_start_before(kinds: Kinds, times: Times, moment: float) -> bool:
    found = False
    for at, kind in enumerate(kinds):
        found |= (kind == Kind.STARTED.value) & (times[at] < moment)
    return found


@brief_kernel
def _with_shows(events: Events, shows: Rows, for_taste: bool) -> Events:
    """For taste, a play of an episode or an opinion of it becomes a play of the show, and its other events go."""
    if not len(shows):
        return events
    mapped, size = np.empty(2 * len(events), EVENT), 0
    for event in events:
        show = shows[event["movie"]] if event["movie"] < len(shows) else -1
        if show < 0 or not for_taste:
            mapped[size], size = event, size + 1
        is_play = fact_of(event) == VIEWING
        if show >= 0 and (is_play or (for_taste and event["action"] <= Action.DISLIKE.value)):
            mapped[size] = event
            mapped[size]["movie"], mapped[size]["value"] = show, progress_of(event)
            mapped[size]["action"] = Action.PLAY.value if for_taste else Action.UNDISMISS.value
            size += 1
    return mapped[:size]


@brief_kernel
def _facts(events: Events) -> Facts:
    holders = fold(events)
    facts, rows = np.zeros(len(holders), FACTS), np.full(len(events), -1, np.int32)
    for row in range(len(holders)):
        at = _describe(facts[row], events, holders[row])
        if at >= 0:
            rows[at] = row
    ordered, size = np.empty_like(facts), 0
    for described in rows:
        if described >= 0:
            ordered[size], size = facts[described], size + 1
    return ordered[:size]


@brief_kernel
def _describe(facts: np.void, events: Events, holders: Rows) -> int:
    """Fills in a movie's facts from its row of the fold. Returns the place of the event that gives its kind, or -1."""
    opinion, play, save, dismissal = holders[OPINION], holders[VIEWING], holders[SAVING], holders[DISMISSAL]
    facts["stars"] = facts["progress"] = facts["played_at"] = np.nan
    facts["saved"] = save >= 0 and events[save]["action"] == Action.SAVE.value
    facts["dismissed"] = dismissal >= 0 and events[dismissal]["action"] == Action.DISMISS.value
    if play >= 0:
        latest, furthest, finish = events[play], events[holders[FURTHEST_PLAY]], holders[LAST_FINISH]
        facts["progress"], facts["is_measured"] = progress_of(latest), latest["action"] == Action.PLAY.value
        facts["played_at"], facts["furthest"] = _dated(latest), 1 if finish >= 0 else progress_of(furthest)
        facts["dismissed"] = facts["dismissed"] and events[dismissal]["time"] >= latest["time"]
        if finish >= 0:
            facts["finished"] = True
            facts["rewatched"] = facts["progress"] < FINISHED or _dated(latest) > _dated(furthest) + REWATCH_AFTER
            facts["saved"] = facts["saved"] and events[save]["time"] > events[finish]["time"]

    if opinion >= 0 and events[opinion]["action"] != Action.UNRATE.value:
        at, facts["kind"], facts["stars"] = opinion, events[opinion]["action"], events[opinion]["value"]
    elif facts["dismissed"]:
        at, facts["kind"] = dismissal, Kind.DISMISSED.value
    elif facts["furthest"] >= HALF:
        at, facts["kind"] = play, Kind.WATCHED.value
    elif facts["saved"]:
        at, facts["kind"] = save, Kind.SAVED.value
    else:
        at, facts["kind"] = play, Kind.STARTED.value if facts["furthest"] >= BEGUN else NO_KIND
    facts["movie"], facts["time"] = events[at]["movie"], _dated(events[at])
    return int(at)


@brief_kernel
def _dated(event: np.void) -> float:
    return event["time"] if np.isfinite(event["time"]) else np.nan
