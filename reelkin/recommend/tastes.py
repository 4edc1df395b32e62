"""What a history says that a viewer likes: which movies, and which genres, directors, countries or other values."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.kernels import brief_kernel
from reelkin.catalog.live import LiveCatalog
from reelkin.data.events import Kind
from reelkin.data.history import History
from reelkin.data.scale import Scale, opinions
from reelkin.models.content.details import Details
from reelkin.models.liking import MIDDLE, liked

_LATEST = 300  # movies of a history that speak for its tastes
_CLOSE_RUN = 20  # of the latest likes, the higher rated go first
_PUREST = 0.9  # the highest share that a taste is taken to have
_MOST = 16  # tastes that are returned


class Likes(NamedTuple):
    movies: Rows  # the latest first, and of the very latest the highest rated
    rated: Mask  # False for one that was only watched
    dislikes: Rows  # rated in the lower half of the scale, or dismissed


class Taste(NamedTuple):
    code: int  # see `Details`
    attribute: str
    share: float  # of the viewer's likes
    odds: float  # the log odds that they favor it, rather than came upon it by chance
    likes: int  # how many have it

    @property
    def chance(self) -> float:
        return float(1 / (1 + np.exp(-self.odds)))


def likes_of(history: History, scale: Scale) -> Likes:
    given = opinions(history.stars, history.kinds, *scale)
    places = liked(given, history.kinds).nonzero()[0][: -_LATEST - 1 : -1]
    latest = places[:_CLOSE_RUN]
    latest[:] = latest[(-given[latest]).argsort(kind="stable")]
    disliked = (given < MIDDLE) | (history.kinds == Kind.DISMISSED) | (history.kinds == Kind.ABANDONED)
    return Likes(history.movies[places], ~np.isnan(given[places]), history.movies[disliked][-_LATEST:])


def tastes_of(details: Details | None, likes: Likes, lowest_odds: float) -> list[Taste]:
    """The likeliest first. Of n likes, k have a value whose share of everyone's watches is p. With q = k / n, that is

    (q / p)^k ((1 - q) / (1 - p))^(n - k) times likelier for someone who favors it. A dislike takes half a like from k.
    """
    if details is None or not len(likes.movies):
        return []
    weights = np.repeat(np.array([1, -0.5], np.float32), [len(likes.movies), len(likes.dislikes)])
    counts = details.profile(np.concatenate([likes.movies, likes.dislikes]), weights, counted=True)
    codes = (counts >= min(len(likes.movies), 2)).nonzero()[0]
    odds = details.taste_odds.take(codes)
    _add_evidence(counts.take(codes), len(likes.movies), details.shares.take(codes), odds)
    found = [(own, code) for own, code in zip(odds.tolist(), codes.tolist(), strict=True) if own > lowest_odds]
    size = len(likes.movies)
    return [
        Taste(code, details.attribute(code), min(counts.item(code) / size, _PUREST), own, int(counts[code]))
        for own, code in sorted(found, reverse=True)[:_MOST]
    ]


def site_genres(details: Details | None) -> list[Taste]:
    """The most watched first."""
    names = [(one.name, one.reading) for one in details.vocabulary.attributes] if details else []
    if details is None or ("genres", "labels") not in names:
        return []
    codes = np.flatnonzero((details.owners == names.index(("genres", "labels"))) & (details.taste_odds > -np.inf))
    return [Taste(code, "genres", 0, 0, 0) for code in codes[np.argsort(-details.shares[codes])][:_MOST].tolist()]


def value_of(details: Details, catalog: LiveCatalog, code: int) -> str | None:
    """As the catalog spells it. None if every movie that had it has lost it."""
    name, rows = details.attribute(code), details.holders.row(code)[0]
    return next(
        filter(None, (details.vocabulary.label(code, catalog.movie(row, [name])) for row in map(int, rows))), None
    )


def holders_of(details: Details, taste: Taste, size: int) -> Mask:
    """By movie row."""
    holders, weights = (
        np.zeros(size, np.bool_),
        details.spread(np.array([taste.code], np.int32), np.ones(1, np.float32)),
    )
    np.greater(weights[:size], 0, out=holders[: len(weights)])
    return holders


@brief_kernel
def _add_evidence(counts: Floats, size: int, usual: Floats, odds: Floats) -> None:
    for at in range(len(counts)):
        share = min(counts[at] / size, _PUREST)
        if share > usual[at] and odds[at] > -np.inf:
            odds[at] += counts[at] * np.log(share / usual[at])
            odds[at] += (size - counts[at]) * np.log((1 - share) / (1 - usual[at]))
        else:
            odds[at] = -np.inf
