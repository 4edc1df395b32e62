"""What a history says that a viewer likes: which movies, and which genres."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows, Sums
from reelkin.catalog.live import LiveCatalog
from reelkin.data.events import Kind
from reelkin.data.history import History
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale, opinions

_LIKED = 0.7499  # the top quarter of the scale, less a rounding error
_LATEST = 200  # movies of a history that speak for its taste
_CLOSE_RUN = 20  # of the latest likes, the higher rated go first
_GENRES = 32
_SAMPLED_WATCHES = 5_000


class Favorites(NamedTuple):
    movies: Rows  # the best first
    rated: bool  # False: the viewer liked nothing, and these they watched without giving an opinion


class Genres(NamedTuple):
    """The catalog's commonest."""

    names: list[str]
    holders: Mask  # (genres, movies), with one more column for any later movie
    shares: Sums  # of all watches

    def favored(self, movies: Rows, count: int) -> list[int]:
        """Where `movies` stand out most from all watches, by p log(p / q). With no movies, the most watched."""
        if not len(movies):
            return list(np.argsort(-self.shares, kind="stable")[:count].tolist())
        shares = self.holders.take(movies, axis=1, mode="clip").sum(axis=1) / len(movies)
        surprise = shares * np.log(np.maximum(shares / self.shares, 1))
        return [genre for genre in np.argsort(-surprise, kind="stable")[:count].tolist() if surprise[genre] > 0]


def liked(history: History, scale: Scale | None) -> Mask:
    """A like is a like, or a rating in the top quarter of the scale."""
    return _opinions(history, scale) >= _LIKED


def favorites(history: History, scale: Scale | None) -> Favorites:
    """The latest likes, the highest rated of the very latest first."""
    liking = _opinions(history, scale)
    places = np.flatnonzero(liking >= _LIKED)[: -_LATEST - 1 : -1]
    if not len(places):
        watched = np.isnan(liking) & (history.kinds == Kind.WATCHED)
        return Favorites(history.movies[watched][: -_LATEST - 1 : -1], False)
    latest = places[:_CLOSE_RUN]
    latest[:] = latest[np.argsort(-liking[latest], kind="stable")]
    return Favorites(history.movies[places], True)


def genres_of(catalog: LiveCatalog, ratings: Ratings) -> Genres:
    return catalog.derived(_index, "genres", given=(ratings,))


def _index(catalog: LiveCatalog, ratings: Ratings) -> Genres:
    names = [str(name) for name, _ in catalog.commonest("genres", _GENRES)]
    rows = [catalog.holders("genres", name) for name in names]
    holders = np.zeros((len(names), len(catalog) + 1), np.bool_)
    for genre, movies in enumerate(rows):
        holders[genre, movies] = True
    watches = ratings.movies[:: 1 + len(ratings) // _SAMPLED_WATCHES]
    return Genres(names, holders, (holders[:, watches].sum(axis=1) + 1) / (len(watches) + 2))


def _opinions(history: History, scale: Scale | None) -> Floats:
    return opinions(history.stars, history.kinds, *(scale or (0.0, 0.0)))
