"""What a source is given, and what it gives."""

from abc import ABC, abstractmethod

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows, resized
from reelkin.base.kernels import brief_kernel
from reelkin.base.selection import highest
from reelkin.models.model import Model
from reelkin.models.neighbors import Neighbors
from reelkin.models.ranker.encoder import Encoded, weigh_history
from reelkin.models.ranker.scorer import Feature
from reelkin.models.ranker.space import LearnedSpace
from reelkin.models.space import Viewer


class Query:
    """One viewer's question to the default space, with what several sources work out from it."""

    __slots__ = ("_encoded", "_neighbors", "_weighed", "active", "history", "model", "space", "viewer")

    def __init__(self, model: Model, space: LearnedSpace, viewer: Viewer) -> None:
        self.model, self.space, self.viewer, self.history = model, space, viewer, viewer.history
        self.active = bool(space.is_active(viewer))
        self._weighed: tuple[Floats, Floats] | None = None
        self._encoded: Encoded | None = None
        self._neighbors: Neighbors | None = None

    @property
    def weighed(self) -> tuple[Floats, Floats]:
        """The viewer's opinion of each movie of the history, and its weight."""
        if self._weighed is None:
            self._weighed = weigh_history(self.space.config, self.space.opinion_scale, self.history)
        return self._weighed

    @property
    def encoded(self) -> Encoded:
        if self._encoded is None:
            self._encoded = self.space.encoder.encode(self.history.movies, *self.weighed)
        return self._encoded

    @property
    def neighbors(self) -> Neighbors:
        if self._neighbors is None:
            self._neighbors = self.space.neighbors(self.viewer, self.encoded.vector)
        return self._neighbors

    def standardize(self, scores: Floats) -> Floats:
        """In place, to a mean of 0 and a spread of 1. A lukewarm history says less, and gets a smaller spread."""
        _standardize(scores, self.encoded.weights)
        return scores


class Pool:
    """The allowed movies, from which the sources take their candidates in turn. None can be taken twice."""

    __slots__ = ("_query", "free", "is_spent", "movies", "size", "sources")

    def __init__(self, query: Query, allowed: Mask) -> None:
        rows = query.model.movie_count
        self._query = query
        self.free = resized(allowed, rows).copy()
        self.is_spent = False  # no movie is left that the build saw watched
        # The first `size` are those that were taken, each with its position in `Scorer.origins`.
        self.movies, self.sources, self.size = np.empty(rows, np.int32), np.empty(rows, np.uint8), 0

    def take(self, movies: Rows, count: int) -> None:
        """The first `count` of `movies` that are free."""
        if len(movies):
            self.size = _take(self.free, movies, self.size + count, self.movies, self.size)

    def take_highest(self, scores: Floats, count: int) -> None:
        """For standardized scores by column: the free movies that lead by those plus the build's trends."""
        space = self._query.space
        movies = _highest_free(scores, space.priors[int(self._query.active)], space.encoder.rows, self.free, count)
        self.is_spent = len(movies) < count
        self.take(movies, count)


class Source(ABC):
    """Made for one query. It may put forward candidates, and it describes all of them, whoever put them forward."""

    scores: Floats | None = None  # standardized and by column, if it scores every watched movie

    def __init__(self, query: Query) -> None:
        self.query = query

    @staticmethod
    @abstractmethod
    def features(model: Model) -> list[Feature]:
        """Asked by the build. With none, the model does not use this source."""

    def propose(self, pool: Pool, reach: int) -> None:  # noqa: B027 (a source may only describe)
        """Takes its candidates from the pool: at most `reach` times its usual number."""

    @abstractmethod
    def describe(self, movies: Rows, out: Floats) -> None:
        """`out` holds zeros, with a row for each feature and a column for each of `movies`."""


@brief_kernel
def _take(free: Mask, offered: Rows, stop: int, movies: Rows, size: int) -> int:
    for movie in offered:
        if size < stop and free[movie]:
            free[movie], movies[size] = False, movie
            size += 1
    return size


@brief_kernel
def _highest_free(scores: Floats, priors: Floats, rows: Rows, free: Mask, count: int) -> Rows:
    sums = np.empty(len(rows), np.float32)
    for column in range(len(rows)):
        sums[column] = scores[column] + priors[column]
    for column in range(len(rows)):
        if not free[np.uint32(rows[column])]:
            sums[column] = -np.inf
    best = highest(sums, count)
    for at in range(len(best)):
        best[at] = rows[best[at]]
    return best


@brief_kernel
def _standardize(scores: Floats, weights: Floats) -> None:
    total, squares, conviction = np.float32(0), np.float32(0), 0.0
    for weight in weights:
        conviction = max(conviction, min(abs(weight), 1.0))
    for at in range(len(scores)):
        total += scores[at]
        squares += scores[at] * scores[at]
    mean = total / np.float32(len(scores))
    variance = squares / len(scores) - 0.99 * mean * mean  # short of the whole mean, so that flat scores stay flat
    gain = np.float32(conviction / np.sqrt(variance) if variance > 1e-20 else 0)
    for at in range(len(scores)):
        scores[at] = gain * (scores[at] - mean)
