"""Continue watching: unfinished films, and each started show's episode to resume or to play next."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import NO_ROWS, Mask, Rows
from reelkin.catalog.filters import Filters
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import RELEASE_DATE
from reelkin.catalog.shows import Shows
from reelkin.data.events import FINISHED, UNDATED
from reelkin.data.facts import Facts


class _Choice(NamedTuple):
    rows: Rows  # what to offer of one film or show: the first of these that passes the filters
    played_at: float


def to_continue(catalog: LiveCatalog, facts: Facts, filters: Filters, now: float) -> Rows:
    """The latest first, where an episode that came out since the viewer's last play counts from its release.

    An episode that can't be played is passed over, but one that is not out yet is waited for.
    """
    shows = catalog.shows
    plays = facts.compress((facts["progress"] < FINISHED) | (shows.places(facts["movie"]) >= 0))
    if not len(plays):
        return NO_ROWS
    finished, dismissed = np.zeros(len(catalog), np.bool_), set(facts["movie"][facts["dismissed"]].tolist())
    finished[facts["movie"][facts["finished"]]] = True
    choices = [
        _Choice(_candidates(shows, play, finished), float(np.fmax(play["played_at"], UNDATED)))
        for play in _latest_of_each(shows, plays[~np.isnan(plays["progress"])])
        if shows.title(int(play["movie"])) not in dismissed
    ]
    if not choices:
        return NO_ROWS
    playable, dates = np.zeros_like(finished), catalog.numbers(RELEASE_DATE)
    rows = np.concatenate([choice.rows for choice in choices])
    playable[rows] = catalog.playable(rows, filters)
    offers = [
        (float(np.fmax(played_at, dates[row])) if shows.title(row) != row else played_at, row)
        for rows, played_at in choices
        for row in rows[playable[rows]][:1].tolist()
        if not dates[row] > now and row not in dismissed
    ]
    offers.sort(key=lambda offer: offer[0])  # stable, so undated plays keep their order
    return np.array([row for _, row in reversed(offers)], np.int32)


def resume_points(facts: Facts, rows: Rows) -> list[float]:
    """The progress from which to play each: 0 unless its latest play stopped short of the end."""
    stopped = facts[facts["progress"] < FINISHED]
    progress = dict(zip(stopped["movie"].tolist(), stopped["progress"], strict=True))
    return [progress.get(row, 0.0) for row in rows.tolist()]


def _latest_of_each(shows: Shows, plays: Facts) -> Facts:
    """For each film or show, the play that says where the viewer stands. Of plays at one time, that is the furthest."""
    rows = plays["movie"]
    titles = shows.titles(rows)
    order = np.lexsort((shows.places(rows), np.fmax(plays["played_at"], UNDATED), titles != rows, titles))
    is_last = np.diff(titles[order], append=-1) != 0
    return plays.take(np.sort(order[is_last]))


def _candidates(shows: Shows, play: np.void, finished: Mask) -> Rows:
    """What was left unfinished, and then the unseen episodes after it. With none of those, a rewatch runs on."""
    row = int(play["movie"])
    if len(episodes := shows.episodes(row)):  # a play of the show itself
        return episodes[~finished[episodes]]
    later = shows.after(row)
    unseen = later[~finished[later]]
    if play["progress"] < FINISHED:
        return np.append(np.int32(row), unseen)
    return later if play["rewatched"] and not len(unseen) else unseen
