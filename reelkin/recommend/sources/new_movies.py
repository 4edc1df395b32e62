"""Movies with few ratings or none, by what their details foretell."""

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.selection import highest
from reelkin.models.model import Model
from reelkin.models.ranker.scorer import Feature, Use
from reelkin.recommend.sources.source import Pool, Query, Source

_MOST_OLD = 1_024  # movies of the back catalog that one step of a list tries: those that could score highest


class NewMovies(Source):
    """The chance of a watch is about the viewer's vector times the movie's predicted loadings, times its exposure.

    It fades as the movie gets watchers, since the blend then knows better.
    """

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        self._content = query.model.content
        self._vector: Floats | None = None

    @staticmethod
    def features(model: Model) -> list[Feature]:
        return [Feature("by_details", Use.FLOOR)] if model.details else []

    def propose(self, pool: Pool, reach: int) -> None:
        """The back catalog gets its turn once no watched movie is left."""
        if self._content is None:
            return
        config = self.query.space.config
        count, movies = reach * config.new_candidates, self._content.new
        if pool.is_spent:
            count, old = reach * config.sure_candidates, self._content.old
            movies = np.append(movies, old[pool.free.take(old)][:_MOST_OLD])
        if not len(movies := movies[pool.free.take(movies)]):
            return
        pool.take(movies.take(highest(self._chances(movies), count)), count)

    def describe(self, movies: Rows, out: Floats) -> None:
        if self._content is not None and self._content.exposures.take(movies, mode="clip").any():
            out[0] = self._chances(movies)

    def _chances(self, movies: Rows) -> Floats:
        content, query = self._content, self.query
        assert content is not None
        if self._vector is None:
            self._vector = content.viewer_vector(query.history, query.space.opinion_scale)
        return content.chances(self._vector, movies) * query.model.activity.freshness.take(movies, mode="clip")
