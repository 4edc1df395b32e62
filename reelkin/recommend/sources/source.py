"""What a source is given, and what it gives."""

from abc import ABC, abstractmethod

import numpy as np

from reelkin.base.arrays import NO_ROWS, Floats, Mask, Rows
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
    """The allowed movies that no source has taken yet."""

    __slots__ = ("_priors", "_query", "free", "is_spent")

    def __init__(self, query: Query, allowed: Mask) -> None:
        size = query.model.movie_count
        self.free = np.zeros(size + 1, np.bool_)  # by movie row; the last entry answers for the -1 that pads a list
        self.free[: min(size, len(allowed))] = allowed[:size]
        self.is_spent = False  # no movie is left that the build saw watched
        self._query = query
        self._priors: Floats | None = None

    def take(self, movies: Rows, count: int) -> Rows:
        """The first `count` of `movies` that are free."""
        taken = np.empty(count, np.int32)
        taken = taken[: _take(self.free, movies, taken)]
        if self._priors is not None:
            self._priors.put(self._query.space.encoder.columns_of(taken), -np.inf)
        return taken

    def take_highest(self, scores: Floats, count: int) -> Rows:
        """For standardized scores by column: the free movies that lead by those plus the build's trends."""
        query, rows = self._query, self._query.space.encoder.rows
        if self._priors is None:
            self._priors = query.space.priors[int(query.active)].copy()
            self._priors.put(query.space.encoder.columns_of((~self.free).nonzero()[0].astype(np.int32)), -np.inf)
        columns = highest(scores + self._priors, count)
        self.is_spent = len(columns) < count
        return self.take(rows.take(columns), count)


class Source(ABC):
    """Made for one query. It may put forward candidates, and it describes all of them, whoever put them forward."""

    def __init__(self, query: Query) -> None:
        self.query = query

    @staticmethod
    @abstractmethod
    def features(model: Model) -> list[Feature]:
        """Asked by the build. With none, the model does not use this source."""

    def propose(self, pool: Pool, reach: int) -> Rows:
        """Candidates taken from the pool: at most `reach` times the usual number."""
        return NO_ROWS

    @abstractmethod
    def describe(self, movies: Rows, out: Floats) -> None:
        """`out` holds zeros, with a row for each feature and a column for each of `movies`."""


@brief_kernel
def _take(free: Mask, movies: Rows, taken: Rows) -> int:
    size = 0
    for movie in movies:
        if size < len(taken) and free[movie]:
            free[movie], taken[size] = False, movie
            size += 1
    return size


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
