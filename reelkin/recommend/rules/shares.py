"""A list reflects the history: each value that the viewer clearly favors gets a fitting share of its places."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Mask, Rows
from reelkin.models.content.details import Details
from reelkin.recommend.picks import Order, Picks
from reelkin.recommend.tastes import Taste, holders_of

CLEAR_ODDS = 0.0

_PART = 0.8  # of its share of the likes, what a taste gets of a list
_LONG = 80  # a history of this length gets half of that, since the blend then follows it well enough
_LEAST_SHARE = 0.1
_DUE = 0.7  # of a place: how far a taste must be behind. The first places matter most, and go to the best movies.
_MOST = 4
_ENOUGH = 5  # movies left with a value, for it to stand in for others that the same likes have


class Share(NamedTuple):
    holders: Mask  # by movie row
    share: float


def has_shares(length: int) -> bool:
    """Whether any taste could get one in a history of this length."""
    return _part(length) >= _LEAST_SHARE


def _part(length: int) -> float:
    return _PART / (1 + (length / _LONG) ** 2)


def shares_of(details: Details, tastes: Sequence[Taste], likes: Rows, length: int, allowed: Mask) -> list[Share]:
    """Likes that one taste explains are no evidence for the next: Kurosawa's fans need no share of Japan besides."""
    shares, part = list[Share](), _part(length)
    explained = np.zeros(len(likes), np.bool_)
    for taste in tastes:
        if (share := part * taste.share * taste.chance) < _LEAST_SHARE or taste.odds < CLEAR_ODDS:
            continue
        holders = holders_of(details, taste, len(allowed))
        own = holders.take(likes, mode="clip")
        if 2 * np.count_nonzero(own & explained) <= np.count_nonzero(own):
            shares.append(Share(holders, share))
            explained |= own & (np.count_nonzero(holders & allowed) >= _ENOUGH)
        if len(shares) == _MOST:
            break
    return shares


def with_shares(order: Order, shares: Sequence[Share]) -> Order:
    """Place by place, the taste that is furthest behind its share puts in its best movie, at that place's score."""

    def shared(count: int, allowed: Mask) -> Picks:
        usual = order(count, allowed)
        queues = {-1: list(zip(*(column.tolist() for column in usual), strict=True))[::-1]}
        listed: dict[int, tuple[float, str]] = {}
        owed = [0.0] * len(shares)

        def next_of(queue: int) -> tuple[int, float, str] | None:
            if queue not in queues:
                own = order(int(count * shares[queue].share) + 1, allowed & shares[queue].holders[: len(allowed)])
                queues[queue] = [(movie, 0.0, "taste") for movie in own.movies[::-1].tolist()]
            waiting = queues[queue]
            while waiting and waiting[-1][0] in listed:
                waiting.pop()
            return waiting[-1] if waiting else None

        while len(listed) < count and (best := next_of(-1)):
            movie, score, source = best
            owed = [before + one.share for before, one in zip(owed, shares, strict=True)]
            for taste in sorted((at for at, own in enumerate(owed) if own >= _DUE), key=lambda at: -owed[at]):
                if shares[taste].holders[movie]:
                    break
                if found := next_of(taste):
                    movie, _, source = found
                    break
            listed[movie] = score, source
            owed = [before - one.holders.item(movie) for before, one in zip(owed, shares, strict=True)]
        scores, sources = [score for score, _ in listed.values()], [source for _, source in listed.values()]
        return Picks(np.array(list(listed), np.int32), np.array(scores, np.float32), np.array(sources, object))

    return shared
