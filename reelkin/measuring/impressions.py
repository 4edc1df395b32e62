"""The record of what one user was shown: for each movie, the last days on which it was on their screen."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import orjson

from reelkin.data.events import DAY

KEPT_DAYS = 30

_MOST_MOVIES = 1_000  # in a record. Those that were last shown longest ago go first.
_MOST_DAYS = 8  # for each movie
_SEVERAL_DAYS = 3  # after which a movie has been passed over
_MOST_PASSED = 150

Record = dict[str, list[int]]  # by movie id, ascending days


class Impression(NamedTuple):
    user: str
    time: float
    list: str  # empty if none was given
    movies: Sequence[str]


def day_of(time: float) -> int:
    """Since 1970, in UTC."""
    return int(time // DAY)


def updated(record: Record, shown: Iterable[tuple[int, Iterable[str]]], today: int) -> Record:
    """With these days' movies, and without what has expired. It may change `record`."""
    for day, movies in shown:
        for movie in movies:
            if (days := record.get(movie)) is None:
                record[movie] = [day]
            elif day not in days:
                record[movie] = sorted([*days, day])[-_MOST_DAYS:]
    if record and oldest_day(record) <= (expired := today - KEPT_DAYS):
        record = {movie: kept for movie, days in record.items() if (kept := [day for day in days if day > expired])}
    if len(record) > _MOST_MOVIES:
        record = dict(sorted(record.items(), key=lambda item: item[1][-1])[-_MOST_MOVIES:])
    return record


def oldest_day(record: Record) -> int:
    return min(record.values())[0]


def summary_of(record: Record) -> str | None:
    """What serving needs, as a text that every worker can afford to hold. None if nothing was passed over."""
    passed = [(movie, days) for movie, days in record.items() if len(days) >= _SEVERAL_DAYS]
    passed.sort(key=lambda item: (len(item[1]), item[1][-1]))
    rows = [(movie, len(days), round(sum(days) / len(days))) for movie, days in passed[-_MOST_PASSED:]]
    return orjson.dumps(list(zip(*rows, strict=True))).decode() if rows else None


def passed_over(summary: str, now: float) -> tuple[list[str], list[float]]:
    """The movies, and on how many days each was shown. A day counts for less as it ages, and at last for nothing."""
    movies, counts, mean_days = orjson.loads(summary)
    expired = day_of(now) - KEPT_DAYS
    return movies, [count * (day - expired) / KEPT_DAYS for count, day in zip(counts, mean_days, strict=True)]
