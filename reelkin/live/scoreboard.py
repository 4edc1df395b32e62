"""Keeping score: did a movie stand in the viewer's top ten just before they watched it, and in trending's?

This measures foresight, not cause. A viewer may never have seen the list, and one who did may have followed it.
"""

import math
import random
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from reelkin.base.selection import top
from reelkin.data.events import BEGUN, DAY, Action, Kind
from reelkin.live.model import LiveModel
from reelkin.live.records import Event
from reelkin.live.tallies import Tally
from reelkin.recommend.lists import recommend
from reelkin.recommend.options import ListOptions

_TOP_TEN = ListOptions(n=10)
_SHARE = 0.01  # of a worker's time
_SAVED_UP = 0.25  # seconds, for a burst on a quiet site
_OLD = 2 * DAY  # which allows for a nightly feed with whole-day dates
_IMPORT = 20  # watches by one user in one write
_Z = 1.96


class _Watch(NamedTuple):
    user: str
    movie: str
    time: float


class Scoreboard:
    """For one thread. It judges every watch that it has time for, and otherwise a random sample."""

    def __init__(self) -> None:
        self._seconds_left, self._topped_up = _SAVED_UP, time.monotonic()

    def judge(self, live: LiveModel, events: Sequence[Event]) -> dict[str, Tally]:
        """What the events of one write add to each day, in UTC. `live` must not have taken them in yet."""
        now = time.monotonic()
        self._seconds_left = min(self._seconds_left + _SHARE * (now - self._topped_up), _SAVED_UP)
        self._topped_up = now
        if self._seconds_left <= 0:
            return {}
        deadline = time.thread_time() + self._seconds_left
        fresh, past = _arriving(live, events, time.time())
        days = {date_of(time.time()): Tally(unjudged=past)} if past else {}
        for watch in fresh:
            if _is_news(live, watch):
                hit, trending_hit = _foreseen(live, watch)
                watches, hits, trending_hits, unjudged = days.get(day := date_of(watch.time), Tally())
                days[day] = Tally(watches + 1, hits + hit, trending_hits + trending_hit, unjudged)
            if time.thread_time() > deadline:
                break
        self._seconds_left = deadline - time.thread_time()
        return days


def date_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


def interval(hits: int, watches: int) -> tuple[float, float]:
    """Wilson's 95% interval for hits / watches. It takes the watches to be independent."""
    center, spread = hits + _Z**2 / 2, _Z * math.sqrt(hits * (watches - hits) / watches + _Z**2 / 4)
    return max((center - spread) / (watches + _Z**2), 0.0), min((center + spread) / (watches + _Z**2), 1.0)


def _arriving(live: LiveModel, events: Sequence[Event], now: float) -> tuple[list[_Watch], int]:
    """The watches to judge, by users in random order, and the number of those that are old or part of an import.

    Age goes by the site's newest rating, so that a replay scores as the day did.
    """
    latest = live.model.activity.latest
    oldest = (now if math.isnan(latest) else latest) - _OLD
    by_user: dict[str, dict[str, float]] = defaultdict(dict)
    for user, movie, action, progress, moment in events:
        if action < Action.SAVE and (action != Action.PLAY or progress >= BEGUN):
            by_user[user].setdefault(movie, now if moment is None else moment)
    fresh: list[_Watch] = []
    for user in random.sample(list(by_user), len(by_user)):
        times = by_user[user]
        if len(times) <= _IMPORT and max(times.values()) - min(times.values()) <= _OLD:
            fresh += (_Watch(user, movie, moment) for movie, moment in times.items() if moment >= oldest)
    return fresh, sum(map(len, by_user.values())) - len(fresh)


def _is_news(live: LiveModel, watch: _Watch) -> bool:
    """Of a show, only the first episode is."""
    facts = live.facts(watch.user)
    facts = facts.compress(live.catalog.shows.titles(facts["movie"]) == _title(live, watch))
    return not ((facts["kind"] < Kind.SAVED) | (facts["furthest"] >= BEGUN)).any()


def _foreseen(live: LiveModel, watch: _Watch) -> tuple[bool, bool]:
    """Whether the user's list held the movie, and whether the trending movies that they had not seen did."""
    model, viewer, row = live.model, live.viewer(watch.user, watch.time), _title(live, watch)
    personal = recommend(model, live.catalog, viewer, _TOP_TEN)
    trending = top(model.activity.trending, _TOP_TEN.n, viewer.history.movies, live.catalog.allowed())
    return row in personal.movies.tolist(), row in trending.movies.tolist()


def _title(live: LiveModel, watch: _Watch) -> int | None:
    """The row by which a list would hold it."""
    return None if (row := live.catalog.row(watch.movie)) is None else live.catalog.shows.title(row)
