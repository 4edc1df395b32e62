"""What a history says that a viewer likes: which movies, and which genres, directors, countries or other values."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.kernels import brief_kernel
from reelkin.base.selection import mask_of
from reelkin.catalog.live import LiveCatalog
from reelkin.data.events import DAY, Kind
from reelkin.data.history import History
from reelkin.data.scale import Scale, opinions
from reelkin.models.content.details import Details
from reelkin.models.liking import MIDDLE, liked

_LATEST = 200  # movies of a history that speak for its tastes
_CLOSE_RUN = 20  # of the latest likes, the higher rated go first
_PUREST = 0.9  # the highest share that a taste is taken to have
_DIARY_DOUBT = 1.5  # log odds: a few movies of a diary often share a value by chance
_MOST = 16  # tastes that are returned
_WEIGHTS = np.repeat(np.array([1, -0.5], np.float32), _LATEST)  # of likes, and of dislikes
_AVERSE = np.isin(np.arange(max(Kind) + 1), [Kind.DISMISSED, Kind.ABANDONED])  # by kind


class Likes(NamedTuple):
    movies: Rows  # the latest first, and of the very latest the highest rated
    rated: Mask  # False for one that was only watched
    dislikes: Rows  # rated in the lower half of the scale, or dismissed
    is_diary: bool  # they were gathered over time, and not stated at one go


class Taste(NamedTuple):
    code: int  # see `Details`
    attribute: str
    share: float  # of the viewer's likes, those that have it for its own sake and not as anyone's would
    odds: float  # the log odds that they favor it, rather than came upon it by chance
    likes: int  # how many have it

    @property
    def chance(self) -> float:
        return 1 / (1 + math.exp(-self.odds))


def likes_of(history: History, scale: Scale) -> Likes:
    given = opinions(history.stars, history.kinds, *scale)
    places = liked(given, history.kinds).nonzero()[0][: -_LATEST - 1 : -1]
    latest = places[:_CLOSE_RUN]
    latest[:] = latest[(-given[latest]).argsort(kind="stable")]
    disliked = (given < MIDDLE) | _AVERSE.take(history.kinds)
    is_diary = len(places) > 0 and history.times.item(-1) - history.times.item(0) > DAY
    return Likes(history.movies[places], ~np.isnan(given[places]), history.movies[disliked][-_LATEST:], is_diary)


def tastes_of(details: Details | None, likes: Likes, lowest_odds: float) -> list[Taste]:
    """The likeliest first. Of n likes, k have a value whose share of everyone's watches is p. With q = k / n, that is

    (q / p)^k ((1 - q) / (1 - p))^(n - k) times likelier for someone who favors it. A dislike takes half a like from k.
    """
    if details is None or not len(likes.movies):
        return []
    weights = _WEIGHTS[_LATEST - len(likes.movies) : _LATEST + len(likes.dislikes)]
    counts, codes = details.profile(np.concatenate([likes.movies, likes.dislikes]), weights, counted=True)
    size, doubt = len(likes.movies), _DIARY_DOUBT * likes.is_diary
    odds = _weigh_evidence(codes, counts, size, details.shares, details.taste_odds)
    codes, odds = codes[kept := odds > lowest_odds + doubt], odds[kept]
    found = sorted(zip(odds.tolist(), codes.tolist(), counts.take(codes).tolist(), strict=True))
    tastes = []
    for own, code, count in found[: -_MOST - 1 : -1]:
        usual = details.shares.item(code)
        share = (min(count / size, _PUREST) - usual) / (1 - usual)
        tastes.append(Taste(code, details.attribute(code), share, own - doubt, int(count)))
    return tastes


def site_genres(details: Details | None) -> list[Taste]:
    """The most watched first."""
    names = [(one.name, one.reading) for one in details.vocabulary.attributes] if details else []
    if details is None or ("genres", "labels") not in names:
        return []
    codes = np.flatnonzero((details.owners == names.index(("genres", "labels"))) & (details.taste_odds > -np.inf))
    commonest = codes[np.argsort(-details.shares[codes], kind="stable")]
    return [Taste(code, "genres", 0, 0, 0) for code in commonest[:_MOST].tolist()]


def value_of(details: Details, catalog: LiveCatalog, code: int) -> str | None:
    """As the catalog spells it. None if every movie that had it has lost it."""
    return catalog.derived(_spelling, given=(details,))(code)


def holders_of(details: Details, taste: Taste, size: int) -> Mask:
    """By movie row."""
    return mask_of(details.holders_of(taste.code), size)


def _spelling(catalog: LiveCatalog, details: Details) -> Callable[[int], str | None]:
    @lru_cache(maxsize=4_096)
    def spelled(code: int) -> str | None:
        name, rows = details.attribute(code), details.holders.row(code)[0]
        labels = (details.vocabulary.label(code, catalog.movie(int(row), [name])) for row in rows)
        return next(filter(None, labels), None)

    return spelled


@brief_kernel
def _weigh_evidence(codes: Rows, counts: Floats, size: int, usual: Floats, priors: Floats) -> Floats:
    """The log odds for each of `codes`, or -inf if it is no taste. One like counts only if it is the only one."""
    odds = np.empty(len(codes), np.float32)
    for at, code in enumerate(codes):
        count, share, odds[at] = counts[code], min(counts[code] / size, _PUREST), -np.inf
        if count >= min(size, 2) and priors[code] > -np.inf and share > usual[code]:
            odds[at] = priors[code] + count * np.log(share / usual[code])
            odds[at] += (size - count) * np.log((1 - share) / (1 - usual[code]))
    return odds
